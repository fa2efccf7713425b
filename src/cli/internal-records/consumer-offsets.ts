import { epochValue, profileValue, progressValue } from '../../coordinator/consumer-group/consumer-record-format';
import { groupValue, offsetValue, VALUE_VERSIONS } from '../../coordinator/group-record-format';
import { array, type Fields, int32, int64, string, struct, uuid } from '../../protocol/schema/fields';
import { decoderOf, keyLayout } from './internal-record';
import { JsonLayout } from './json-layout';

export const OFFSET_RECORD_TYPES: readonly number[] = [0, 1];
export const CLASSIC_GROUP_RECORD_TYPE = 2;

const offsetKey = keyLayout({ group: string(), topic: string(), partition: int32() });
const groupKey = keyLayout({ groupId: string() });
const memberKey = keyLayout({ groupId: string(), memberId: string() });

const offset = new JsonLayout('OffsetCommitValue', offsetValue, VALUE_VERSIONS);

const classicGroup = new JsonLayout('GroupMetadataValue', groupValue, VALUE_VERSIONS, {
  rebalanceTimeoutMs: 'rebalanceTimeout',
  sessionTimeoutMs: 'sessionTimeout',
});

function consumerGroupValue(fields: Fields, names?: Record<string, string>): JsonLayout {
  return new JsonLayout('ConsumerGroupValue', fields, { newest: 0, firstFlexible: 0 }, names);
}

/** Kafka's default for `classic` is an empty struct, and its JSON shows a null. */
const profile = consumerGroupValue(
  { ...profileValue, classic: { ...profileValue.classic, default: undefined } },
  {
    topicNames: 'subscribedTopicNames',
    pattern: 'subscribedTopicRegex',
    assignor: 'serverAssignor',
    classic: 'classicMemberMetadata',
    protocols: 'supportedProtocols',
  },
);

const progress = consumerGroupValue(progressValue, {
  epoch: 'memberEpoch',
  previousEpoch: 'previousMemberEpoch',
  stage: 'state',
  assigned: 'assignedPartitions',
  revoking: 'partitionsPendingRevocation',
});

// Only Kafka writes these two.
const partitionMetadata = array(struct({ partition: int32(), racks: array(string()) }));
const subscribedTopics = consumerGroupValue({
  topics: array(struct({ topicId: uuid(), topicName: string(), numPartitions: int32(), partitionMetadata })),
});
const patternMatches = consumerGroupValue({ topics: array(string()), version: int64(), timestamp: int64() });

/** For records of `__consumer_offsets`. It doesn't know those of Kafka's share groups and streams groups. */
export const decodeConsumerOffsetsRecord = decoderOf({
  0: [offsetKey, offset],
  1: [offsetKey, offset],
  [CLASSIC_GROUP_RECORD_TYPE]: [keyLayout({ group: string() }), classicGroup],
  3: [groupKey, consumerGroupValue({ epoch: epochValue.epoch, metadataHash: epochValue.topicsHash })],
  4: [groupKey, subscribedTopics],
  5: [memberKey, profile],
  6: [groupKey, consumerGroupValue({ assignmentEpoch: int32() })],
  7: [memberKey, consumerGroupValue({ topicPartitions: progressValue.assigned })],
  8: [memberKey, progress],
  16: [keyLayout({ groupId: string(), regularExpression: string() }), patternMatches],
});
