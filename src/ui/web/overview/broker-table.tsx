import type { VNode } from 'preact';
import type { BrokerRow } from '../../api/overview';
import { bytes, count, short, UNKNOWN } from '../format';
import { Badge } from '../parts/badge';
import { Card } from '../parts/card';
import { Name } from '../parts/name';
import { Table, type Column } from '../parts/table';
import { paths } from '../paths';
import { BrokerBadges, DiskUse } from './broker-state';

const nameOrUnknown = (text: string | null): VNode | string => (text === null ? UNKNOWN : <Name text={text} />);

const RACK: Column<BrokerRow> = { label: 'Rack', isMinor: true, cell: ({ rack }) => nameOrUnknown(rack) };

const COLUMNS: readonly Column<BrokerRow>[] = [
  {
    label: 'Broker',
    cell: ({ id }) => (
      <a class="nowrap" href={paths.broker(id)}>
        Broker {id}
      </a>
    ),
  },
  { label: 'State', cell: (broker) => <BrokerBadges broker={broker} /> },
  { label: 'Address', isMinor: true, cell: ({ address }) => nameOrUnknown(address) },
  RACK,
  { label: 'Leaders', isNumber: true, hint: 'Partitions that it leads', cell: (row) => count(row.leaderCount) },
  {
    label: 'Replicas',
    isNumber: true,
    isMinor: true,
    cell: ({ replicaCount, outOfSyncCount }) => (
      <>
        {outOfSyncCount > 0 && <Badge tone="warn">{count(outOfSyncCount)} out of sync</Badge>} {count(replicaCount)}
      </>
    ),
  },
  {
    label: 'Offsets/s',
    isNumber: true,
    isMinor: true,
    hint: 'Written to the partitions that it leads',
    cell: (row) => short(row.offsetsPerSecond),
  },
  { label: 'Size', isNumber: true, isMinor: true, hint: 'Of its replicas', cell: (row) => bytes(row.sizeBytes) },
  {
    label: 'Disk',
    isNumber: true,
    hint: 'How full its fullest volume is',
    cell: (row) => <DiskUse share={row.fullness} />,
  },
];

export function BrokerTable({ brokers }: { readonly brokers: readonly BrokerRow[] }): VNode {
  const hasRacks = brokers.some(({ rack }) => rack !== null);
  const lacksController = brokers.some(({ state }) => state === 'up') && !brokers.some((each) => each.isController);
  return (
    <Card
      title="Brokers"
      note={lacksController && "The cluster doesn't tell its clients which node is the controller."}
    >
      <Table
        label="Brokers"
        rows={brokers}
        keyOf={({ id }) => id}
        columns={COLUMNS.filter((column) => hasRacks || column !== RACK)}
      />
    </Card>
  );
}
