import type { ClusterImage } from '../metadata/cluster-image';
import { topicOf, type ImageDelta } from '../metadata/image-delta';

/** Totals over all topics, kept in step with the image so that no request has to walk it. */
export class TopicCensus {
  private partitions = 0;
  private readonly namesByKey = new Map<string, string>();

  constructor(
    image: ClusterImage,
    private readonly foldsCase: boolean,
  ) {
    for (const topic of image.topics.values()) this.add(topic.name, topic.partitions.length);
  }

  get partitionCount(): number {
    return this.partitions;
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
        this.add(change.name, change.partitions.length);
      } else if (change.type === 'partitions-added') {
        this.partitions += change.partitions.length;
      } else if (change.type === 'topic-deleted') {
        const { name, partitions } = topicOf(before, change.topicId);
        this.partitions -= partitions.length;
        this.namesByKey.delete(this.collisionKey(name));
      }
    }
  }

  private add(name: string, partitionCount: number): void {
    this.partitions += partitionCount;
    this.namesByKey.set(this.collisionKey(name), name);
  }
}
