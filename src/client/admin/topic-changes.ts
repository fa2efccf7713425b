import { ZERO_UUID } from '../../base/uuid';
import { createPartitionsApi } from '../../protocol/apis/create-partitions';
import { createTopicsApi } from '../../protocol/apis/create-topics';
import { deleteTopicsApi } from '../../protocol/apis/delete-topics';
import { LATEST } from '../../protocol/apis/list-offsets';
import { ErrorCode } from '../../protocol/error-codes';
import type { CreatedTopic, NewPartitions, NewTopic } from '../api/admin-topics';
import { checkArray, checkNames, checkTopic, checkWhole, invalidArgument, MAX_INT32 } from '../arguments';
import type { BrokerLink } from '../cluster/broker-link';
import { listOffsetsAt } from '../cluster/list-offsets';
import { checkBrokerIds, checkConfigValue, checkEntries, checkFlag, checkItems, MAX_INT16 } from './admin-arguments';
import type { Call } from './call';
import { runErrand, unlessRepeated, type Reply } from './errand';
import { untilSpread } from './every-broker';
import { successesOf, valuesOf } from './outcomes';
import { metadataAt, toController, topicsByName, type TopicMetadata } from './routes';
import { checkTopics, existingTopics } from './topic-descriptions';

// Each change first notes what exists. When a reply is lost and the repeat is refused, that tells
// "the first try worked" from "it was like that already".

const BROKERS_CHOICE = -1;
const FIRST_DELETE_BY_ID = 6;

interface SizedTopic {
  readonly topic: string;
  readonly partitionCount: number;
}

interface CheckedTopic extends SizedTopic {
  readonly replicationFactor: number;
  readonly replicaAssignment: number[][];
  readonly configs: { name: string; value: string }[];
}

const topicOf = ({ topic }: { topic: string }): string => topic;

export async function createTopics(
  call: Call,
  given: readonly NewTopic[],
  validateOnlyGiven: boolean | undefined,
): Promise<CreatedTopic[]> {
  const topics = checkItems(call.name, 'topics', given, (each) => checkNewTopic(call.name, each), topicOf);
  const validateOnly = checkFlag(call.name, 'validateOnly', validateOnlyGiven);
  const before = await existingTopics(call, topics.map(topicOf));
  const outcomes = await runErrand(call, topics, {
    doing: 'create topic',
    nameOf: topicOf,
    route: toController,
    async ask(link, asked, isInDoubt) {
      const replies = await askToCreate(call, link, asked, validateOnly);
      const isRepeat = ({ name, errorCode }: Reply<unknown>): boolean =>
        errorCode === ErrorCode.TOPIC_ALREADY_EXISTS && !validateOnly && isInDoubt(name) && !before.has(name);
      const repeated = new Set(replies.filter(isRepeat).map(({ name }) => name));
      if (repeated.size === 0) return replies;
      const now = topicsByName(await metadataAt(link, repeated));
      const recognised = asked.filter(({ topic }) => repeated.has(topic));
      return [...replies, ...recognised.flatMap((wanted) => recognise(wanted, now.get(wanted.topic)))];
    },
  });
  if (!validateOnly) await untilServed(call, successesOf(outcomes));
  return valuesOf(outcomes);
}

async function askToCreate(
  call: Call,
  link: BrokerLink,
  asked: readonly CheckedTopic[],
  validateOnly: boolean,
): Promise<Reply<CreatedTopic>[]> {
  const timeoutMs = call.brokerWaitMs;
  const topics = asked.map(({ topic, partitionCount, replicationFactor, replicaAssignment, configs }) => ({
    name: topic,
    numPartitions: partitionCount,
    replicationFactor,
    assignments: replicaAssignment.map((brokerIds, partitionIndex) => ({ partitionIndex, brokerIds })),
    configs,
  }));
  const reply = await link.request(createTopicsApi, { topics, timeoutMs, validateOnly }, call.patience);
  return reply.topics.map(({ name, errorCode, errorMessage, topicId, numPartitions, replicationFactor }) => ({
    name,
    errorCode,
    errorMessage,
    value: { topic: name, topicId: validateOnly ? null : topicId, partitionCount: numPartitions, replicationFactor },
  }));
}

/** Nothing, if the topic has another shape than the one asked for: then someone else created it. */
function recognise(wanted: CheckedTopic, found: TopicMetadata | undefined): Reply<CreatedTopic>[] {
  const { topic, replicaAssignment } = wanted;
  const replicationFactor = found?.partitions[0]?.replicaNodes.length;
  if (found === undefined || replicationFactor === undefined) {
    return [{ name: topic, errorCode: ErrorCode.LEADER_NOT_AVAILABLE }];
  }
  const partitionCount = found.partitions.length;
  const isOurs =
    [BROKERS_CHOICE, partitionCount].includes(replicaAssignment.length || wanted.partitionCount) &&
    [BROKERS_CHOICE, replicationFactor].includes(replicaAssignment[0]?.length ?? wanted.replicationFactor);
  const value = { topic, topicId: found.topicId, partitionCount, replicationFactor };
  return isOurs ? [{ name: topic, errorCode: ErrorCode.NONE, value }] : [];
}

export async function createPartitions(
  call: Call,
  given: readonly NewPartitions[],
  validateOnlyGiven: boolean | undefined,
): Promise<SizedTopic[]> {
  const growths = checkItems(call.name, 'topics', given, (each) => checkGrowth(call.name, each), topicOf);
  const validateOnly = checkFlag(call.name, 'validateOnly', validateOnlyGiven);
  const before = await existingTopics(call, growths.map(topicOf));
  const outcomes = await runErrand(call, growths, {
    doing: 'add partitions to',
    nameOf: topicOf,
    route: toController,
    async ask(link, asked, isInDoubt) {
      const timeoutMs = call.brokerWaitMs;
      const topics = asked.map(({ topic, partitionCount, replicaAssignment }) => ({
        name: topic,
        count: partitionCount,
        assignments: replicaAssignment?.map((brokerIds) => ({ brokerIds })) ?? null,
      }));
      const reply = await link.request(createPartitionsApi, { topics, timeoutMs, validateOnly }, call.patience);
      const counts = new Map(topics.map(({ name, count }) => [name, count]));
      return reply.results.map(({ name, errorCode, errorMessage }) => {
        const partitionCount = counts.get(name) ?? 0;
        const wasSmaller = (before.get(name)?.partitions.length ?? 0) < partitionCount;
        const mayHaveGrown = isInDoubt(name) && wasSmaller && !validateOnly;
        const code = unlessRepeated(errorCode, ErrorCode.INVALID_PARTITIONS, mayHaveGrown);
        return { name, errorCode: code, errorMessage, value: { topic: name, partitionCount } };
      });
    },
  });
  if (!validateOnly) await untilServed(call, successesOf(outcomes));
  return valuesOf(outcomes);
}

/** By id where that is known, so that a repeat can't delete a new topic of the same name. */
export async function deleteTopics(call: Call, given: readonly string[]): Promise<{ topic: string }[]> {
  const topics = checkTopics(call.name, given);
  const before = await existingTopics(call, topics.map(topicOf));
  const idOf = (topic: string): string => before.get(topic)?.topicId ?? ZERO_UUID;
  const namesById = new Map(Array.from(before, ([topic, { topicId }]) => [topicId, topic]));
  const outcomes = await runErrand(call, topics, {
    doing: 'delete topic',
    nameOf: topicOf,
    route: toController,
    async ask(link, asked, isInDoubt) {
      const timeoutMs = call.brokerWaitMs;
      const topicNames = asked.map(topicOf);
      const byId = topicNames.map((name) => ({ name: idOf(name) === ZERO_UUID ? name : null, topicId: idOf(name) }));
      const reply = await link.request(
        deleteTopicsApi,
        (version) => (version >= FIRST_DELETE_BY_ID ? { topics: byId, timeoutMs } : { topicNames, timeoutMs }),
        call.patience,
      );
      return reply.responses.map(({ name: told, topicId, errorCode, errorMessage }) => {
        const name = told ?? namesById.get(topicId) ?? '';
        const unknown = ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
        const byName = errorCode === ErrorCode.UNKNOWN_TOPIC_ID ? unknown : errorCode;
        const code = unlessRepeated(byName, unknown, isInDoubt(name) && before.has(name));
        return { name, errorCode: code, errorMessage, value: { topic: name } };
      });
    },
  });
  const deleted = successesOf(outcomes).map(topicOf);
  if (deleted.length > 0) {
    await untilSpread(call, async (link) => {
      const shown = topicsByName(await metadataAt(link, deleted));
      return [...shown].every(
        ([name, { errorCode, topicId }]) => errorCode !== ErrorCode.NONE || topicId !== idOf(name),
      );
    });
  }
  return valuesOf(outcomes);
}

/** A broker may show a partition in its metadata before it has opened the log. */
async function untilServed(call: Call, topics: readonly SizedTopic[]): Promise<void> {
  if (topics.length === 0) return;
  await untilSpread(call, async (link, brokerId) => {
    const shown = topicsByName(await metadataAt(link, topics.map(topicOf)));
    const partitionsOf = (topic: string): TopicMetadata['partitions'] => shown.get(topic)?.partitions ?? [];
    // The right to create a topic doesn't include the right to see it.
    const visible = topics.filter(({ topic }) => shown.get(topic)?.errorCode !== ErrorCode.TOPIC_AUTHORIZATION_FAILED);
    if (visible.some(({ topic, partitionCount }) => partitionsOf(topic).length < partitionCount)) return false;
    const led = topics.flatMap(({ topic }) =>
      partitionsOf(topic)
        .filter(({ leaderId }) => leaderId === brokerId)
        .map(({ partitionIndex }) => ({ topic, partition: partitionIndex, timestamp: LATEST })),
    );
    const answers = led.length === 0 ? [] : await listOffsetsAt(call.cluster, link, led, 'read_uncommitted');
    return answers.every(({ errorCode }) => errorCode === ErrorCode.NONE);
  });
}

export function checkNewTopic(caller: string, given: NewTopic): CheckedTopic {
  checkNames(caller, given, ['topic', 'partitionCount', 'replicationFactor', 'replicaAssignment', 'configs']);
  const { partitionCount, replicationFactor, replicaAssignment, configs = {} } = given;
  if (replicaAssignment !== undefined && (partitionCount ?? replicationFactor) !== undefined) {
    throw invalidArgument(caller, 'replicaAssignment implies partitionCount and replicationFactor. Leave those out.');
  }
  const checkCount = (name: string, count: number | undefined, max: number): number =>
    count === undefined ? BROKERS_CHOICE : checkWhole(caller, name, count, 1, max);
  return {
    topic: checkTopic(caller, given.topic),
    partitionCount: checkCount('partitionCount', partitionCount, MAX_INT32),
    replicationFactor: checkCount('replicationFactor', replicationFactor, MAX_INT16),
    replicaAssignment: checkAssignment(caller, replicaAssignment) ?? [],
    configs: checkEntries(caller, 'configs', configs).map(([name, value]) => ({
      name,
      value: checkConfigValue(caller, name, value),
    })),
  };
}

function checkGrowth(caller: string, given: NewPartitions): NewPartitions {
  checkNames(caller, given, ['topic', 'partitionCount', 'replicaAssignment']);
  return {
    topic: checkTopic(caller, given.topic),
    partitionCount: checkWhole(caller, 'partitionCount', given.partitionCount, 1, MAX_INT32),
    replicaAssignment: checkAssignment(caller, given.replicaAssignment),
  };
}

function checkAssignment(caller: string, given: NewTopic['replicaAssignment']): number[][] | undefined {
  if (given === undefined) return undefined;
  if (checkArray(caller, 'replicaAssignment', given).length === 0) {
    throw invalidArgument(caller, "replicaAssignment can't be empty.");
  }
  return Array.from(given, (ids, index) => checkBrokerIds(caller, `replicaAssignment[${index}]`, ids));
}
