import type { ListAsk, ListPage, Query } from './call';

export interface GroupCalls {
  listGroups: Query<ListAsk<'name'>, ListPage<{ readonly groupId: string }>>;
}
