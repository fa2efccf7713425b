import { rmSync } from 'node:fs';
import { expect, onTestFinished } from 'vitest';
import type { Settings } from '../../src/entry/broker-options';
import { settingsOption } from '../../src/entry/check-options';
import { launchBroker } from '../../src/entry/launch-broker';
import { EmbeddedStore } from '../../src/metadata/embedded/embedded-store';
import { createTopicsApi } from '../../src/protocol/apis/create-topics';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { ErrorCode } from '../../src/protocol/error-codes';
import { connectRecordClient } from './record-client';
import { recordingLogger } from './recording-logger';
import { temporaryFolder } from './temporary-folder';
import { WireClient } from './wire-client';

/** For `expect.poll`: long enough for a loaded machine. */
export const PATIENTLY = { timeout: 20_000, interval: 10 };

type SharedStore = NonNullable<Parameters<typeof launchBroker>[2]>;

/** A real broker in this process. It keeps its folder and its port through restarts. */
export class ClusterBroker {
  readonly folder = temporaryFolder();
  readonly logger = recordingLogger();
  port = 0;
  private running: Awaited<ReturnType<typeof launchBroker>> | undefined;

  constructor(
    readonly id: number,
    private settings: Settings,
    private readonly shared: SharedStore,
  ) {
    onTestFinished(() => this.stop({ handOver: false }));
  }

  get isRunning(): boolean {
    return this.running !== undefined;
  }

  async start(changedSettings: Settings = {}): Promise<void> {
    this.settings = { ...this.settings, ...changedSettings };
    const own = { 'broker.id': this.id, listeners: `PLAINTEXT://127.0.0.1:${this.port}`, 'log.dirs': this.folder };
    this.running = await launchBroker(settingsOption('test', { ...own, ...this.settings }), this.logger, this.shared);
    this.port = this.running.listeners[0]!.port;
  }

  /** Its logs are synced either way. Without a hand-over, the others learn of it only when its session ends. */
  async stop({ handOver = true } = {}): Promise<void> {
    const { running } = this;
    this.running = undefined;
    await running?.stop({ handOver });
  }

  async restart(changedSettings: Settings = {}): Promise<void> {
    await this.stop();
    await this.start(changedSettings);
  }

  /** While it is stopped. */
  wipe(): void {
    rmSync(this.folder, { recursive: true });
  }

  /** A new connection, which ends with the test. Its `wire` sends any request. */
  connect() {
    return connectRecordClient(this.port);
  }

  /** The cluster as this broker tells it to clients. */
  async metadata() {
    const client = await WireClient.connect(this.port);
    return client.send(metadataApi, 12, { topics: null }).finally(() => client.close());
  }
}

export interface ReplicatedClusterOptions {
  readonly brokers?: number;
  readonly settings?: Settings;
  readonly settingsOf?: (brokerId: number) => Settings;
}

/** `isr` is sorted, and `leader` is −1 for none. */
interface PartitionView {
  readonly leader: number;
  readonly leaderEpoch: number;
  readonly replicas: number[];
  readonly isr: number[];
  readonly offline: number[];
}

/** Brokers 1 to n on one store in memory, with broker 1 as the first controller. All of it ends with the test. */
export async function startReplicatedCluster({
  brokers: count = 3,
  settings,
  settingsOf,
}: ReplicatedClusterOptions = {}) {
  const store = new EmbeddedStore();
  onTestFinished(() => store.close());
  const brokers = Array.from({ length: count }, (_, index) => {
    const own = { 'offsets.topic.num.partitions': 3, ...settings, ...settingsOf?.(index + 1) };
    return new ClusterBroker(index + 1, own, { store, brokerCount: count });
  });
  const broker = (id: number) => brokers[id - 1]!;
  const running = () => brokers.filter(({ isRunning }) => isRunning);

  async function viewOf(viewer: ClusterBroker, topic: string, partition: number): Promise<PartitionView | undefined> {
    const { topics } = await viewer.metadata();
    const found = topics.find(({ name }) => name === topic)?.partitions[partition];
    if (found === undefined) return undefined;
    const { leaderId: leader, leaderEpoch, replicaNodes: replicas, isrNodes, offlineReplicas: offline } = found;
    return { leader, leaderEpoch, replicas, isr: isrNodes.toSorted((left, right) => left - right), offline };
  }

  /** Until every running broker shows the partition so. */
  async function untilPartition(wanted: Partial<PartitionView>, topic = 'orders', partition = 0) {
    for (const viewer of running())
      await expect.poll(() => viewOf(viewer, topic, partition), PATIENTLY).toMatchObject(wanted);
  }

  /** Until each running broker lists exactly the running brokers. */
  async function untilAcquainted() {
    const knownTo = async (viewer: ClusterBroker) =>
      new Set((await viewer.metadata()).brokers.map(({ nodeId }) => nodeId));
    const ids = new Set(running().map(({ id }) => id));
    for (const viewer of running()) await expect.poll(() => knownTo(viewer), PATIENTLY).toEqual(ids);
  }

  /** `assignment` has the replicas of each partition. Resolves once every running broker knows the topic. */
  async function createTopic(
    name = 'orders',
    assignment = [brokers.map(({ id }) => id)],
    configs: Record<string, string | number | boolean> = {},
  ) {
    const topic = {
      name,
      numPartitions: -1,
      replicationFactor: -1,
      assignments: assignment.map((brokerIds, partitionIndex) => ({ partitionIndex, brokerIds })),
      configs: Object.entries(configs).map(([setting, value]) => ({ name: setting, value: String(value) })),
    };
    const { wire } = await running()[0]!.connect();
    const [created] = (await wire.send(createTopicsApi, 7, { topics: [topic], timeoutMs: 30_000 })).topics;
    expect(created).toMatchObject({ errorCode: ErrorCode.NONE });
    await untilPartition({ replicas: assignment.at(-1)! }, name, assignment.length - 1);
    return created!.topicId;
  }

  await broker(1).start();
  await Promise.all(brokers.slice(1).map((each) => each.start()));
  await untilAcquainted();
  return {
    store,
    brokers,
    broker,
    createTopic,
    untilPartition,
    untilAcquainted,
    /** As the first running broker shows it now. */
    partition: (topic = 'orders', partition = 0) => viewOf(running()[0]!, topic, partition),
  };
}

export type ReplicatedCluster = Awaited<ReturnType<typeof startReplicatedCluster>>;
