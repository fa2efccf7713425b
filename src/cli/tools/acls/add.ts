import { isIP } from 'node:net';
import { quoted } from '../../../base/settings/quoted';
import { nameOfAcl } from '../../../client/admin/acl-fields';
import type { Acl } from '../../../client/api/admin-access';
import type { Work } from '../../connection/connect';
import { reportingFailures } from '../../shell/failures';
import type { Terminal } from '../../shell/terminal';
import type { AclsFlags } from './flags';
import { byResource, changeLines, entryText, inOrder, resourceText } from './output';
import { filterOf, targetsOf } from './targets';

export function addAcls(flags: AclsFlags, terminal: Terminal): Work {
  const targets = targetsOf(flags, '--add', terminal);
  const wanted = targets.flatMap(({ resource: { patternType, ...named }, entries }) => {
    if (patternType === 'any' || patternType === 'match') {
      throw new Error(`--add takes --resource-pattern-type literal or prefixed. ${patternType} only finds ACLs.`);
    }
    return entries.map((entry): Acl => ({ ...named, patternType, ...entry }));
  });
  for (const host of new Set(wanted.map((acl) => acl.host))) {
    if (host === '*' || isIP(host) !== 0) continue;
    terminal.warn(`${quoted(host)} is no IP address. Brokers don't look names up, so its ACLs apply to no client.`);
  }
  return async ({ admin }) => {
    const found = await Promise.all(targets.map(({ resource }) => admin.describeAcls(filterOf(resource))));
    const present = new Set(found.flat().map(nameOfAcl));
    const isPresent = (acl: Acl): boolean => present.has(nameOfAcl(acl));
    // In one request, since the first ACL on the cluster can end the caller's right to add the others.
    const added = await reportingFailures(terminal, admin.createAcls(wanted.filter((acl) => !isPresent(acl))));
    if (flags.json) {
      terminal.printJson(inOrder(added));
      return;
    }
    for (const acl of inOrder(wanted.filter(isPresent))) {
      terminal.print(`Acl (pattern=${resourceText(acl)}, entry=${entryText(acl)}) already exists.`);
    }
    for (const [resource, entries] of byResource(added)) {
      for (const line of [`Adding ACLs for resource \`${resource}\`: `, ...changeLines(entries), ''])
        terminal.print(line);
    }
  };
}
