import './overview.css';
import type { VNode } from 'preact';
import type { Overview } from '../../api/overview';
import { bytes, count, countOf, short } from '../format';
import { Badge } from '../parts/badge';
import { Card, Figures, type Figure } from '../parts/card';
import { Chart } from '../parts/chart';
import { Name } from '../parts/name';
import { Page } from '../parts/page';
import { Empty, Loaded } from '../parts/states';
import { Table } from '../parts/table';
import { paths } from '../paths';
import { REFRESH_MS, useAnswer } from '../use-answer';
import { BrokerTable } from './broker-table';
import { Health } from './health';

interface Shown {
  readonly overview: Overview;
}

export function OverviewPage(): VNode {
  const asked = useAnswer('overview', {}, REFRESH_MS);
  const clusterId = asked.answer?.clusterId;
  const cluster = clusterId && (
    <span class="muted">
      Cluster <Name text={clusterId} />
    </span>
  );
  return (
    <Page title="Overview" actions={cluster}>
      <Loaded asked={asked}>
        {(overview) => (
          <>
            <Health overview={overview} />
            {overview.brokers.length > 0 && <Activity overview={overview} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Activity({ overview }: Shown): VNode {
  const { throughput, lag, brokers } = overview;
  return (
    <>
      <Figures figures={figuresOf(overview)} />
      <div class="columns">
        <Card title="Throughput" note="Offsets written a second, without internal topics">
          <Chart label="Throughput" timeline={throughput} format={short} />
        </Card>
        <Card title="Lag" note="Offsets that all groups together are behind">
          {lag.groupCount === 0 ? (
            <Empty title="No groups seen">One appears once a consumer joins it or commits.</Empty>
          ) : (
            <Chart label="Lag" timeline={lag.timeline} format={short} />
          )}
        </Card>
      </div>
      <BrokerTable brokers={brokers} />
      <div class="columns">
        <BusiestTopics overview={overview} />
        <LaggingGroups overview={overview} />
      </div>
    </>
  );
}

function figuresOf(overview: Overview): Figure[] {
  const { brokers, partitionCount, ailingCount, lag } = overview;
  const upCount = brokers.filter(({ state }) => state === 'up').length;
  const stuck = lag.stuckCount > 0 && `${countOf(lag.stuckCount, 'partition')} stuck`;
  return [
    {
      label: 'Brokers up',
      value: `${count(upCount)} of ${count(brokers.length)}`,
      tone: upCount < brokers.length ? 'bad' : undefined,
    },
    { label: 'Topics', value: <a href={paths.topics()}>{count(overview.topicCount)}</a> },
    { label: 'Partitions', value: count(partitionCount), note: ailingCount > 0 && `${count(ailingCount)} unhealthy` },
    { label: 'Size', value: bytes(overview.sizeBytes), note: 'with all replicas' },
    { label: 'Throughput', value: short(overview.offsetsPerSecond), note: 'offsets a second' },
    { label: 'Groups', value: <a href={paths.groups()}>{count(lag.groupCount)}</a>, note: stuck },
    { label: 'Lag', value: short(lag.totalLag), note: 'offsets' },
  ];
}

function BusiestTopics({ overview: { busiest, topicCount, offsetsPerSecond } }: Shown): VNode {
  return (
    <Card title="Busiest topics" note="Over the last minute">
      {busiest.length === 0 ? (
        <Empty
          title={offsetsPerSecond === null ? 'Not known now' : topicCount === 0 ? 'No topics' : 'No writes seen'}
        />
      ) : (
        <Table
          label="Busiest topics"
          rows={busiest}
          keyOf={({ topic }) => topic}
          columns={[
            {
              label: 'Topic',
              cell: ({ topic }) => (
                <a href={paths.topic(topic)}>
                  <Name text={topic} />
                </a>
              ),
            },
            { label: 'Size', isNumber: true, hint: 'Of one copy', cell: (row) => bytes(row.sizeBytes) },
            { label: 'Offsets/s', isNumber: true, cell: (row) => short(row.offsetsPerSecond) },
          ]}
        />
      )}
    </Card>
  );
}

function LaggingGroups({ overview: { lag } }: Shown): VNode {
  const { mostLagging, sampledCount, groupCount } = lag;
  const isPartial = sampledCount < groupCount;
  const note = isPartial ? `Of the ${count(sampledCount)} checked so far` : 'By offsets behind';
  return (
    <Card title="Most lagging groups" note={note}>
      {mostLagging.length === 0 ? (
        <Empty title={groupCount === 0 ? 'No groups seen' : isPartial ? 'No lag seen yet' : 'No group is behind'} />
      ) : (
        <Table
          label="Most lagging groups"
          rows={mostLagging}
          keyOf={({ groupId }) => groupId}
          columns={[
            {
              label: 'Group',
              cell: ({ groupId, stuckCount }) => (
                <>
                  <a href={paths.group(groupId)}>
                    <Name text={groupId} />
                  </a>{' '}
                  {(stuckCount ?? 0) > 0 && <Badge tone="bad">Stuck</Badge>}
                </>
              ),
            },
            { label: 'Members', isNumber: true, cell: (row) => count(row.memberCount) },
            { label: 'Lag', isNumber: true, cell: (row) => count(row.lag) },
          ]}
        />
      )}
    </Card>
  );
}
