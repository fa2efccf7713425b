import { randomUUID } from 'node:crypto';
import { test as plainTest } from 'vitest';
import { Client, type ClientOptions } from '../../../src/entry/client';
import { createTopicsApi } from '../../../src/protocol/apis/create-topics';
import { recordingLogger } from '../../support/recording-logger';
import { WireClient } from '../../support/wire-client';
import { KafkaProxy } from '../support/kafka-proxy';

/** What the suite runs against: Millrace or Apache Kafka, with `SUITE_SETTINGS`. All its tests share one. */
export interface Target {
  readonly bootstrapServers: string[];
}

/** They make sessions and rebalances short, on both brokers. */
export const SUITE_SETTINGS = {
  'group.min.session.timeout.ms': 500,
  'group.consumer.min.session.timeout.ms': 1000,
  'group.consumer.session.timeout.ms': 6000,
  'group.consumer.min.heartbeat.interval.ms': 100,
  'group.consumer.heartbeat.interval.ms': 200,
  'transaction.abort.timed.out.transaction.cleanup.interval.ms': 200,
  'offsets.topic.num.partitions': 3,
  'transaction.state.log.num.partitions': 3,
};

export const uniqueName = (prefix: string) => `${prefix}-${randomUUID().slice(0, 8)}`;

/** One test's share of the target. Its clients are closed when the test ends. */
export class Stage {
  readonly logger = recordingLogger();
  readonly client: Client;
  readonly #clients: Client[] = [];
  readonly #proxies: KafkaProxy[] = [];

  constructor(readonly bootstrapServers: string[]) {
    this.client = this.newClient();
  }

  newClient(options: ClientOptions = {}): Client {
    const client = new Client({
      bootstrapServers: this.bootstrapServers,
      logger: this.logger,
      retryBackoffMs: 20,
      ...options,
    });
    this.#clients.push(client);
    return client;
  }

  /** A client whose requests the test can watch, hold up and answer. */
  async proxied(options: ClientOptions = {}): Promise<{ proxy: KafkaProxy; client: Client }> {
    const proxy = await KafkaProxy.before(this.bootstrapServers);
    this.#proxies.push(proxy);
    return { proxy, client: this.newClient({ bootstrapServers: proxy.bootstrapServers, ...options }) };
  }

  /** A new topic, with a name of its own. */
  async topic(
    numPartitions = 1,
    settings: Record<string, string | number> = {},
    name = uniqueName('topic'),
  ): Promise<string> {
    const wire = await WireClient.connect(Number(this.bootstrapServers[0].split(':')[1]));
    const configs = Object.entries(settings).map(([name, value]) => ({ name, value: String(value) }));
    const topics = [{ name, numPartitions, replicationFactor: this.bootstrapServers.length, configs }];
    const [created] = (await wire.send(createTopicsApi, 7, { topics, timeoutMs: 30_000 })).topics;
    await wire.close();
    if (created.errorCode !== 0) throw new Error(`Couldn't create ${name}: ${created.errorMessage}`);
    return name;
  }

  async close(): Promise<void> {
    await Promise.all(this.#clients.map((client) => client.close({ timeoutMs: 1000 })));
    await Promise.all(this.#proxies.map((proxy) => proxy.close()));
  }
}

/** A `test` whose tests get a `stage`. They may run concurrently, so use the `expect` that they get too. */
export function stagedTest(target: () => Target) {
  return plainTest.extend<{ stage: Stage }>({
    // eslint-disable-next-line no-empty-pattern -- Vitest reads a fixture's needs from this pattern.
    stage: async ({}, use) => {
      const stage = new Stage(target().bootstrapServers);
      await use(stage);
      await stage.close();
    },
  });
}

export type StagedTest = ReturnType<typeof stagedTest>;

export async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}
