import type { Readable } from 'node:stream';
import type { AclFilter } from '../../../client/api/admin-access';
import type { Work } from '../../connection/connect';
import { chunksOf, LineSplitter } from '../../records/lines';
import { reportingFailures } from '../../shell/failures';
import type { Terminal } from '../../shell/terminal';
import type { AclsFlags } from './flags';
import { changeLines, inOrder, resourceText } from './output';
import { filterOf, targetsOf, type Target } from './targets';

export function removeAcls(flags: AclsFlags, terminal: Terminal): Work {
  const targets = targetsOf(flags, '--remove', terminal);
  return async ({ admin }) => {
    const chosen = flags.force ? targets : await confirmed(targets, flags, terminal);
    const results = await reportingFailures(terminal, admin.deleteAcls(chosen.flatMap(filtersOf)));
    const removed = inOrder(results.flatMap(({ acls }) => acls));
    if (removed.length === 0 && results.length > 0) {
      terminal.warn('No ACL matched, so none was removed. The pattern type, host and operation must match too.');
    }
    if (flags.json) terminal.printJson(removed);
  };
}

function filtersOf({ resource, entries }: Target): AclFilter[] {
  return entries.length === 0 ? [filterOf(resource)] : entries.map((entry) => ({ ...filterOf(resource), ...entry }));
}

/** All questions come before the first removal, so that Ctrl-C at any of them leaves everything as it was. */
async function confirmed(targets: readonly Target[], { json }: AclsFlags, terminal: Terminal): Promise<Target[]> {
  const answers = linesOf(terminal.streams.stdin);
  const chosen: Target[] = [];
  try {
    for (const target of targets) {
      for (const line of questionOf(target)) {
        if (json) terminal.note(line);
        else terminal.print(line);
      }
      const answer = await answers.next();
      if (answer.done)
        throw new Error('The input ended with no answer, so nothing was removed. In a script, add --force.');
      if (/^\s*y(?:es)?\s*$/i.test(answer.value.toString())) chosen.push(target);
    }
  } finally {
    await answers.return();
  }
  return chosen;
}

function questionOf({ resource, entries }: Target): string[] {
  const ending = `resource filter \`${resourceText(resource)}\`? (y/n)`;
  if (entries.length === 0) return [`Are you sure you want to delete all ACLs for ${ending}`];
  return ['Are you sure you want to remove ACLs: ', ...changeLines(entries), ` from ${ending}`];
}

async function* linesOf(input: Readable): AsyncGenerator<Buffer, void> {
  const splitter = new LineSplitter();
  for await (const chunk of chunksOf(input, new AbortController().signal)) yield* splitter.linesOf(chunk);
  yield* splitter.rest();
}
