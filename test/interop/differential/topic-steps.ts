import { createTopicsApi } from '../../../src/protocol/apis/create-topics';
import { deleteRecordsApi } from '../../../src/protocol/apis/delete-records';
import { describeConfigsApi } from '../../../src/protocol/apis/describe-configs';
import { fetchApi, type FetchRequestInput } from '../../../src/protocol/apis/fetch';
import { incrementalAlterConfigsApi } from '../../../src/protocol/apis/incremental-alter-configs';
import { listOffsetsApi } from '../../../src/protocol/apis/list-offsets';
import { produceApi } from '../../../src/protocol/apis/produce';
import { ErrorCode, errorNameOf } from '../../../src/protocol/error-codes';
import { upTo } from '../../support/up-to';
import type { Session } from './session';

/** Requests carry both, and each version sends the one that it has room for. */
export interface Topic {
  readonly name: string;
  readonly topicId: string;
}

export const MISSING_TOPIC: Topic = { name: 'missing', topicId: 'bm8gc3VjaCB0b3BpYyBpZA' };
export const TIMEOUT_MS = 30_000;
export const TOPIC_RESOURCE = 2;
export const BROKER_RESOURCE = 4;

/** The topic whose setting `settle` changes. */
export const MARKER_TOPIC = 'marker';

export const configList = (configs: Record<string, string | null>) =>
  Object.entries(configs).map(([name, value]) => ({ name, value }));

export function succeeded<Result extends { errorCode: number }>(result: Result): Result {
  if (result.errorCode === ErrorCode.NONE) return result;
  throw new Error(`A step that prepares the ground failed with ${errorNameOf(result.errorCode)}`);
}

export async function createTopic(
  s: Session,
  shortName: string,
  numPartitions = 1,
  configs: Record<string, string> = {},
): Promise<Topic> {
  const name = s.name(shortName);
  const topics = [{ name, numPartitions, replicationFactor: 1, configs: configList(configs) }];
  const reply = await s.send(createTopicsApi, { topics }, { version: createTopicsApi.maxVersion });
  const { topicId } = succeeded(reply.topics[0]);
  s.normaliser.alias(`id of ${name}`, topicId);
  const partitions = upTo(numPartitions).map((partitionIndex) => ({ partitionIndex, timestamp: -1 }));
  await s.until(listOffsetsApi, { replicaId: -1, topics: [{ name, partitions }] }, (offsets) =>
    offsets.topics[0].partitions.every(({ errorCode }) => errorCode === ErrorCode.NONE),
  );
  return { name, topicId };
}

/**
 * Kafka's controller answers before its broker has applied a change. The broker applies changes in order,
 * and shows each before it acts on it. So once it shows two later ones in turn, it has acted on all before them.
 */
export async function settle(s: Session) {
  const marker = { resourceType: TOPIC_RESOURCE, resourceName: MARKER_TOPIC };
  for (const value of ['1', '2']) {
    const resources = [{ ...marker, configs: [{ name: 'delete.retention.ms', value }] }];
    succeeded((await s.send(incrementalAlterConfigsApi, { resources })).responses[0]);
    await s.until(
      describeConfigsApi,
      { resources: [{ ...marker, configurationKeys: ['delete.retention.ms'] }] },
      (reply) => reply.results[0].configs[0]?.value === value,
    );
  }
}

export function produceTo(topic: Topic, records: Buffer | null, index = 0, acks = -1) {
  return { acks, timeoutMs: TIMEOUT_MS, topicData: [{ ...topic, partitionData: [{ index, records }] }] };
}

export async function append(s: Session, topic: Topic, batches: readonly Buffer[], partition = 0) {
  for (const batch of batches) {
    const reply = await s.send(produceApi, produceTo(topic, batch, partition), { version: produceApi.maxVersion });
    succeeded(reply.responses[0].partitionResponses[0]);
  }
}

export function deleteBefore(topic: Topic, offset: number, partitionIndex = 0) {
  return { timeoutMs: TIMEOUT_MS, topics: [{ name: topic.name, partitions: [{ partitionIndex, offset }] }] };
}

export async function moveLogStart(s: Session, topic: Topic, offset: number) {
  succeeded((await s.send(deleteRecordsApi, deleteBefore(topic, offset))).topics[0].partitions[0]);
}

type FetchPartition = NonNullable<NonNullable<FetchRequestInput['topics']>[number]['partitions']>[number];

export function fetchTopic({ name, topicId }: Topic, ...partitions: FetchPartition[]) {
  return { topic: name, topicId, partitions: partitions.map((each) => ({ partitionMaxBytes: 1 << 20, ...each })) };
}

export function checkContents(s: Session, step: string, topic: Topic, partition = 0) {
  return s.check(step, fetchApi, { topics: [fetchTopic(topic, { partition })] });
}
