import { onTestFinished } from 'vitest';
import { assembleReplicas } from '../../src/broker/replica-assembly';
import { LiveSettings } from '../../src/broker/settings/live-settings';
import type { Settings } from '../../src/entry/broker-options';
import type { BrokerImage, ClusterImage, PartitionImage, TopicImage } from '../../src/metadata/cluster-image';
import type { ReplicaReport } from '../../src/metadata/replica-control';
import { leaderByName } from '../../src/replication/local-replicas';
import type { Log } from '../../src/storage/log';
import { makeBatch } from '../support/batches';
import { brokerSettings } from '../support/broker-settings';
import { settle } from '../support/fake-clock';
import type { FakeDisk } from '../support/fake-disk';
import { openStore, ORDERS, quiet, readAll, until } from '../support/storage-rig';
import { ScriptedNetwork, type PartitionAnswer } from './scripted-network';

export const BROKER_EPOCH = 10;

const brokerImage = (id: number, changes: Partial<BrokerImage> = {}): BrokerImage => ({
  id,
  epoch: BROKER_EPOCH,
  endpoints: [
    { listenerName: 'PUBLIC', host: `public-${id}`, port: 443 },
    { listenerName: 'PLAINTEXT', host: `broker-${id}`, port: 9092 },
  ],
  rack: null,
  continuityId: 'same',
  isStopping: false,
  ...changes,
});

/** Unless changed, broker 2 leads in epoch 5, and all three are in sync. */
export const partitionImage = (changes: Partial<PartitionImage> = {}): PartitionImage => ({
  replicas: [1, 2, 3],
  isr: [1, 2, 3],
  eligible: [],
  lastEligible: [],
  offline: [],
  adding: [],
  removing: [],
  leader: 2,
  leaderEpoch: 5,
  partitionEpoch: changes.leaderEpoch ?? 5,
  ...changes,
});

/** A batch for each epoch in the list, with one record whose value is `offset@epoch`. */
export const batchesFrom = (offset: number, epochs: readonly number[]) =>
  Buffer.concat(
    epochs.map((leaderEpoch, index) =>
      makeBatch([`${offset + index}@${leaderEpoch}`], { baseOffset: offset + index, leaderEpoch }),
    ),
  );

export const valuesOf = async (log: Log) => (await readAll(log)).map(({ value }) => value);

interface ReplicaRigOptions {
  readonly settings?: Settings;
  readonly topicConfigs?: Record<string, string>;
  readonly disk?: FakeDisk;
}

/** The replicas of broker 1 on a fake disk and clock. The test writes the images, and answers for the leaders. */
export async function startReplicas(options: ReplicaRigOptions = {}) {
  const storage = await openStore({
    ...(options.disk && { disk: options.disk }),
    store: { onOffline: (log) => replicas.logWentOffline(log) },
  });
  const { store, disk, clock, logger } = storage;
  const network = new ScriptedNetwork();
  const configs: ReadonlyMap<string, string> = new Map(Object.entries(options.topicConfigs ?? {}));
  const image: ClusterImage = {
    clusterId: 'cluster',
    controllerId: 3,
    controllerEpoch: 1,
    brokers: new Map([1, 2, 3].map((id) => [id, brokerImage(id)])),
    topics: new Map(),
    topicsById: new Map(),
    deletions: new Map(),
    brokerConfigs: new Map(),
    groupConfigs: new Map(),
  };
  const cluster = { image, brokerEpoch: BROKER_EPOCH };
  const reports: (readonly ReplicaReport[])[] = [];
  const confirmed: string[] = [];
  const controller = {
    alterIsrs: () => new Promise<never>(() => undefined),
    reportReplicas: (_broker: unknown, batch: readonly ReplicaReport[]) => Promise.resolve(void reports.push(batch)),
    confirmDeletion: (_brokerId: number, topicId: string) => Promise.resolve(void confirmed.push(topicId)),
  };
  const ignore = () => undefined;
  const replicas = assembleReplicas(
    {
      settings: new LiveSettings(brokerSettings({ 'broker.id': 1, ...options.settings }), cluster),
      cluster,
      controller,
      logs: store,
      groups: { lead: ignore, resign: ignore, imageChanged: ignore, close: ignore },
      transactions: { lead: ignore, resign: ignore, imageChanged: ignore, close: ignore },
    },
    { clock, network, logger },
  );
  onTestFinished(() => replicas.close());

  function change(changes: Partial<ClusterImage>) {
    const previous = cluster.image;
    cluster.image = { ...previous, ...changes };
    replicas.follow(cluster.image, previous);
  }

  function showTopic(topic: Partial<TopicImage>, changes: Partial<ClusterImage> = {}) {
    const whole = { name: ORDERS.topic, id: ORDERS.topicId, configs, partitions: [], ...topic };
    change({ topics: new Map([[whole.name, whole]]), topicsById: new Map([[whole.id, whole]]), ...changes });
  }

  async function nextFetch() {
    await until(() => network.fetches.length > 0);
    const fetch = network.fetches.shift()!;
    const answer = (...partitions: PartitionAnswer[]) =>
      fetch.respond({ responses: [{ topicId: ORDERS.topicId, partitions }] });
    return Object.assign(fetch, { answer });
  }

  return {
    ...storage,
    replicas,
    cluster,
    controller,
    network,
    reports,
    confirmed,
    change,
    showTopic,
    /** Its `answer` is for partitions of `orders`. */
    nextFetch,
    /** An image in which `orders` has these partitions. */
    show: (...partitions: Partial<PartitionImage>[]) => showTopic({ partitions: partitions.map(partitionImage) }),
    showBroker(id: number, changes: Partial<BrokerImage> | null) {
      const brokers = new Map(cluster.image.brokers);
      if (changes === null) brokers.delete(id);
      else brokers.set(id, brokerImage(id, changes));
      change({ brokers });
    },
    /** A log of `orders` from before the first image, as `batchesFrom` fills it. */
    async givenLog(epochs: readonly number[], { startOffset = 0, partition = 0 } = {}) {
      const log = store.create({ ...ORDERS, partition }, storage.config);
      if (startOffset > 0) await log.restartAt(startOffset);
      log.appendAsFollower(batchesFrom(startOffset, epochs));
      return log;
    },
    log: (partition = 0) => store.get(ORDERS.topicId, partition)!,
    leader: (partition = 0) => leaderByName(replicas.leaders, ORDERS.topic, partition),
    folders: () => disk.namesIn('/data').filter((name) => name.startsWith('orders')),
    /** Lets all happen that needs no time to pass. */
    idle: () => settle().then(() => quiet(disk)),
    loggedAt: (level: string) => logger.entries.filter((entry) => entry.level === level),
  };
}
