import type { VNode } from 'preact';
import { GROUP_COLUMNS, GROUP_FILTERS, type Coverage, type GroupFilter, type GroupRow } from '../../api/groups';
import { count, countOf, UNKNOWN, visible } from '../format';
import { Name } from '../parts/name';
import { Page } from '../parts/page';
import { SearchBox } from '../parts/search-box';
import { Empty, Loaded } from '../parts/states';
import { Pager, Table, type Column } from '../parts/table';
import { paths } from '../paths';
import { REFRESH_MS, useAnswer } from '../use-answer';
import { useList, useParameters } from '../use-parameters';
import { GroupKind, GroupState, StuckBadge } from './group-badges';
import './groups.css';

const FILTER_LABELS: Record<GroupFilter, string> = {
  all: 'All groups',
  stuck: 'With stuck partitions',
  lagging: 'With lag',
  stable: 'Stable',
  rebalancing: 'Rebalancing',
  empty: 'Empty',
  unknown: 'Unknown',
};

const COLUMNS: readonly Column<GroupRow, (typeof GROUP_COLUMNS)[number]>[] = [
  { label: 'Name', sortName: 'name', cell: (row) => <NameCell row={row} /> },
  { label: 'State', cell: (row) => <GroupState row={row} /> },
  { label: 'Members', sortName: 'members', isNumber: true, isMinor: true, cell: (row) => count(row.memberCount) },
  { label: 'Topics', sortName: 'topics', isMinor: true, cell: (row) => <TopicsCell row={row} /> },
  {
    label: 'Lag',
    sortName: 'lag',
    isNumber: true,
    hint: 'Offsets between the commits and the ends',
    cell: (row) => count(row.lag),
  },
  { label: 'Stuck', sortName: 'stuck', isNumber: true, cell: (row) => <StuckBadge count={row.stuckCount} /> },
];

export function GroupListPage(): VNode {
  const { ask, setSearch, setPage, sorting } = useList(GROUP_COLUMNS);
  const { values, set } = useParameters();
  const filter = GROUP_FILTERS.find((each) => each === values.show) ?? 'all';
  const asked = useAnswer('listGroups', { ...ask, filter }, REFRESH_MS);
  const needsEveryLag = ask.sortBy !== 'name' || filter === 'stuck' || filter === 'lagging';
  return (
    <Page title="Groups">
      <div class="row">
        <SearchBox label="Search groups" value={ask.search} onInput={setSearch} />
        <select
          aria-label="Show"
          value={filter}
          onChange={({ currentTarget: { value } }) =>
            set({ show: value === 'all' ? undefined : value, page: undefined })
          }
        >
          {GROUP_FILTERS.map((each) => (
            <option key={each} value={each}>
              {FILTER_LABELS[each]}
            </option>
          ))}
        </select>
        {asked.answer && <span class="muted">{countOf(asked.answer.totalCount, 'group')}</span>}
      </div>
      <Loaded asked={asked}>
        {(list) => (
          <>
            <Gaps coverage={list} needsEveryLag={needsEveryLag} />
            <div class="card">
              {list.totalCount === 0 ? (
                <Empty title="No groups">A group appears when a consumer joins it or commits an offset.</Empty>
              ) : list.rows.length === 0 ? (
                <Empty title="No group matches" />
              ) : (
                <Table
                  label="Groups"
                  rows={list.rows}
                  keyOf={(row) => row.groupId}
                  sorting={sorting}
                  columns={COLUMNS}
                />
              )}
              <Pager {...list} setPage={setPage} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Gaps({ coverage, needsEveryLag }: { readonly coverage: Coverage; readonly needsEveryLag: boolean }): VNode {
  const { problem, sampledCount, groupCount } = coverage;
  return (
    <>
      {problem !== null && (
        <p class="banner warn" role="status">
          <strong>Some groups may be missing or out of date.</strong> {visible(problem)}
        </p>
      )}
      {needsEveryLag && sampledCount < groupCount && (
        <p class="banner info" role="status">
          This goes by the {count(sampledCount)} of {countOf(groupCount, 'group')} that have been sampled so far.
        </p>
      )}
    </>
  );
}

function NameCell({ row }: { readonly row: GroupRow }): VNode {
  return (
    <div class="group-name">
      <a href={paths.group(row.groupId)}>
        <Name text={row.groupId} />
      </a>{' '}
      <GroupKind row={row} />
      {row.problem !== null && <small class="group-problem">{visible(row.problem)}</small>}
    </div>
  );
}

function TopicsCell({ row: { topics, topicCount } }: { readonly row: GroupRow }): VNode {
  if (!topicCount) return <span class="muted">{topicCount === null ? UNKNOWN : 'None'}</span>;
  return (
    <span class="group-topics">
      {topics.map((topic) => (
        <a key={topic} href={paths.topic(topic, 'groups')}>
          <Name text={topic} />
        </a>
      ))}
      {topicCount > topics.length && <span class="muted">and {count(topicCount - topics.length)} more</span>}
    </span>
  );
}
