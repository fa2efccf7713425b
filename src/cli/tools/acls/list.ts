import type { Acl } from '../../../client/api/admin-access';
import type { Work } from '../../connection/connect';
import type { Terminal } from '../../shell/terminal';
import type { AclsFlags } from './flags';
import { byResource, entryText, inOrder } from './output';
import { filterOf, resourcesOf } from './targets';

export function listAcls(flags: AclsFlags, terminal: Terminal): Work {
  const resources = resourcesOf(flags, terminal);
  if (flags.operation) terminal.warn('--operation has no effect with --list.');
  if (flags.resourcePatternType && resources.length === 0 && !flags.cluster) {
    terminal.warn('--resource-pattern-type has no effect without a resource.');
  }
  const principals = flags.principal && [...new Set(flags.principal)].sort();
  return async ({ admin }) => {
    const filters = resources.length === 0 ? [{}] : resources.map(filterOf);
    const found = (await Promise.all(filters.map((filter) => admin.describeAcls(filter)))).flat();
    if (flags.json) terminal.printJson(inOrder(found.filter((acl) => principals?.includes(acl.principal) ?? true)));
    else if (principals === undefined) printAcls(terminal, found);
    else {
      for (const principal of principals) {
        terminal.print(`ACLs for principal \`${principal}\``);
        const own = found.filter((acl) => acl.principal === principal);
        printAcls(terminal, own);
      }
    }
  };
}

function printAcls(terminal: Terminal, acls: readonly Acl[]): void {
  for (const [resource, entries] of byResource(acls)) {
    terminal.print(`Current ACLs for resource \`${resource}\`:`);
    for (const entry of entries) terminal.print(`\t${entryText(entry)}`);
    terminal.print();
  }
}
