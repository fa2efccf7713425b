import { quoted } from '../../../base/settings/quoted';
import type { GroupListing, GroupState, GroupType } from '../../../client/api/admin-groups';
import type { Work } from '../../connection/connect';
import { printTable, type Column } from '../../shell/table';
import type { Terminal } from '../../shell/terminal';
import { listConsumerGroups } from './chosen-groups';
import type { Flags } from './flags';

const STATES: readonly GroupState[] = [
  'Stable',
  'Empty',
  'PreparingRebalance',
  'CompletingRebalance',
  'Assigning',
  'Reconciling',
  'Dead',
];
const TYPES: readonly GroupType[] = ['classic', 'consumer'];

export function list(flags: Flags, terminal: Terminal): Work {
  const hasState = filterOf('--state', flags.state, STATES);
  const hasType = filterOf('--type', flags.type, TYPES);
  return async ({ admin }) => {
    const groups = (await listConsumerGroups(admin, terminal)).filter(
      ({ state, type }) => hasState(state) && hasType(type),
    );
    if (flags.json) terminal.printJson(groups);
    else if ((flags.state ?? flags.type) !== undefined) printTable(terminal, columnsOf(groups, flags), groups);
    else for (const { groupId } of groups) terminal.print(groupId);
  };
}

function filterOf(
  flag: string,
  list: string | true | undefined,
  choices: readonly string[],
): (value: string) => boolean {
  if (typeof list !== 'string' || list === '') return () => true;
  const wanted = list.split(',').map((item) => {
    const choice = choices.find((each) => each.toLowerCase() === item.trim().toLowerCase());
    if (choice === undefined) throw new Error(`${flag} ${quoted(item)} is not one of ${choices.join(', ')}.`);
    return choice;
  });
  return (value) => wanted.includes(value);
}

function columnsOf(groups: readonly GroupListing[], flags: Flags): Column<GroupListing>[] {
  const widest = groups.reduce((width, { groupId }) => Math.max(width, groupId.length), 15);
  const columns: Column<GroupListing>[] = [{ heading: 'GROUP', cell: ({ groupId }) => groupId, width: widest + 10 }];
  if (flags.type !== undefined) {
    columns.push({ heading: 'TYPE', cell: ({ type }) => type.charAt(0).toUpperCase() + type.slice(1), width: 20 });
  }
  if (flags.state !== undefined) columns.push({ heading: 'STATE', cell: ({ state }) => state, width: 20 });
  return columns;
}
