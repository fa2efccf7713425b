import type { ClusterImage } from '../metadata/cluster-image';

/** What the leaders of a topic's partitions have taken and served. */
export class Traffic {
  bytesIn = 0;
  recordsIn = 0;
  bytesOut = 0;
  recordsOut = 0;
  replicationBytesOut = 0;
}

/** Outlives the leaders, so that no count ever falls. Topics past the limit share one. */
export class TopicTraffic {
  readonly byTopic = new Map<string, Traffic>();
  others: Traffic | undefined;
  private deletedReplicationBytes = 0;

  constructor(private readonly maxTopics: number) {}

  /** Of all topics, with those that have been deleted. */
  get replicationBytesOut(): number {
    let bytes = this.deletedReplicationBytes + (this.others?.replicationBytesOut ?? 0);
    for (const traffic of this.byTopic.values()) bytes += traffic.replicationBytesOut;
    return bytes;
  }

  of(topic: string): Traffic {
    const known = this.byTopic.get(topic);
    if (known !== undefined) return known;
    if (this.byTopic.size >= this.maxTopics) return (this.others ??= new Traffic());
    const traffic = new Traffic();
    this.byTopic.set(topic, traffic);
    return traffic;
  }

  /** Before the image's leaders start, so that a deleted topic leaves room for a new one. */
  follow(image: ClusterImage, previous: ClusterImage): void {
    if (image.topics === previous.topics) return;
    for (const [topic, traffic] of this.byTopic) {
      if (image.topics.has(topic)) continue;
      this.deletedReplicationBytes += traffic.replicationBytesOut;
      this.byTopic.delete(topic);
    }
  }
}
