import type { ClusterImage, TopicImage } from '../../metadata/cluster-image';
import type { Crc32c } from '../../ports/checksum';
import type { Footprint } from '../footprint';
import type { ConsumerProfile } from './consumer-record';
import type { Matching } from './patterns/pattern-matcher';
import { hashOfAllTopics, hashOfTopics } from './topic-hashes';

/** The hash while some pattern has yet to be matched. */
export const UNKNOWN_TOPICS = 0;
/** Of all of a group's patterns. The assignor looks at each in one turn. */
export const MAX_MATCHES = 250_000;
const MATCH_BYTES = 32;
export const NO_MATCHES: ReadonlySet<string> = new Set();

/** It holds for as long as the hash of all topics is the same. */
interface KnownHash {
  readonly ofAllTopics: number;
  readonly hash: number;
}

export type TopicFilter = (topic: string) => boolean;

/** Matches aren't stored: a new coordinator works them out again. */
interface SubscribedPattern {
  readonly source: string;
  subscribers: number;
  /** The rights of the subscriber that was heard from last. */
  mayDescribe?: TopicFilter | undefined;
  /** Undefined until it has first been matched. */
  matches?: ReadonlySet<string>;
  /** The pattern matcher's count of changes when the last match began. */
  matchedAt?: number;
  matching?: Matching | undefined;
  cached?: KnownHash | undefined;
}

export function sizeOfMatches(matches: ReadonlySet<string> | undefined): number {
  return (matches?.size ?? 0) * MATCH_BYTES;
}

/** What a group's members subscribe to, all together. */
export class Subscriptions {
  readonly patterns = new Map<string, SubscribedPattern>();
  private readonly subscribersByName = new Map<string, number>();
  private cached: KnownHash | undefined;
  private matchCount = 0;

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
    this.setMatches(pattern, NO_MATCHES);
    this.patterns.delete(source);
  }

  hasPlaceFor(pattern: SubscribedPattern, matches: ReadonlySet<string>): boolean {
    return this.matchCount + matches.size - (pattern.matches?.size ?? 0) <= MAX_MATCHES;
  }

  setMatches(pattern: SubscribedPattern, matches: ReadonlySet<string>): void {
    this.cached = pattern.cached = undefined;
    this.matchCount += matches.size - (pattern.matches?.size ?? 0);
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
    const ofAllTopics = hashOfAllTopics(topics, crc32c);
    if (this.cached?.ofAllTopics === ofAllTopics) return this.cached.hash;
    let hash = 1;
    for (const pattern of this.patterns.values()) {
      if (pattern.matches === undefined) return UNKNOWN_TOPICS;
      if (pattern.cached?.ofAllTopics !== ofAllTopics) {
        const text = `${hashOfTopics(pattern.matches, topics, crc32c)} ${pattern.source}`;
        pattern.cached = { ofAllTopics, hash: crc32c(Buffer.from(text)) };
      }
      hash += pattern.cached.hash;
    }
    hash += hashOfTopics(this.subscribersByName.keys(), topics, crc32c);
    this.cached = { ofAllTopics, hash };
    return hash;
  }
}
