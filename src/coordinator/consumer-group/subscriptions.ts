import type { ClusterImage, TopicImage } from '../../metadata/cluster-image';
import type { Crc32c } from '../../ports/checksum';
import type { Footprint } from '../footprint';
import type { ConsumerProfile } from './consumer-record';
import type { Matching } from './patterns/pattern-matcher';

/** The hash while some pattern has yet to be matched. */
export const UNKNOWN_TOPICS = 0;
const MATCH_BYTES = 32;

/** Matches aren't stored: a new coordinator works them out again. */
export interface SubscribedPattern {
  readonly source: string;
  subscribers: number;
  /** Undefined until it has first been matched. */
  matches?: ReadonlySet<string>;
  /** The pattern matcher's count of changes when the last match began. */
  matchedAt?: number;
  matching?: Matching | undefined;
}

export function sizeOfMatches(matches: ReadonlySet<string> | undefined): number {
  return (matches?.size ?? 0) * MATCH_BYTES;
}

/** What a group's members subscribe to, all together. */
export class Subscriptions {
  readonly patterns = new Map<string, SubscribedPattern>();
  private readonly subscribersByName = new Map<string, number>();
  private cached: { readonly topics: ClusterImage['topics']; readonly hash: number } | undefined;

  constructor(private readonly footprint: Footprint) {}

  count({ topicNames, pattern: source }: ConsumerProfile, sign: 1 | -1): void {
    this.cached = undefined;
    for (const name of topicNames) {
      const subscribers = (this.subscribersByName.get(name) ?? 0) + sign;
      if (subscribers === 0) this.subscribersByName.delete(name);
      else this.subscribersByName.set(name, subscribers);
    }
    if (source === '') return;
    const pattern = this.patterns.get(source) ?? { source, subscribers: 0 };
    this.patterns.set(source, pattern);
    pattern.subscribers += sign;
    if (pattern.subscribers > 0) return;
    pattern.matching?.cancel();
    this.footprint.members -= sizeOfMatches(pattern.matches);
    this.patterns.delete(source);
  }

  setMatches(pattern: SubscribedPattern, matches: ReadonlySet<string>): void {
    this.cached = undefined;
    this.footprint.members += sizeOfMatches(matches) - sizeOfMatches(pattern.matches);
    pattern.matches = matches;
  }

  abandon(): void {
    for (const pattern of this.patterns.values()) pattern.matching?.cancel();
  }

  isUnmatched(source: string): boolean {
    return source !== '' && this.patterns.get(source)?.matches === undefined;
  }

  /** A pattern that has yet to be matched might cover any topic, and so it does. */
  covers(topic: string): boolean {
    if (this.subscribersByName.has(topic)) return true;
    for (const { matches } of this.patterns.values()) if (matches?.has(topic) !== false) return true;
    return false;
  }

  /** Those that exist. A topic that is both named and matched comes twice. */
  topicsOf({ topicNames, pattern }: ConsumerProfile, { topics }: ClusterImage): TopicImage[] {
    const names = [...topicNames, ...(this.patterns.get(pattern)?.matches ?? [])];
    return names.flatMap((name) => topics.get(name) ?? []);
  }

  namedTopics({ topics }: ClusterImage): TopicImage[] {
    return [...this.subscribersByName.keys()].flatMap((name) => topics.get(name) ?? []);
  }

  /** Changes when a subscribed topic is created, grown or deleted. Every coordinator arrives at the same. */
  hashOf({ topics }: ClusterImage, crc32c: Crc32c): number {
    if (this.cached?.topics === topics) return this.cached.hash;
    // A sum doesn't depend on the order.
    const hashOfNames = (names: Iterable<string>, prefix: string): number => {
      let sum = 0;
      for (const name of names) {
        const topic = topics.get(name);
        if (topic !== undefined) sum += checksum(`${prefix} ${topic.id} ${topic.partitions.length}`);
      }
      return sum;
    };
    const checksum = (text: string): number => crc32c(Buffer.from(text));
    let hash = 1 + hashOfNames(this.subscribersByName.keys(), '');
    for (const { source, matches } of this.patterns.values()) {
      if (matches === undefined) return UNKNOWN_TOPICS;
      hash = 1 + ((hash - 1 + hashOfNames(matches, String(checksum(source)))) % 2 ** 52);
    }
    this.cached = { topics, hash };
    return hash;
  }
}
