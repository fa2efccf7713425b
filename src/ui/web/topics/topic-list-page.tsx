import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import {
  TOPIC_COLUMNS,
  type ElectionOutcome,
  type TopicList,
  type TopicListAsk,
  type TopicRow,
} from '../../api/topics';
import { bytes, count, countOf, short } from '../format';
import { Badge } from '../parts/badge';
import { ChangeButton } from '../parts/dialog';
import { Name } from '../parts/name';
import { Page } from '../parts/page';
import { SearchBox } from '../parts/search-box';
import { Empty, Loaded } from '../parts/states';
import { Pager, Table, type Column } from '../parts/table';
import { paths } from '../paths';
import { REFRESH_MS, useAnswer } from '../use-answer';
import { useList, useParameters } from '../use-parameters';
import { CreateTopicDialog } from './create-topic-dialog';
import { ElectionButton, ElectionReport } from './election';
import { FilterToggle } from './filter-toggle';
import { Reassignments } from './reassignments';
import { CaveatBanners, replicaCountOf, TopicHealth } from './topic-health';
import './topics.css';

export function TopicListPage(): VNode {
  const { ask: listAsk, setSearch, setPage, sorting } = useList(TOPIC_COLUMNS);
  const { values } = useParameters();
  const ask = { ...listAsk, includesInternal: values.internal === 'yes', isOnlyUnhealthy: values.show === 'unhealthy' };
  const asked = useAnswer('listTopics', ask, REFRESH_MS);
  const { answer } = asked;
  const [outcome, setOutcome] = useState<ElectionOutcome>();
  const report = (next: ElectionOutcome): void => {
    setOutcome(next);
    asked.reload();
  };
  const actions = (
    <>
      <ElectionButton topic={null} electableCount={answer?.electableCount} onOutcome={report} />
      <ChangeButton
        label="Create topic"
        look="primary"
        dialog={(close) => <CreateTopicDialog liveBrokerCount={answer?.liveBrokerCount} onClose={close} />}
      />
    </>
  );
  return (
    <Page title="Topics" actions={actions}>
      {answer && <CaveatBanners {...answer} />}
      {outcome && <ElectionReport outcome={outcome} onDismiss={() => setOutcome(undefined)} />}
      {answer && <Reassignments moves={answer.moves} />}
      <div class="row">
        <SearchBox label="Search topics" value={ask.search} onInput={setSearch} />
        <FilterToggle label="Only unhealthy" name="show" value="unhealthy" tally={answer?.unhealthyCount} />
        <FilterToggle label="Include internal" name="internal" value="yes" tally={answer?.internalCount} />
        {answer && (
          <span class="muted topic-tally" role="status">
            {answer.matchCount < answer.totalCount && `${count(answer.matchCount)} of `}
            {countOf(answer.totalCount, 'topic')}
          </span>
        )}
      </div>
      <Loaded asked={asked}>
        {(list) => (
          <div class="card">
            {list.rows.length === 0 ? (
              <NoTopics ask={ask} list={list} />
            ) : (
              <Table
                label="Topics"
                rows={list.rows}
                keyOf={({ topic }) => topic}
                sorting={sorting}
                columns={columnsOf(list, ask)}
              />
            )}
            <Pager {...list} setPage={setPage} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function columnsOf({ outage }: TopicList, ask: TopicListAsk): Column<TopicRow, TopicListAsk['sortBy']>[] {
  const pathOf = (topic: string): string =>
    ask.isOnlyUnhealthy ? paths.topic(topic, 'partitions', { show: 'unhealthy' }) : paths.topic(topic);
  return [
    {
      label: 'Name',
      sortName: 'name',
      cell: ({ topic, isInternal }) => (
        <div class="topic-name">
          <a href={pathOf(topic)}>
            <Name text={topic} />
          </a>{' '}
          {isInternal && <Badge tone="plain">Internal</Badge>}
        </div>
      ),
    },
    { label: 'Health', sortName: 'health', cell: (row) => <TopicHealth row={row} outage={outage} /> },
    {
      label: 'Partitions',
      sortName: 'partitions',
      isNumber: true,
      isMinor: true,
      cell: (row) => count(row.partitionCount),
    },
    { label: 'Replicas', sortName: 'replicas', isNumber: true, isMinor: true, cell: replicaCountOf },
    {
      label: 'Size',
      sortName: 'size',
      isNumber: true,
      isMinor: true,
      hint: 'Of one copy',
      cell: (row) => bytes(row.sizeBytes),
    },
    {
      label: 'Offsets/s',
      sortName: 'rate',
      isNumber: true,
      isMinor: true,
      hint: "How fast its partitions' ends move",
      cell: (row) => short(row.offsetsPerSecond),
    },
  ];
}

function NoTopics({ ask, list }: { readonly ask: TopicListAsk; readonly list: TopicList }): VNode {
  if (list.totalCount > 0) return <Empty title="No topic matches">Try a shorter part of the name.</Empty>;
  if (!ask.isOnlyUnhealthy) return <Empty title="No topics">Create one, or check what this user's ACLs allow.</Empty>;
  return <Empty title="Every topic is healthy" />;
}
