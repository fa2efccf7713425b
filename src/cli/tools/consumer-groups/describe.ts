import type { GroupDescription } from '../../../client/api/admin-groups';
import type { Work } from '../../connection/connect';
import type { Terminal } from '../../shell/terminal';
import { allGroupIds, findGroups, namedGroups, noSuchGroup } from './chosen-groups';
import type { Flags } from './flags';
import { printMembers, printOffsets, printState } from './group-tables';
import { withOffsets } from './lag';

export function describe(flags: Flags, terminal: Terminal): Work {
  const named = namedGroups(flags, '--describe');
  if (typeof flags.state === 'string') throw new Error('--state takes a value only with --list.');
  const isVerbose = flags.verbose === true;

  const show = <Group extends GroupDescription>(groups: readonly Group[], print: (group: Group) => void): void => {
    if (flags.json) {
      terminal.printJson(groups);
      return;
    }
    for (const group of groups) {
      noteState(terminal, group);
      print(group);
    }
  };

  return async ({ admin, cluster }) => {
    const { found, missingIds } = await findGroups(admin, terminal, named ?? (await allGroupIds(admin, terminal)));
    // One that was only listed may have expired since.
    if (named !== undefined) for (const groupId of missingIds) terminal.fail(noSuchGroup(groupId));
    if (flags.members) show(found, (group) => printMembers(terminal, group, isVerbose));
    else if (flags.state) show(found, (group) => printState(terminal, group, cluster.brokers, isVerbose));
    else show(await withOffsets(admin, terminal, found), (group) => printOffsets(terminal, group, isVerbose));
  };
}

/** Scripts look for these words of Kafka's tool to learn that a group is idle. */
function noteState(terminal: Terminal, { groupId, state }: GroupDescription): void {
  if (state === 'Stable') return;
  terminal.note('');
  if (state === 'Empty') terminal.note(`Consumer group '${groupId}' has no active members.`);
  else terminal.note(`Warning: Consumer group '${groupId}' is rebalancing.`);
}
