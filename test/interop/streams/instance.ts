import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { listTransactionsApi } from '../../../src/protocol/apis/list-transactions';
import type { BrokerCluster } from '../peers/broker-cluster';
import { shopClassPath } from '../peers/client-programs';
import { QUICK_JVM_FLAGS } from '../peers/kafka';
import { askOnce } from '../peers/one-request';
import { Program } from '../peers/program';

export const APPLICATION_ID = 'shop';

const SETTINGS = {
  // Every update is sent on.
  'statestore.cache.max.bytes': 0,
  'commit.interval.ms': 300,
  // A failure is noticed in seconds.
  'consumer.session.timeout.ms': 6000,
  'consumer.heartbeat.interval.ms': 500,
  'retry.backoff.max.ms': 200,
  // The cleaner works on the changelogs while they are written and restored.
  'topic.internal.segment.bytes': 4096,
  'topic.min.cleanable.dirty.ratio': 0.01,
  'producer.batch.size': 2048,
  'repartition.purge.interval.ms': 1000,
};

/** One process of the Kafka Streams application. It keeps its folder over restarts. */
export class Instance {
  /** All that it has printed, over all its starts. */
  log = '';
  #program: Program | undefined;

  constructor(
    private readonly cluster: BrokerCluster,
    private readonly folder: string,
  ) {}

  get restoredCount(): number {
    return [...this.log.matchAll(/^Restored (\d+) records/gm)].reduce((sum, [, count]) => sum + Number(count), 0);
  }

  /** Of the last start. */
  get state(): string | undefined {
    return [...this.log.matchAll(/^State (\w+)$/gm)].at(-1)?.[1];
  }

  async start(): Promise<void> {
    const settings = {
      ...SETTINGS,
      'bootstrap.servers': this.cluster.bootstrapServers,
      'state.dir': this.#stateFolder,
    };
    const settingsFile = join(this.folder, 'shop.properties');
    await writeFile(
      settingsFile,
      Object.entries(settings).map(([name, value]) => `${name}=${value}\n`),
    );
    const flags = [
      ...QUICK_JVM_FLAGS,
      '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
      '-Dorg.slf4j.simpleLogger.showDateTime=true',
      '-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS',
      // RocksDB unpacks its library there, and a killed process leaves it behind.
      `-Djava.io.tmpdir=${this.folder}`,
    ];
    this.log += 'State STARTING\n';
    this.#program = new Program('java', [...flags, '-cp', await shopClassPath(), 'Shop', settingsFile]);
    const { stdout, stderr } = this.#program.child;
    for (const stream of [stdout, stderr]) stream.on('data', (chunk: Buffer) => (this.log += chunk.toString()));
  }

  /** SIGSTOP, at a moment when its coordinator says that it has a transaction open. */
  async pauseInTransaction(): Promise<void> {
    const identity = await readFile(join(this.#stateFolder, APPLICATION_ID, 'kafka-streams-process-metadata'), 'utf8');
    const { processId } = JSON.parse(identity) as { processId: string };
    const isInTransaction = async () => {
      const request = { stateFilters: ['Ongoing'], producerIdFilters: [] };
      const replies = await Promise.all(
        this.cluster.serving.map((each) => askOnce(each, listTransactionsApi, 0, request)),
      );
      return replies.some((reply) => reply.transactionStates.some((each) => each.transactionalId.includes(processId)));
    };
    await this.cluster.until('the instance is paused in a transaction', async () => {
      this.resume();
      if (!(await isInTransaction())) return false;
      this.#program?.child.kill('SIGSTOP');
      return isInTransaction();
    });
  }

  resume(): void {
    this.#program?.child.kill('SIGCONT');
  }

  async kill(): Promise<void> {
    await this.#program?.end('SIGKILL');
  }

  /** It then starts under a new transactional id, so nobody fences what it had open. */
  wipe(): Promise<void> {
    return rm(this.#stateFolder, { recursive: true });
  }

  get #stateFolder(): string {
    return join(this.folder, 'state');
  }
}
