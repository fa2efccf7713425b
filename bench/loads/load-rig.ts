import { setTimeout as delay } from 'node:timers/promises';
import { deleteTopicsApi } from '../../src/protocol/apis/delete-topics';
import { ErrorCode } from '../../src/protocol/error-codes';
import { type BrokerCluster, isInSync, type TopicPlan, viewFrom } from '../../test/interop/peers/broker-cluster';
import { askOnce } from '../../test/interop/peers/one-request';
import { run } from '../../test/interop/peers/program';
import { partitionFolder } from '../../test/interop/peers/stored-log';
import { processIdsOf } from '../contenders';
import type { Options } from '../options';
import { awaitDeletion } from '../topic-deletion';
import { type Job, type LoadResult, runLoad } from './load-client';
import type { TlsListeners } from './tls-listeners';
import { PRODUCING, WIDE_PARTITION_COUNT, type Workload } from './workloads';

/** In all replicas. A phase then stays below what Linux, with 24 GiB, starts to write to the disk. */
const MAX_RUN_BYTES = 1.6e9;
/** Of each replica. */
const STORED_BYTES = { consume: 0.4e9, 'catch-up': 1e9 };
const FILL_TIMEOUT_SECONDS = 300;
/** For so long Millrace takes what it wrote to be cached, which only a forced eviction makes untrue. */
const WARM_TAIL_MS = 30_000;
const WIDE_TOPIC = 'wide';

interface StoredTopic {
  readonly topic: string;
  readonly storedRecords: number;
  readonly filledAtMs: number;
}

type Phase = Pick<Job, 'seconds' | 'recordsPerSecond' | 'minLatencyCount'>;

/** One contender's cluster, with the topics that its rows need. */
export class LoadRig {
  readonly #stored = new Map<string, StoredTopic>();
  /** Each serves one phase of a run, the first one next. */
  readonly #freshTopics = new Map<Workload, string[]>();
  #topicCount = 0;

  constructor(
    readonly cluster: BrokerCluster,
    private readonly tls: TlsListeners,
    private readonly options: Pick<Options, 'partitions' | 'batchBytes'>,
  ) {}

  /** Makes the topics that last for all the runs. */
  async prepare(workloads: readonly Workload[]): Promise<void> {
    for (const action of ['catch-up', 'consume'] as const) {
      if (workloads.some(({ traffic }) => traffic.action === action)) await this.#fill(action);
    }
    if (workloads.some(({ isWide }) => isWide)) await this.#create(WIDE_TOPIC, { partitions: WIDE_PARTITION_COUNT });
    await this.#sync();
  }

  /** For one run of each. Followers can take a second to start on a new topic, and this way that is waited for once. */
  async createTopics(workloads: readonly Workload[]): Promise<void> {
    for (const workload of workloads.filter(({ isWide, traffic }) => !isWide && traffic.action !== 'consume')) {
      const topics = [`load${++this.#topicCount}`, `load${++this.#topicCount}`];
      for (const topic of topics) await this.#create(topic, { configs: workload.topicConfigs });
      this.#freshTopics.set(workload, topics);
    }
  }

  async run(workload: Workload, phase: Phase): Promise<LoadResult> {
    const tls = workload.usesTls && { broker: this.tls.address, trustedCertificate: this.tls.trustedCertificate };
    const topics = await this.#topicsOf(workload);
    try {
      return await runLoad({ ...this.#commonJob(), ...workload.traffic, ...tls, ...topics, ...phase });
    } catch (cause) {
      const crashes = this.cluster.brokers.flatMap((broker) => broker.crashes.map(({ message }) => message));
      throw new Error(`${workload.name} failed.\n${crashes.join('\n') || this.cluster.logs}`, { cause });
    }
  }

  /** Leaves nothing for the kernel or the brokers to do in the next phase. */
  async endPhase(workload: Workload): Promise<void> {
    // A cluster that had dropped a follower would have done less work.
    const { partitions } = await viewFrom(this.cluster.anyServing());
    if (!partitions.every(isInSync)) throw new Error(`An ISR shrank in ${workload.name}.`);
    const topic = this.#freshTopics.get(workload)?.shift();
    if (topic !== undefined) await this.#delete(topic);
    await this.#sync();
  }

  #commonJob() {
    return {
      broker: this.cluster.anyServing().bootstrapServer,
      brokerPids: processIdsOf(this.cluster),
      batchBytes: this.options.batchBytes,
      maxBytes: Math.floor(MAX_RUN_BYTES / this.cluster.brokers.length),
    };
  }

  async #topicsOf(workload: Workload): Promise<Pick<Job, 'topic' | 'storedRecords' | 'liveTopic' | 'evictedFolders'>> {
    const stored = this.#stored.get(workload.traffic.action);
    const fresh = this.#freshTopics.get(workload)?.[0];
    if (stored === undefined) return { topic: fresh ?? WIDE_TOPIC };
    const { topic, storedRecords, filledAtMs } = stored;
    if (workload.traffic.action === 'consume') return { topic, storedRecords };
    await delay(Math.max(0, filledAtMs + WARM_TAIL_MS - performance.now()));
    const evictedFolders = this.cluster.brokers.flatMap((broker) =>
      Array.from({ length: this.options.partitions }, (_, index) => partitionFolder(broker, topic, index)),
    );
    return { topic, storedRecords, evictedFolders, liveTopic: fresh };
  }

  async #fill(action: keyof typeof STORED_BYTES): Promise<void> {
    const topic = `to-${action}`;
    await this.#create(topic, {});
    const limits = { seconds: FILL_TIMEOUT_SECONDS, maxBytes: STORED_BYTES[action] };
    const { acknowledgedRecords } = await runLoad({ ...this.#commonJob(), ...PRODUCING, topic, ...limits });
    this.#stored.set(action, { topic, storedRecords: acknowledgedRecords, filledAtMs: performance.now() });
  }

  /** The generator waits for the leaders. */
  async #create(topic: string, plan: TopicPlan): Promise<void> {
    const errorCode = await this.cluster.askToCreate(topic, { partitions: this.options.partitions, ...plan });
    if (errorCode !== ErrorCode.NONE) throw new Error(`Creating ${topic} failed with error code ${errorCode}.`);
  }

  async #delete(topic: string): Promise<void> {
    const request = { topics: [{ name: topic }], timeoutMs: 30_000 };
    const [{ errorCode }] = (await askOnce(this.cluster.anyServing(), deleteTopicsApi, 6, request)).responses;
    if (errorCode !== ErrorCode.NONE) throw new Error(`Deleting ${topic} failed with error code ${errorCode}.`);
    for (const broker of this.cluster.brokers) await awaitDeletion(broker, topic);
  }

  async #sync(): Promise<void> {
    await run('sync', ['--file-system', this.cluster.anyServing().dataFolder]);
  }
}
