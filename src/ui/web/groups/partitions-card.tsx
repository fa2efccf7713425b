import type { VNode } from 'preact';
import type { GroupDetails, PARTITION_COLUMNS, PartitionRow } from '../../api/groups';
import { count, duration, UNKNOWN, visible } from '../format';
import { Card } from '../parts/card';
import { Name } from '../parts/name';
import { SearchBox } from '../parts/search-box';
import { Empty } from '../parts/states';
import { Pager, Table, type Column } from '../parts/table';
import { paths } from '../paths';
import type { ListState } from '../use-parameters';
import { VerdictBadge } from './group-badges';

type SortName = (typeof PARTITION_COLUMNS)[number];

const COLUMNS: readonly Column<PartitionRow, SortName>[] = [
  {
    label: 'Partition',
    sortName: 'partition',
    cell: ({ topic, partition }) => (
      <a class="group-partition" href={paths.topic(topic, 'partitions')}>
        <Name text={`${topic}-${partition}`} />
      </a>
    ),
  },
  { label: 'Status', sortName: 'status', cell: (row) => <StatusCell row={row} /> },
  { label: 'Committed', isNumber: true, isMinor: true, cell: (row) => row.committedOffset ?? UNKNOWN },
  { label: 'End', isNumber: true, isMinor: true, cell: (row) => row.endOffset ?? UNKNOWN },
  {
    label: 'Lag',
    sortName: 'lag',
    isNumber: true,
    hint: 'Offsets between the commit and the end',
    cell: (row) => count(row.lag),
  },
  { label: 'Last moved', isMinor: true, hint: 'When the commit last changed', cell: lastMoved },
  { label: 'Owner', cell: (row) => <OwnerCell row={row} /> },
];

interface PartitionsCardProps {
  readonly group: GroupDetails;
  readonly list: ListState<SortName>;
}

export function PartitionsCard({ group: { partitions }, list }: PartitionsCardProps): VNode {
  const search = <SearchBox label="Search partitions and owners" value={list.ask.search} onInput={list.setSearch} />;
  return (
    <Card title="Partitions" actions={partitions.totalCount > 0 && <div class="group-search">{search}</div>}>
      {partitions.totalCount === 0 ? (
        <Empty title="No partitions">The group has no commits, and no member is assigned a partition.</Empty>
      ) : partitions.rows.length === 0 ? (
        <Empty title="No partition matches" />
      ) : (
        <Table
          label="Partitions"
          rows={partitions.rows}
          keyOf={({ topic, partition }) => `${topic}-${partition}`}
          sorting={list.sorting}
          columns={COLUMNS}
        />
      )}
      <Pager {...partitions} setPage={list.setPage} />
    </Card>
  );
}

function StatusCell({ row: { topic, partition, verdict, stuckAtOffset } }: { readonly row: PartitionRow }): VNode {
  return (
    <>
      <VerdictBadge verdict={verdict} />
      {stuckAtOffset !== null && (
        <>
          {' '}
          <a href={paths.record(topic, partition, stuckAtOffset)} aria-label={`Stuck at offset ${stuckAtOffset}`}>
            at offset {stuckAtOffset}
          </a>
        </>
      )}
    </>
  );
}

function lastMoved({ committedOffset, stillForMs, wasSeenToMove }: PartitionRow): VNode {
  const isRecent = stillForMs < 1000;
  if (committedOffset === null || (isRecent && !wasSeenToMove)) return <span class="muted">{UNKNOWN}</span>;
  const ago = `${wasSeenToMove ? '' : 'over '}${duration(stillForMs)} ago`;
  return <span class="nowrap">{isRecent ? 'just now' : ago}</span>;
}

function OwnerCell({ row: { owner } }: { readonly row: PartitionRow }): VNode {
  if (owner === null) return <span class="muted">{UNKNOWN}</span>;
  return (
    <div class="group-owner">
      <Name text={owner.clientId} /> <span class="muted">{hostOf(owner.clientHost)}</span>{' '}
      <small class="muted mono" title={visible(owner.memberId)}>
        <Name text={owner.memberId} />
      </small>
    </div>
  );
}

/** Brokers write an address as Java does, after a slash. */
export function hostOf(clientHost: string): string {
  return visible(clientHost.replace(/^\//, ''));
}
