import { randomUuid } from '../../base/uuid';
import type { ClusterImage } from '../../metadata/cluster-image';
import type { ImageChange } from '../../metadata/image-delta';
import { topicNameProblem } from '../../protocol/topic-name';
import type { Random } from '../../ports/random';
import { ErrorCode } from '../../protocol/error-codes';
import { BrokerLoad } from './broker-load';
import { assignmentRefusal, badAssignment } from './chosen-replicas';
import { configTotalRefusal, overridesRefusal } from '../config-change';
import {
  isRefusal,
  refusal,
  UNSET,
  type ConfigRules,
  type CreatedTopic,
  type NewTopic,
  type Refusal,
} from '../controller-api';
import { clusterLimitRefusal, listingLimitRefusal, requestLimitRefusal } from './partition-limits';
import { newPartition, placeReplicas } from './placement';
import type { ClusterState, Plan } from '../plan';
import type { Replicas } from '../partitions/replica-sets';
import { configBytesOf, listedBytesOf } from './topic-census';

function nameRefusal(image: ClusterImage, name: string, collidingName: string | undefined): Refusal | undefined {
  const problem = topicNameProblem(name);
  if (problem !== undefined) return refusal(ErrorCode.INVALID_TOPIC_EXCEPTION, problem);
  if (image.topics.has(name) || collidingName === name) {
    // Tools and scripts look for the last two words.
    return refusal(ErrorCode.TOPIC_ALREADY_EXISTS, `The topic "${name}" already exists.`);
  }
  if (collidingName === undefined) return undefined;
  const differsByCase = name.replaceAll('.', '_') !== collidingName.replaceAll('.', '_');
  const cause = differsByCase ? "the data folder's file system ignores case" : '"." and "_" count as the same';
  return refusal(ErrorCode.INVALID_TOPIC_EXCEPTION, `"${name}" collides with the topic "${collidingName}": ${cause}.`);
}

function overridesOf(topic: NewTopic, rules: ConfigRules): Map<string, string> | Refusal {
  const overrides = new Map<string, string>();
  for (const { name, value } of topic.configs) {
    if (value === null) return refusal(ErrorCode.INVALID_CONFIG, `The setting ${name} needs a value.`);
    overrides.set(name, value);
  }
  return overridesRefusal({ type: 'topic', name: topic.name }, overrides, rules) ?? overrides;
}

function chosenReplicas(state: ClusterState, topic: NewTopic): Replicas[] | Refusal {
  if (topic.partitionCount !== UNSET || topic.replicationFactor !== UNSET) {
    return refusal(
      ErrorCode.INVALID_REQUEST,
      'With assignments, both the partition count and the replication factor must be -1.',
    );
  }
  const inOrder = topic.assignments.toSorted((left, right) => left.partitionIndex - right.partitionIndex);
  if (inOrder.some(({ partitionIndex }, index) => partitionIndex !== index)) {
    return badAssignment('The assigned partitions must be numbered from 0, with no gap and no repeat.');
  }
  const replicas = inOrder.map(({ brokerIds }) => brokerIds);
  return assignmentRefusal(state, replicas, replicas[0]?.length ?? 0) ?? replicas;
}

function replicasOf(state: ClusterState, topic: NewTopic, load: BrokerLoad): Replicas[] | Refusal {
  const { partitionCount, replicationFactor } = topic;
  if (topic.assignments.length > 0) return chosenReplicas(state, topic);
  if (replicationFactor < 1) {
    return refusal(
      ErrorCode.INVALID_REPLICATION_FACTOR,
      'The replication factor must be 1 or more, or -1 for the default.',
    );
  }
  if (partitionCount < 1) {
    return refusal(ErrorCode.INVALID_PARTITIONS, 'The partition count must be 1 or more, or -1 for the default.');
  }
  return placeReplicas(state.image.brokers, load, { partitionCount, replicationFactor, existing: [] });
}

/** A topic that asks for no partition counts as one, so that the limit bounds the topics to be judged as well. */
export function creationLimitRefusal(topics: readonly NewTopic[]): Refusal | undefined {
  return requestLimitRefusal(topics.map((topic) => Math.max(1, topic.assignments.length || topic.partitionCount)));
}

/** Of several faults in one topic, the one reported is the one that Kafka reports. */
export function planTopicCreation(
  state: ClusterState,
  topics: readonly NewTopic[],
  rules: ConfigRules,
  random: Random,
  maxPartitions?: number,
): Plan<(CreatedTopic | Refusal)[]> {
  const { image, census } = state;
  const delta: ImageChange[] = [];
  const load = new BrokerLoad(census.load);
  const plannedNames = new Map<string, string>();
  let totalPartitions = census.partitionCount;
  let totalListedBytes = census.listedBytes;
  let totalConfigBytes = census.configBytes;
  const outcome = topics.map((topic): CreatedTopic | Refusal => {
    const { name } = topic;
    const key = census.collisionKey(name);
    const badName = nameRefusal(image, name, census.topicWithKey(key) ?? plannedNames.get(key));
    if (badName !== undefined) return badName;
    const overrides = overridesOf(topic, rules);
    if (isRefusal(overrides)) return overrides;
    const replicas = replicasOf(state, topic, load);
    if (isRefusal(replicas)) return replicas;
    const configBytes = configBytesOf(overrides);
    const overLimit =
      clusterLimitRefusal(name, totalPartitions + replicas.length, maxPartitions) ??
      listingLimitRefusal(totalListedBytes + listedBytesOf(name)) ??
      configTotalRefusal(totalConfigBytes + configBytes);
    if (overLimit !== undefined) return overLimit;

    const topicId = randomUuid(random);
    delta.push({
      type: 'topic-created',
      name,
      topicId,
      partitions: replicas.map((brokerIds) => newPartition(brokerIds, image.brokers)),
      configs: [...overrides],
    });
    plannedNames.set(key, name);
    totalPartitions += replicas.length;
    totalListedBytes += listedBytesOf(name);
    totalConfigBytes += configBytes;
    for (const brokerIds of replicas) load.add(brokerIds);
    return { id: topicId, partitionCount: replicas.length, replicationFactor: replicas[0]?.length ?? 0 };
  });
  return { outcome, delta };
}
