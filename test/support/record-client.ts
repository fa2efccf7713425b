import { onTestFinished } from 'vitest';
import { createTopicsApi } from '../../src/protocol/apis/create-topics';
import { deleteTopicsApi } from '../../src/protocol/apis/delete-topics';
import { fetchApi, type FetchRequestInput } from '../../src/protocol/apis/fetch';
import { listOffsetsApi } from '../../src/protocol/apis/list-offsets';
import { produceApi } from '../../src/protocol/apis/produce';
import { WireClient } from './wire-client';

interface Place {
  topic?: string;
  partition?: number;
  version?: number;
}

type WantedPartition = NonNullable<NonNullable<FetchRequestInput['topics']>[number]['partitions']>[number];

export const produceRequest = (batches: Buffer[], acks = -1, name = 'orders', firstPartition = 0) => ({
  acks,
  timeoutMs: 30_000,
  topicData: [{ name, partitionData: batches.map((records, at) => ({ index: firstPartition + at, records })) }],
});

export const wantedPartitions = (partitions: WantedPartition[], topic = 'orders') => [
  { topic, partitions: partitions.map((partition) => ({ partitionMaxBytes: 2 ** 24, ...partition })) },
];

/** Short forms of the requests that move records. Unless told otherwise they go to partition 0 of `orders`. */
export async function connectRecordClient(port: number) {
  const wire = await WireClient.connect(port);
  onTestFinished(() => wire.close());
  return {
    wire,
    async createTopic(name = 'orders', numPartitions = 1, settings: Record<string, string | number> = {}) {
      const configs = Object.entries(settings).map(([setting, value]) => ({ name: setting, value: String(value) }));
      const topics = [{ name, numPartitions, replicationFactor: 1, configs }];
      return (await wire.send(createTopicsApi, 7, { topics })).topics[0]!;
    },
    async deleteTopic(name = 'orders') {
      return (await wire.send(deleteTopicsApi, 5, { topicNames: [name] })).responses[0]!;
    },
    async produce(batch: Buffer, { topic, partition, version = 12, acks }: Place & { acks?: number } = {}) {
      const { responses } = await wire.send(produceApi, version, produceRequest([batch], acks, topic, partition));
      return responses[0]!.partitionResponses[0]!;
    },
    async fetch(fetchOffset = 0, options: Place & WantedPartition & FetchRequestInput = {}) {
      const topics = wantedPartitions([{ ...options, fetchOffset }], options.topic);
      return (await wire.send(fetchApi, options.version ?? 12, { ...options, topics })).responses[0]!.partitions[0]!;
    },
    async listOffset(timestamp: number, { topic = 'orders', partition = 0, version = 11 }: Place = {}) {
      const topics = [{ name: topic, partitions: [{ partitionIndex: partition, timestamp }] }];
      return (await wire.send(listOffsetsApi, version, { replicaId: -1, topics })).topics[0]!.partitions[0]!;
    },
  };
}

export type RecordClient = Awaited<ReturnType<typeof connectRecordClient>>;
