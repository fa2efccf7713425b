import type { MetadataSession } from '../ports/metadata-store';
import { changedAccess, EMPTY_ACCESS, keyOf, type AccessEntry, type AccessImage } from './access-image';
import { ACCESS_BRANCHES, parseAccessNode } from './access-layout';
import {
  NO_CONTROLLER,
  NOBODY,
  type BrokerImage,
  type ClusterImage,
  type ConfigOverrides,
  type PartitionImage,
  type TopicDeletion,
  type TopicImage,
} from './cluster-image';
import {
  ALL_BROKERS_NODE_NAME,
  BROKER_CONFIGS,
  brokerConfigPath,
  brokerPath,
  BROKERS,
  CLUSTER_ID,
  CONTROLLER,
  CONTROLLER_EPOCH,
  deletionPath,
  DELETIONS,
  GROUP_CONFIGS,
  groupConfigPath,
  groupIdOfNode,
  missingNode,
  partitionsPath,
  partitionStatePath,
  readIfPresent,
  readNode,
  ROSTER,
  topicConfigPath,
  topicPath,
  TOPICS,
  unusable,
  type PartitionStateValue,
} from './store-layout';
import type { Leftovers } from './store-writes';

/** Enough to hide the round trips, and few enough that a session's heartbeat doesn't wait long behind them. */
export const MAX_READS_IN_FLIGHT = 256;

/** In the order of the items. */
async function readEach<Item, T>(items: readonly Item[], read: (item: Item) => Promise<T>): Promise<T[]> {
  const results = new Array<T>(items.length);
  const unread = items.entries();
  const readOn = async (): Promise<void> => {
    for (const [index, item] of unread) results[index] = await read(item);
  };
  await Promise.all(Array.from({ length: Math.min(items.length, MAX_READS_IN_FLIGHT) }, readOn));
  return results;
}

/** Only the controller knows who is stopping, so `isStopping` is false. */
export async function readRegistration(
  session: MetadataSession,
  id: number,
): Promise<{ broker: BrokerImage; incarnationId: string } | undefined> {
  const found = await readIfPresent(session, brokerPath(id));
  if (found === undefined) return undefined;
  const { rack, continuity_id: continuityId, incarnation_id: incarnationId } = found.value;
  const endpoints = found.value.endpoints.map(({ listener, host, port }) => ({ listenerName: listener, host, port }));
  const epoch = found.node.createdSequence;
  return { broker: { id, epoch, endpoints, rack, continuityId, isStopping: false }, incarnationId };
}

/** In the order of their ids. */
export async function readRegisteredBrokers(session: MetadataSession): Promise<BrokerImage[]> {
  const ids = (await session.children(BROKERS)).map(Number).sort((left, right) => left - right);
  const registrations = await readEach(ids, (id) => readRegistration(session, id));
  return registrations.flatMap((registration) => registration?.broker ?? []);
}

async function readLiveBrokers(session: MetadataSession): Promise<Map<number, BrokerImage>> {
  const [brokers, roster] = await Promise.all([readRegisteredBrokers(session), readNode(session, ROSTER)]);
  return new Map(
    brokers.map((broker) => {
      const entry = roster.value.brokers[broker.id];
      return [broker.id, { ...broker, isStopping: entry?.epoch === broker.epoch && entry.stopping }];
    }),
  );
}

/** These nodes never change and their names are random, so one that is known needn't be read. Elections wait for this. */
async function readAccess(session: MetadataSession, known: AccessImage): Promise<AccessImage> {
  const branches = await readEach(Object.values(ACCESS_BRANCHES), async (branch) =>
    (await session.children(branch)).map((name) => `${branch}/${name}`),
  );
  const paths = new Set(branches.flat());
  const changes = new Map<string, AccessEntry | null>();
  for (const path of known.entries.keys()) if (!paths.delete(path)) changes.set(path, null);
  await readEach([...paths], async (path) => {
    const node = await session.read(path);
    if (node !== undefined) changes.set(path, parseAccessNode(path, node.data));
  });
  const access = changedAccess(known, changes);
  if (paths.size > 0) refuseRepeats(access);
  return access;
}

/** Deleting one of two would leave the other in force. */
function refuseRepeats({ entries }: AccessImage): void {
  const pathsByKey = new Map<string, string>();
  for (const [path, entry] of entries) {
    const key = keyOf(entry);
    const first = pathsByKey.get(key);
    if (first !== undefined) throw unusable(path, `repeats ${first}`);
    pathsByKey.set(key, path);
  }
}

function partitionOf(state: PartitionStateValue): PartitionImage {
  return {
    replicas: state.replicas,
    isr: state.isr,
    eligible: state.eligible ?? NOBODY,
    lastEligible: state.last_eligible ?? NOBODY,
    offline: state.offline ?? NOBODY,
    adding: state.adding ?? NOBODY,
    removing: state.removing ?? NOBODY,
    leader: state.leader,
    leaderEpoch: state.leader_epoch,
    partitionEpoch: state.partition_epoch,
    lastLeader: state.last_leader,
    originalReplicas: state.original_replicas,
    formerReplicas: state.former_replicas,
  };
}

/** Reads the cluster, and notes what it finds missing: that is damage only if nobody was writing meanwhile. */
class ClusterReader {
  readonly leftovers: Leftovers[] = [];
  missingPath: string | undefined;

  constructor(private readonly session: MetadataSession) {}

  async topics(): Promise<TopicImage[]> {
    const found = await readEach(await this.session.children(TOPICS), (name) => this.topicWithoutPartitions(name));
    const topics = found.filter((topic) => topic !== undefined);
    const places = topics.flatMap((topic) => Array.from(topic.partitions.keys(), (index) => ({ topic, index })));
    const incomplete = new Set<TopicImage>();
    await readEach(places, async ({ topic, index }) => {
      const path = partitionStatePath(topic.name, index);
      const state = await readIfPresent(this.session, path);
      if (state !== undefined) {
        topic.partitions[index] = partitionOf(state.value);
      } else {
        this.missingPath = path;
        incomplete.add(topic);
      }
    });
    return topics.filter((topic) => !incomplete.has(topic));
  }

  async deletions(): Promise<Map<string, TopicDeletion>> {
    const deletions = await readEach(await this.session.children(DELETIONS), async (id) => {
      const found = await readIfPresent(this.session, deletionPath(id));
      return found ? [{ name: found.value.name, id, pendingBrokers: found.value.pending_brokers }] : [];
    });
    return new Map(deletions.flat().map((deletion) => [deletion.id, deletion]));
  }

  async brokerConfigs(): Promise<Map<string, ConfigOverrides>> {
    const entries = await readEach(await this.session.children(BROKER_CONFIGS), async (nodeName) => {
      const name = nodeName === ALL_BROKERS_NODE_NAME ? '' : nodeName;
      const found = await readIfPresent(this.session, brokerConfigPath(name));
      return found && ([name, new Map(Object.entries(found.value.config))] as const);
    });
    return new Map(entries.filter((entry) => entry !== undefined));
  }

  async groupConfigs(): Promise<Map<string, ConfigOverrides>> {
    const entries = await readEach(await this.session.children(GROUP_CONFIGS), async (nodeName) => {
      const found = await readIfPresent(this.session, groupConfigPath(nodeName));
      return found && ([groupIdOfNode(nodeName), new Map(Object.entries(found.value.config))] as const);
    });
    return new Map(entries.filter((entry) => entry !== undefined));
  }

  private async topicWithoutPartitions(
    name: string,
  ): Promise<(Omit<TopicImage, 'partitions'> & { partitions: PartitionImage[] }) | undefined> {
    const topic = await readIfPresent(this.session, topicPath(name));
    if (topic === undefined) return undefined;
    const { topic_id: topicId, partition_count: partitionCount, unfinished } = topic.value;
    if (unfinished) {
      const indexes = (await this.session.children(partitionsPath(name))).map(Number);
      const surplusPartitions = indexes.filter((index) => index >= partitionCount);
      this.leftovers.push({ name, topicId, partitionCount, surplusPartitions });
    }
    if (partitionCount === 0) return undefined;
    const configs = await readIfPresent(this.session, topicConfigPath(name));
    if (configs === undefined) {
      this.missingPath = topicConfigPath(name);
      return undefined;
    }
    const partitions = new Array<PartitionImage>(partitionCount);
    return { name, id: topicId, partitions, configs: new Map(Object.entries(configs.value.config)) };
  }
}

export interface StoredImage {
  readonly image: ClusterImage;
  readonly leftovers: readonly Leftovers[];
  /** The version of the controller epoch's node when the reading began. While that stays, no controller has written. */
  readonly writeCount: number;
}

/** The whole cluster as stored. If a controller writes meanwhile, the topics that it touches may be stale or missing. */
export async function readStoredImage(session: MetadataSession, knownAccess = EMPTY_ACCESS): Promise<StoredImage> {
  const epoch = await readNode(session, CONTROLLER_EPOCH);
  const reader = new ClusterReader(session);
  const [cluster, seat, brokers, brokerConfigs, groupConfigs, access] = await Promise.all([
    readNode(session, CLUSTER_ID),
    readIfPresent(session, CONTROLLER),
    readLiveBrokers(session),
    reader.brokerConfigs(),
    reader.groupConfigs(),
    readAccess(session, knownAccess),
  ]);
  const topics = await reader.topics();
  const deletions = await reader.deletions();
  const writeCount = epoch.node.version;
  if (reader.missingPath !== undefined && (await session.read(CONTROLLER_EPOCH))?.version === writeCount) {
    throw missingNode(reader.missingPath);
  }
  const image = {
    clusterId: cluster.value.id,
    controllerId: seat?.value.brokerid ?? NO_CONTROLLER,
    controllerEpoch: epoch.value.epoch,
    brokers,
    topics: new Map(topics.map((topic) => [topic.name, topic])),
    topicsById: new Map(topics.map((topic) => [topic.id, topic])),
    deletions,
    brokerConfigs,
    groupConfigs,
    access,
  };
  return { image, leftovers: reader.leftovers, writeCount };
}

export async function readImage(session: MetadataSession): Promise<ClusterImage> {
  return (await readStoredImage(session)).image;
}
