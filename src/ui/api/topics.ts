import type { ListAsk, ListPage, Query } from './call';

export interface TopicRow {
  readonly topic: string;
  readonly partitionCount: number;
}

export interface TopicCalls {
  listTopics: Query<ListAsk<'name'>, ListPage<TopicRow>>;
}
