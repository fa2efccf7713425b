import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, serdes, type ProducerRecord } from '../../src/entry/client';
import { atExit } from '../../test/interop/peers/at-exit';
import { BrokerCluster } from '../../test/interop/peers/broker-cluster';
import { startLoneBroker } from '../contenders';
import type { Options } from '../options';
import type { Input } from './inputs';
import type { Job } from './job';

const RECORDS_PER_SEND = 10_000;

export type Settings = Pick<Job, 'guarantee' | 'cacheBytes' | 'commitIntervalMs'>;

/** One Millrace broker, with the inputs and the outputs of the applications that take turns on it. */
export class Arena {
  readonly #client: Client;
  readonly #folder = mkdtempSync(join(tmpdir(), 'millrace-bench-'));
  readonly #topics = new Map<Input, string>();
  #jobCount = 0;

  private constructor(
    private readonly cluster: BrokerCluster,
    private readonly partitions: number,
  ) {
    this.#client = new Client({ bootstrapServers: [cluster.bootstrapServers] });
    atExit(() => rmSync(this.#folder, { recursive: true, force: true }));
  }

  static async start({ portable, partitions }: Options): Promise<Arena> {
    const broker = await startLoneBroker('Millrace', { portable }, { 'group.initial.rebalance.delay.ms': 0 });
    return new Arena(new BrokerCluster([broker]), partitions);
  }

  async newJob(input: Input, settings: Settings): Promise<Job> {
    const applicationId = `job${++this.#jobCount}`;
    const output = `${applicationId}-output`;
    await this.cluster.createTopic(output, { partitions: this.partitions });
    return {
      ...settings,
      topology: input.topology,
      records: input.count,
      broker: this.cluster.bootstrapServers,
      applicationId,
      stateDir: join(this.#folder, applicationId),
      input: this.#topics.get(input) ?? (await this.#store(input)),
      output,
    };
  }

  /** Throws unless the last committed output for each key is the expected one. */
  async check({ output: topic }: Job, { expected }: Input): Promise<void> {
    const partitions = Array.from({ length: this.partitions }, (_, partition) => ({ topic, partition }));
    const ends = await this.#client.admin().listOffsets(partitions, 'latest');
    const consumer = this.#client.consumer({
      partitions: partitions.map((each) => ({ ...each, from: 'earliest' as const })),
      isolationLevel: 'read_committed',
      fetchMaxWaitMs: 10,
      key: serdes.string,
      value: serdes.string,
    });
    const found = new Map<string | null, number>();
    await this.cluster.until(`${topic} is read`, async () => {
      for (let records; (records = await consumer.poll({ timeoutMs: 20 })).length > 0;) {
        for (const { key, value } of records) found.set(key, Number(value));
      }
      const positions = await Promise.all(ends.map((end) => consumer.position(end)));
      return ends.every(({ offset }, index) => positions[index] >= Number(offset));
    });
    await consumer.close();
    const wrong = [...expected].find(([key, value]) => found.get(key) !== value);
    if (wrong) throw new Error(`${topic} has ${found.get(wrong[0])} for ${wrong[0]}, and should have ${wrong[1]}.`);
    if (found.size !== expected.size) throw new Error(`${topic} has ${found.size} keys, not ${expected.size}.`);
  }

  /** So that its pages aren't written back during the next run. */
  async discard({ applicationId, stateDir }: Job): Promise<void> {
    const admin = this.#client.admin();
    const topics = (await admin.listTopics()).map(({ topic }) => topic);
    await admin.deleteTopics(topics.filter((topic) => topic.startsWith(`${applicationId}-`)));
    rmSync(stateDir, { recursive: true, force: true });
  }

  async close(): Promise<void> {
    await this.#client.close();
    await this.cluster.close();
  }

  async #store(input: Input): Promise<string> {
    const topic = `input${this.#topics.size}`;
    await this.cluster.createTopic(topic, { partitions: this.partitions });
    const producer = this.#client.producer();
    let batch: ProducerRecord[] = [];
    for (const { key, value, timestamp } of input.records) {
      if (batch.push({ topic, key, value, timestamp }) < RECORDS_PER_SEND) continue;
      await producer.sendBatch(batch);
      batch = [];
    }
    await producer.sendBatch(batch);
    await producer.close();
    this.#topics.set(input, topic);
    return topic;
  }
}
