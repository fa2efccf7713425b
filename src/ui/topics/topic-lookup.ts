import type { Admin } from '../../client/api/admin';
import type { TopicDescription, TopicListing } from '../../client/api/admin-topics';
import { hasCode } from '../../client/client-error';
import type { ClusterSnapshot, WatchedTopic } from '../overview/cluster-snapshot';
import type { ClusterWatch } from '../overview/cluster-watch';
import { endsWithin } from '../overview/ends-within';
import { Refusal } from '../server/refusal';

/** Long enough to get a second broker's answer when the first is frozen. */
export const QUESTION_MS = 1800;
/** How long a page waits for a check, before it is shown the sample as it is. */
const CHECK_WAIT_MS = 400;
/** A pause is this many times as long as the check before it took. */
const PAUSE_PER_COST = 10;
const LONGEST_PAUSE_MS = 10_000;

export interface FoundTopic {
  readonly snapshot: ClusterSnapshot;
  readonly topic: WatchedTopic;
}

/**
 * A sample can be many seconds old, and someone who has just created a topic with another tool expects to find it.
 * Listing the topics costs far less than a sample, so that tells when to take one early.
 */
export class TopicLookup {
  private checking: Promise<unknown> | undefined;
  private nextCheckAtMs = 0;

  constructor(
    private readonly admin: Admin,
    private readonly watch: ClusterWatch,
  ) {}

  async all(): Promise<ClusterSnapshot> {
    const before = this.watch.latest;
    const sampled = await this.watch.current();
    if (sampled !== before || sampled.outage !== null) return sampled;
    if (this.checking === undefined && performance.now() >= this.nextCheckAtMs) {
      this.checking = endsWithin(CHECK_WAIT_MS, this.check()).finally(() => (this.checking = undefined));
    }
    await this.checking;
    return this.watch.latest ?? sampled;
  }

  /** The brokers have the last word on a topic that the sample lacks: it may be new, or hidden by an ACL. */
  async one(name: string, signal: AbortSignal): Promise<FoundTopic> {
    const snapshot = await this.all();
    const topic = snapshot.topics.get(name) ?? unsampled(await describeTopic(this.admin, name, QUESTION_MS, signal));
    return { snapshot, topic };
  }

  private async check(): Promise<void> {
    const startMs = performance.now();
    this.nextCheckAtMs = Infinity;
    // The sampler tells of an outage.
    const listed = await this.admin.listTopics({ includeInternal: true, timeoutMs: QUESTION_MS }).catch(() => null);
    if (listed !== null && !areAllIn(this.watch.latest, listed)) await this.watch.refresh();
    const endMs = performance.now();
    this.nextCheckAtMs = endMs + Math.min(LONGEST_PAUSE_MS, (endMs - startMs) * PAUSE_PER_COST);
  }
}

/** Straight from a broker. Asking creates no topic. */
export async function describeTopic(
  admin: Admin,
  name: string,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<TopicDescription> {
  const [described] = await admin.describeTopics([name], { timeoutMs, signal }).catch((error: unknown) => {
    if (hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION', 'INVALID_TOPIC_EXCEPTION')) return [];
    throw error;
  });
  if (described === undefined) throw noSuchTopic(name);
  return described;
}

export function noSuchTopic(name: string): Refusal {
  return new Refusal('NOT_FOUND', `There is no topic ${name}. It may have been deleted.`);
}

function areAllIn(snapshot: ClusterSnapshot | undefined, listed: readonly TopicListing[]): boolean {
  if (snapshot?.topics.size !== listed.length) return false;
  return listed.every(({ topic, topicId, partitionCount }) => {
    const sampled = snapshot.topics.get(topic);
    return sampled?.topicId === topicId && sampled.partitionCount === partitionCount;
  });
}

function unsampled(described: TopicDescription): WatchedTopic {
  const unknown = { sizeBytes: null, offsetsPerSecond: null };
  const partitions = described.partitions.map((partition) => ({
    ...partition,
    ...unknown,
    startOffset: null,
    endOffset: null,
    replicaSizesBytes: partition.replicas.map(() => null),
  }));
  return { ...described, ...unknown, minIsr: null, partitions };
}
