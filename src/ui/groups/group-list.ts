import type { ListPage } from '../api/call';
import type { GroupCalls, GroupFilter, GroupRow } from '../api/groups';
import { listPage } from '../server/list-page';

type Ask = GroupCalls['listGroups']['ask'];

const RANKS: Record<Ask['sortBy'], ((row: GroupRow) => number | null) | undefined> = {
  name: undefined,
  members: (row) => row.memberCount,
  topics: (row) => row.topicCount,
  lag: (row) => row.lag,
  stuck: (row) => row.stuckCount,
};

export function groupPage(rows: readonly GroupRow[], ask: Ask): ListPage<GroupRow> {
  const passing = rows.filter((row) => passes(row, ask.filter));
  return { ...listPage(passing, ask, ({ groupId }) => groupId, RANKS[ask.sortBy]), totalCount: rows.length };
}

function passes({ phase, lag, stuckCount }: GroupRow, filter: GroupFilter): boolean {
  if (filter === 'stuck') return (stuckCount ?? 0) > 0;
  if (filter === 'lagging') return (lag ?? 0) > 0;
  return filter === 'all' || filter === phase;
}
