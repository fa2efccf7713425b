import type { BrokerDescription } from '../../../client/api/admin-cluster';
import type { GroupDescription, GroupMember } from '../../../client/api/admin-groups';
import type { TopicPartition } from '../../../client/api/common';
import { byTopic } from '../../../client/partitions';
import { printTable, type Column } from '../../shell/table';
import type { Terminal } from '../../shell/terminal';
import type { GroupWithOffsets, OffsetRow } from './lag';

/** A column of names. */
const NAMES = { width: 15, grows: true };

/** A false one is left out. */
type Columns<Row> = (Column<Row> | false)[];

function printSection<Row>(terminal: Terminal, columns: Columns<Row>, rows: readonly Row[], lineEnd = ''): void {
  terminal.print();
  printTable(
    terminal,
    columns.filter((column) => column !== false),
    rows,
    { lineEnd },
  );
}

export function printOffsets(terminal: Terminal, { groupId, offsets }: GroupWithOffsets, isVerbose: boolean): void {
  const columns: Columns<OffsetRow> = [
    { heading: 'GROUP', cell: () => groupId, ...NAMES },
    { heading: 'TOPIC', cell: (row) => row.topic, ...NAMES },
    { heading: 'PARTITION', cell: (row) => row.partition, width: 10 },
    isVerbose && { heading: 'LEADER-EPOCH', cell: (row) => row.leaderEpoch, width: 15 },
    { heading: 'CURRENT-OFFSET', cell: (row) => row.committedOffset, width: 15 },
    { heading: 'LOG-END-OFFSET', cell: (row) => row.endOffset, width: 15 },
    { heading: 'LAG', cell: (row) => row.lag, width: 15 },
    { heading: 'CONSUMER-ID', cell: (row) => row.owner?.memberId ?? null, ...NAMES },
    { heading: 'HOST', cell: (row) => row.owner?.clientHost ?? null, ...NAMES },
    { heading: 'CLIENT-ID', cell: (row) => row.owner?.clientId ?? null },
  ];
  if (offsets.length > 0) printSection(terminal, columns, offsets);
}

export function printMembers(terminal: Terminal, group: GroupDescription, isVerbose: boolean): void {
  const { groupId, members } = group;
  const hasStaticMembers = members.some(({ instanceId }) => instanceId);
  const isChangingProtocol = new Set(members.map(({ protocol }) => protocol)).size > 1;
  const columns: Columns<GroupMember> = [
    { heading: 'GROUP', cell: () => groupId, ...NAMES },
    { heading: 'CONSUMER-ID', cell: (row) => row.memberId, ...NAMES },
    hasStaticMembers && { heading: 'GROUP-INSTANCE-ID', cell: (row) => row.instanceId ?? '', grows: true },
    { heading: 'HOST', cell: (row) => row.clientHost, ...NAMES },
    { heading: 'CLIENT-ID', cell: (row) => row.clientId, ...NAMES },
    { heading: '#PARTITIONS', cell: (row) => row.assignment.length, width: 15 },
  ];
  if (!isVerbose) {
    printSection(terminal, columns, members, ' ');
    return;
  }
  columns.push(
    { heading: 'CURRENT-EPOCH', cell: (row) => row.memberEpoch, width: 15 },
    { heading: 'CURRENT-ASSIGNMENT', cell: (row) => assignmentText(row.assignment), width: 20, grows: true },
    { heading: 'TARGET-EPOCH', cell: () => group.targetAssignmentEpoch, width: 15 },
    { heading: 'TARGET-ASSIGNMENT', cell: (row) => assignmentText(row.targetAssignment ?? []), width: 20, grows: true },
    isChangingProtocol && { heading: 'UPGRADED', cell: (row) => row.protocol === 'consumer' },
  );
  printSection(terminal, columns, members);
}

/** Like `orders:0,1;refunds:2`. */
function assignmentText(assignment: readonly TopicPartition[]): string | null {
  const topics = byTopic(assignment, ({ partition }) => partition);
  return (
    topics
      .map(({ name, partitions }) => `${name}:${partitions.join(',')}`)
      .sort()
      .join(';') || null
  );
}

export function printState(
  terminal: Terminal,
  group: GroupDescription,
  brokers: readonly BrokerDescription[],
  isVerbose: boolean,
): void {
  const broker = brokers.find(({ id }) => id === group.coordinatorId);
  const coordinator = `${broker ? `${broker.host}:${broker.port}` : '-'}  (${group.coordinatorId})`;
  const columns: Columns<GroupDescription> = [
    { heading: 'GROUP', cell: (row) => row.groupId, ...NAMES },
    { heading: 'COORDINATOR (ID)', cell: () => coordinator, width: 25, grows: true },
    { heading: 'ASSIGNMENT-STRATEGY', cell: (row) => row.assignor, width: 20 },
    { heading: 'STATE', cell: (row) => row.state, width: 20 },
    isVerbose && { heading: 'GROUP-EPOCH', cell: (row) => row.groupEpoch, width: 15 },
    isVerbose && { heading: 'TARGET-ASSIGNMENT-EPOCH', cell: (row) => row.targetAssignmentEpoch, width: 25 },
    { heading: '#MEMBERS', cell: (row) => row.members.length },
  ];
  printSection(terminal, columns, [group]);
}
