import { outcomesOf } from '../../../client/admin/outcomes';
import type { Outcome } from '../../../client/api/admin';
import type { TopicPartition } from '../../../client/api/common';
import type { Work } from '../../connection/connect';
import { reportFailures } from '../../shell/failures';
import { needed } from '../../shell/options';
import { printTable, type Column } from '../../shell/table';
import type { Terminal } from '../../shell/terminal';
import { allGroupIds, namedGroups, noSuchGroup } from './chosen-groups';
import type { Flags } from './flags';
import { topicSelection } from './topic-selection';

const DELETED_COLUMNS: Column<TopicPartition>[] = [
  { heading: 'TOPIC', cell: ({ topic }) => topic, width: 15, grows: true },
  { heading: 'PARTITION', cell: ({ partition }) => partition, width: 10 },
  { heading: 'STATUS', cell: () => 'Successful', width: 15 },
];

export function deleteGroups(flags: Flags, terminal: Terminal): Work {
  const named = namedGroups(flags, '--delete');
  return async ({ admin }) => {
    const groupIds = named ?? (await allGroupIds(admin, terminal));
    const deleted = (await outcomesOf(admin.deleteGroups(groupIds))).flatMap((outcome) => {
      if (outcome.ok) return [outcome.value];
      terminal.fail(isForMissingGroup(outcome) ? noSuchGroup(outcome.item) : outcome.error.message);
      return [];
    });
    const names = deleted.map(({ groupId }) => `'${groupId}'`).join(', ');
    if (flags.json) terminal.printJson(deleted);
    else if (terminal.exitCode === 0)
      terminal.print(`Deletion of requested consumer groups (${names}) was successful.`);
    else if (deleted.length > 0) terminal.print(`These consumer groups were deleted successfully: ${names}`);
  };
}

export function deleteOffsets(flags: Flags, terminal: Terminal): Work {
  needed(flags.group, '--group', '--delete-offsets');
  const [groupId = '', other] = namedGroups(flags, '--delete-offsets') ?? [];
  if (other !== undefined) throw new Error('--delete-offsets takes one --group.');
  const selection = topicSelection(needed(flags.topic, '--topic', '--delete-offsets'));
  return async ({ admin }) => {
    const outcomes = await outcomesOf(admin.deleteGroupOffsets(groupId, selection));
    if (outcomes.some(isForMissingGroup)) throw new Error(noSuchGroup(groupId));
    const deleted = reportFailures(terminal, outcomes);
    if (flags.json) {
      terminal.printJson(deleted.map((each) => ({ groupId, ...each })));
      return;
    }
    if (deleted.length === 0) return;
    if (terminal.exitCode === 0) terminal.print(`Request succeeded for deleting offsets from group ${groupId}.`);
    terminal.print();
    // As text, like Kafka's tool: partition 10 comes before partition 2.
    deleted.sort((left, right) => (`${left.topic}${left.partition}` < `${right.topic}${right.partition}` ? -1 : 1));
    printTable(terminal, DELETED_COLUMNS, deleted);
  };
}

function isForMissingGroup(outcome: Outcome<unknown>): boolean {
  return !outcome.ok && outcome.error.code === 'GROUP_ID_NOT_FOUND';
}
