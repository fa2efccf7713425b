import type { ClusterImage, PartitionImage, TopicImage } from '../../metadata/cluster-image';
import { topicOf, type ConfigEntries, type ImageDelta } from '../../metadata/image-delta';
import { groupNodeName } from '../../metadata/store-layout';
import { BrokerLoad } from './broker-load';
import { targetReplicas } from '../partitions/replica-sets';

type Configs = Iterable<readonly [name: string, value: string]>;

export function configBytesOf(configs: Configs): number {
  let bytes = 0;
  for (const [name, value] of configs) bytes += name.length + Buffer.byteLength(value);
  return bytes;
}

/** What a topic adds to a listing of all topics: its name, and the length before it. */
export function listedBytesOf(name: string): number {
  return 4 + name.length;
}

/** Totals over all topics, and over the groups that have settings, kept in step with the image so that no request has to walk it. */
export class TopicCensus {
  /** A partition that is being moved counts where it is going. */
  readonly load = new BrokerLoad();
  private partitions = 0;
  private listing = 0;
  private groupListing = 0;
  private configs = 0;
  private readonly namesByKey = new Map<string, string>();

  constructor(
    image: ClusterImage,
    private readonly foldsCase: boolean,
  ) {
    for (const topic of image.topics.values()) this.add(topic);
    for (const [groupId, configs] of image.groupConfigs) this.countGroup(groupId, [...configs], 1);
  }

  get partitionCount(): number {
    return this.partitions;
  }

  get listedBytes(): number {
    return this.listing;
  }

  get groupListedBytes(): number {
    return this.groupListing;
  }

  /** The names and values of all topics' and groups' own settings. */
  get configBytes(): number {
    return this.configs;
  }

  /**
   * Names with one key can't both exist: "." and "_" are the same in a metric's name, and where the file system
   * ignores case, names that differ only by it would share their folders.
   */
  collisionKey(name: string): string {
    return (this.foldsCase ? name.toLowerCase() : name).replaceAll('.', '_');
  }

  topicWithKey(key: string): string | undefined {
    return this.namesByKey.get(key);
  }

  update(before: ClusterImage, delta: ImageDelta): void {
    for (const change of delta) {
      if (change.type === 'topic-created') {
        this.add(change);
      } else if (change.type === 'topic-configs') {
        this.configs += configBytesOf(change.configs) - configBytesOf(topicOf(before, change.topicId).configs);
      } else if (change.type === 'group-configs') {
        this.countGroup(change.groupId, [...(before.groupConfigs.get(change.groupId) ?? [])], -1);
        this.countGroup(change.groupId, change.configs, 1);
      } else if (change.type === 'partitions-added') {
        this.count(change.partitions, 1);
      } else if (change.type === 'partitions-changed') {
        const { partitions } = topicOf(before, change.topicId);
        for (const [index, partition] of change.partitions) {
          if (partitions[index]?.replicas === partition.replicas) continue;
          this.count(partitions.slice(index, index + 1), -1);
          this.count([partition], 1);
        }
      } else if (change.type === 'topic-deleted') {
        const { name, partitions, configs } = topicOf(before, change.topicId);
        this.count(partitions, -1);
        this.listing -= listedBytesOf(name);
        this.configs -= configBytesOf(configs);
        this.namesByKey.delete(this.collisionKey(name));
      }
    }
  }

  private add({ name, partitions, configs }: Pick<TopicImage, 'name' | 'partitions'> & { configs: Configs }): void {
    this.count(partitions, 1);
    this.listing += listedBytesOf(name);
    this.configs += configBytesOf(configs);
    this.namesByKey.set(this.collisionKey(name), name);
  }

  private countGroup(groupId: string, configs: ConfigEntries, sign: 1 | -1): void {
    if (configs.length > 0) this.groupListing += sign * listedBytesOf(groupNodeName(groupId));
    this.configs += sign * configBytesOf(configs);
  }

  private count(partitions: readonly PartitionImage[], sign: 1 | -1): void {
    this.partitions += sign * partitions.length;
    for (const partition of partitions) this.load.add(targetReplicas(partition), sign);
  }
}
