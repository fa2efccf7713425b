import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import {
  TOPIC_PARTITION_COLUMNS,
  type ElectionOutcome,
  type PartitionList,
  type PartitionListAsk,
  type TopicDetails,
  type TopicPartitionRow,
} from '../../api/topics';
import { bytes, count, short, UNKNOWN } from '../format';
import { Card, Figures, type Figure } from '../parts/card';
import { Chart } from '../parts/chart';
import { SearchBox } from '../parts/search-box';
import { Empty, Loaded } from '../parts/states';
import { Pager, Table, type Column } from '../parts/table';
import { paths } from '../paths';
import { REFRESH_MS, useAnswer } from '../use-answer';
import { useList, useParameters } from '../use-parameters';
import { ElectionButton, ElectionReport } from './election';
import { FilterToggle } from './filter-toggle';
import { PlacementPicture, ReplicaMark } from './placement-picture';
import { Reassignments } from './reassignments';
import { ConditionBadge } from './topic-health';

export function PartitionsTab({ details }: { readonly details: TopicDetails }): VNode {
  const { topic } = details;
  const { ask, setSearch, setPage, sorting } = useList(TOPIC_PARTITION_COLUMNS);
  const isOnlyUnhealthy = useParameters().values.show === 'unhealthy';
  const asked = useAnswer('listPartitions', { ...ask, topic, isOnlyUnhealthy }, REFRESH_MS);
  const { answer } = asked;
  const [outcome, setOutcome] = useState<ElectionOutcome>();
  const report = (next: ElectionOutcome): void => {
    setOutcome(next);
    asked.reload();
  };
  // After partitions were added, the title would be ahead of the table until its next refresh.
  useEffect(() => {
    if (answer && answer.totalCount !== details.partitionCount) asked.reload();
  }, [details.partitionCount]);
  return (
    <>
      {answer && (
        <div class="topic-activity">
          <Figures figures={figuresOf(details, answer)} />
          <Card title="Throughput">
            <Chart label="Offsets a second" timeline={answer.throughput} format={short} />
          </Card>
        </div>
      )}
      {answer && <Reassignments moves={answer.moves} />}
      <div class="row">
        <SearchBox label="Find partitions, as 3 or 10-19" value={ask.search} onInput={setSearch} />
        <FilterToggle label="Only unhealthy" name="show" value="unhealthy" tally={answer?.unhealthyCount} />
        <span class="topic-tally">
          <ElectionButton topic={topic} electableCount={answer?.electableCount} onOutcome={report} />
        </span>
      </div>
      {outcome && <ElectionReport outcome={outcome} onDismiss={() => setOutcome(undefined)} />}
      <Loaded asked={asked}>
        {(list) =>
          list.rows.length === 0 ? (
            <div class="card">
              <Empty
                title={
                  isOnlyUnhealthy && list.unhealthyCount === 0 ? 'No partition is unhealthy' : 'No partition matches'
                }
              >
                This topic's partitions are numbered from 0 to {list.totalCount - 1}.
              </Empty>
            </div>
          ) : (
            <>
              <PlacementPicture list={list} />
              <div class="card">
                <Table
                  label="Partitions"
                  rows={list.rows}
                  keyOf={({ partition }) => partition}
                  sorting={sorting}
                  columns={columnsOf(details)}
                />
                <Pager {...list} setPage={setPage} />
              </div>
            </>
          )
        }
      </Loaded>
    </>
  );
}

function figuresOf({ sizeBytes, minIsr, outage }: TopicDetails, list: PartitionList): Figure[] {
  return [
    {
      label: 'Unhealthy partitions',
      value: outage ? UNKNOWN : count(list.unhealthyCount),
      note: `of ${count(list.totalCount)}`,
      tone: list.unhealthyCount > 0 ? 'bad' : undefined,
    },
    { label: 'Minimum ISR', value: count(minIsr), note: 'for writes with acks=all' },
    { label: 'Size', value: bytes(sizeBytes), note: `${bytes(list.storedBytes)} with replicas` },
    { label: 'Offsets', value: count(list.offsetCount), note: 'from starts to ends' },
  ];
}

function columnsOf({ topic, outage }: TopicDetails): Column<TopicPartitionRow, PartitionListAsk['sortBy']>[] {
  return [
    {
      label: 'Partition',
      sortName: 'partition',
      cell: ({ partition }) => (
        <a
          class="partition-link"
          href={paths.topic(topic, 'records', { partition })}
          aria-label={`Records of partition ${partition}`}
        >
          {partition}
        </a>
      ),
    },
    {
      label: 'Health',
      sortName: 'health',
      cell: (row) => (outage ? UNKNOWN : <ConditionBadge condition={row.condition} />),
    },
    { label: 'Leader', cell: (row) => <Leader {...row} /> },
    {
      label: 'Replicas',
      hint: 'The preferred leader is first',
      cell: ({ replicas }) => (
        <span class="replicas">
          {replicas.map((replica) => (
            <ReplicaMark key={replica.brokerId} replica={replica} showsBroker />
          ))}
        </span>
      ),
    },
    {
      label: 'ISR',
      hint: 'The replicas that are in sync',
      cell: ({ isr }) => <span class="nowrap">{isr.join(', ') || 'None'}</span>,
    },
    {
      label: 'Size',
      sortName: 'size',
      isNumber: true,
      hint: 'Of its largest replica',
      cell: (row) => bytes(row.sizeBytes),
    },
    {
      label: 'Start',
      isNumber: true,
      hint: 'The first offset that is kept',
      cell: ({ partition, startOffset, endOffset }) => {
        if (startOffset === null || startOffset === endOffset) return startOffset ?? UNKNOWN;
        return <a href={paths.record(topic, partition, startOffset)}>{startOffset}</a>;
      },
    },
    {
      label: 'End',
      isNumber: true,
      hint: 'The offset after the last that can be read',
      cell: (row) => row.endOffset ?? UNKNOWN,
    },
    {
      label: 'Offsets',
      sortName: 'offsets',
      isNumber: true,
      isMinor: true,
      hint: 'End minus start. Compaction and transactions leave some offsets without a record',
      cell: ({ startOffset, endOffset }) =>
        count(startOffset === null || endOffset === null ? null : endOffset - startOffset),
    },
    { label: 'Offsets/s', sortName: 'rate', isNumber: true, isMinor: true, cell: (row) => short(row.offsetsPerSecond) },
  ];
}

function Leader({ leader, replicas: [preferred] }: TopicPartitionRow): VNode {
  if (leader === null) return <>None</>;
  return (
    <span class="nowrap">
      {leader}
      {preferred && preferred.brokerId !== leader && <span class="muted"> (prefers {preferred.brokerId})</span>}
    </span>
  );
}
