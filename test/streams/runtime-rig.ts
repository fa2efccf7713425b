import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { Client, serdes } from '../../src/entry/client';
import { Streams, StreamsBuilder, type StreamsOptions } from '../../src/entry/streams';
import { startCluster, type TestCluster } from '../../src/testing/start-cluster';
import { recordingLogger } from '../support/recording-logger';
import { temporaryFolder } from '../support/temporary-folder';

export const TEXT = { key: serdes.string, value: serdes.string };

export let cluster: TestCluster;

/** For a test file whose tests share one broker. */
export function useCluster() {
  beforeAll(async () => {
    const settings = {
      'offsets.topic.num.partitions': 1,
      'transaction.state.log.num.partitions': 1,
      'group.min.session.timeout.ms': 100,
    };
    cluster = await startCluster({ settings, waitTimeoutMs: 30_000 });
  });
  afterAll(() => cluster?.close());
}

export type Build = (builder: StreamsBuilder, topics: { input: string; other: string; output: string }) => void;

/** Counts the records of each key. */
export const counting: Build = (builder, { input, output }) =>
  builder.stream(input, TEXT).groupByKey().count({ name: 'counts' }).toStream().to(output, { value: serdes.json() });

/** An application of its own, with two inputs and an output. */
export async function newApplication(build: Build, common: Partial<StreamsOptions> = {}, partitionCounts = [2, 2]) {
  const applicationId = `app${randomBytes(4).toString('hex')}`;
  const topics = { input: `${applicationId}.in`, other: `${applicationId}.other`, output: `${applicationId}.out` };
  const client = new Client({ bootstrapServers: cluster.bootstrapServers });
  const admin = client.admin();
  await admin.createTopics(
    Object.values(topics).map((topic, index) => ({ topic, partitionCount: partitionCounts[index] ?? 1 })),
  );
  const instances: Streams[] = [];
  const folders = [temporaryFolder(), temporaryFolder(), temporaryFolder()];
  onTestFinished(async () => {
    await Promise.all(instances.map((instance) => instance.close({ timeoutMs: 2000 })));
    await client.close();
  });
  const logger = recordingLogger();
  const make = (options: Partial<StreamsOptions> = {}) => {
    const builder = new StreamsBuilder();
    build(builder, topics);
    const instance = new Streams(builder.build(), {
      applicationId,
      bootstrapServers: cluster.bootstrapServers,
      stateDir: folders[0],
      commitIntervalMs: 20,
      logger,
      ...common,
      ...options,
      consumer: { heartbeatIntervalMs: 50, ...common.consumer, ...options.consumer },
    });
    instances.push(instance);
    return instance;
  };
  return {
    ...topics,
    applicationId,
    client,
    admin,
    folders,
    logger,
    make,
    async start(options?: Partial<StreamsOptions>) {
      const instance = make(options);
      await instance.start();
      return instance;
    },
    /** One record for each character, which is its key. */
    send: (keys: string) => cluster.send([...keys].map((key) => ({ topic: topics.input, key, value: key }))),
    /** The last value of each key in the output. */
    latest: async () => Object.fromEntries((await cluster.read(topics.output)).map(({ key, value }) => [key, value])),
    values: async () => (await cluster.read(topics.output)).map(({ value }) => value),
    drained: () => cluster.waitForZeroLag(applicationId),
  };
}
