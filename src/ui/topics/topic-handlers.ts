import * as v from 'valibot';
import {
  MAX_PARTITIONS_PER_TOPIC,
  MAX_SETTING_LENGTH,
  MAX_SETTINGS_AT_CREATION,
  TOPIC_COLUMNS,
  TOPIC_PARTITION_COLUMNS,
  type TopicCalls,
} from '../api/topics';
import type { LagWatch } from '../groups/lag-watch';
import type { ClusterWatch } from '../overview/cluster-watch';
import { change, query, type Cluster, type Handlers } from '../server/handler';
import { listAsk, name, text, whole } from '../server/schemas';
import { partitionList } from './partition-list';
import { TopicChanges } from './topic-changes';
import { topicDetails, topicList } from './topic-list';
import { TopicLookup } from './topic-lookup';
import { topicSettings } from './topic-settings';

const MAX_REPLICATION_FACTOR = 32_767;
const MAX_PARTITION_SEARCH_LENGTH = 1000;

const oneTopic = v.object({ topic: name });
const seenTopic = { topic: name, topicId: text(100) };
const partitionCount = whole(1, MAX_PARTITIONS_PER_TOPIC);
const filter = v.optional(v.boolean(), false);
const settingValue = text(MAX_SETTING_LENGTH);

export function topicHandlers({ admin }: Cluster, watch: ClusterWatch, lag: LagWatch): Handlers<TopicCalls> {
  const lookup = new TopicLookup(admin, watch);
  const changes = new TopicChanges(admin, watch);
  return {
    listTopics: query(
      v.object({ ...listAsk(TOPIC_COLUMNS).entries, includesInternal: filter, isOnlyUnhealthy: filter }),
      async (ask) => topicList(await lookup.all(), ask),
    ),
    describeTopic: query(oneTopic, async ({ topic }, signal) => topicDetails(await lookup.one(topic, signal))),
    listPartitions: query(
      v.object({
        ...listAsk(TOPIC_PARTITION_COLUMNS).entries,
        search: text(MAX_PARTITION_SEARCH_LENGTH),
        topic: name,
        isOnlyUnhealthy: filter,
      }),
      async (ask, signal) => partitionList(await lookup.one(ask.topic, signal), ask, watch.throughputOf(ask.topic)),
    ),
    listTopicReaders: query(oneTopic, ({ topic }) => lag.readersOf(topic)),
    listTopicSettings: query(oneTopic, async ({ topic }, signal) =>
      topicSettings(admin, await watch.current(), topic, signal),
    ),
    createTopic: change(
      v.object({
        topic: name,
        partitionCount: v.nullable(partitionCount),
        replicationFactor: v.nullable(whole(1, MAX_REPLICATION_FACTOR)),
        settings: v.pipe(v.array(v.object({ name, value: settingValue })), v.maxLength(MAX_SETTINGS_AT_CREATION)),
      }),
      ({ topic }) => topic,
      (ask) => changes.create(ask),
    ),
    growTopic: change(
      v.object({ ...seenTopic, partitionCount }),
      (ask) => `${ask.topic} to ${ask.partitionCount} partitions`,
      (ask) => changes.grow(ask),
    ),
    changeTopicSetting: change(
      v.object({ ...seenTopic, name, value: v.nullable(settingValue), acceptsDataLoss: v.boolean() }),
      (ask) => `${ask.name} of ${ask.topic}`,
      (ask) => changes.changeSetting(ask),
    ),
    deleteTopic: change(
      v.object(seenTopic),
      ({ topic }) => topic,
      (ask) => changes.delete(ask),
    ),
    electPreferredLeaders: change(
      v.object({ topic: v.nullable(name) }),
      ({ topic }) => topic ?? 'every topic',
      ({ topic }) => changes.electPreferredLeaders(topic),
      ({ movedCount, failures }) => ({ movedCount, failedCount: failures.reduce((sum, { count }) => sum + count, 0) }),
    ),
  };
}
