import { onTestFinished } from 'vitest';
import { Broker } from '../../src/broker/broker';
import type { Settings } from '../../src/entry/broker-options';
import { nodeHost } from '../../src/platform/node-host';
import { silentLogger } from '../../src/ports/logger';
import { createTopicsApi } from '../../src/protocol/apis/create-topics';
import { fetchApi } from '../../src/protocol/apis/fetch';
import { produceApi } from '../../src/protocol/apis/produce';
import { makeBatch, type BatchOptions, type TestRecord } from './batches';
import { brokerSettings } from './broker-settings';
import { FakeClock } from './fake-clock';
import { FakeDisk } from './fake-disk';
import { seededRandom } from './seeded-random';
import { WireClient } from './wire-client';

/** A whole broker with the topic `orders`, on a real socket but a fake clock and disk, so that days pass at once. */
export async function startBrokerOnFakes(settings: Settings = {}) {
  const clock = new FakeClock();
  const disk = new FakeDisk(clock);
  const host = { ...nodeHost({ logger: silentLogger, dataPath: 'portable' }), clock, disk, random: seededRandom(1) };
  const base = { listeners: 'PLAINTEXT://127.0.0.1:0', 'log.dirs': '/data', 'connections.max.idle.ms': -1 };
  const broker = await Broker.start(brokerSettings({ ...base, ...settings }), host);
  onTestFinished(() => broker.close());
  const client = await WireClient.connect(broker.listeners[0]!.port);
  await client.send(createTopicsApi, 7, { topics: [{ name: 'orders', numPartitions: 1, replicationFactor: 1 }] });

  return {
    clock,
    disk,
    client,
    /** One batch, stamped with the broker's time unless the options say otherwise. */
    async produce(records: TestRecord[], options: BatchOptions = {}) {
      const partitionData = [{ index: 0, records: makeBatch(records, { timestamp: clock.nowMs(), ...options }) }];
      const request = { acks: -1, timeoutMs: 30_000, topicData: [{ name: 'orders', partitionData }] };
      return (await client.send(produceApi, 9, request)).responses[0]!.partitionResponses[0]!;
    },
    async fetch(fetchOffset = 0) {
      const partitions = [{ partition: 0, fetchOffset, partitionMaxBytes: 2 ** 24 }];
      return (await client.send(fetchApi, 12, { topics: [{ topic: 'orders', partitions }] })).responses[0]!
        .partitions[0]!;
    },
  };
}

export type BrokerOnFakes = Awaited<ReturnType<typeof startBrokerOnFakes>>;
