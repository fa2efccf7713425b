import type { Uuid } from '../../base/uuid';
import type { FetchRequestInput, FetchResponse } from '../../protocol/apis/fetch';
import { epochAfter, NO_SESSION, OPENING_EPOCH } from '../session-numbers';
import type { Follower, FetchPosition } from './follower';

type SessionRequest = Pick<FetchRequestInput, 'sessionId' | 'sessionEpoch' | 'topics' | 'forgottenTopicsData'>;
type WantedPartition = FetchPosition & { partition: number; currentLeaderEpoch: number; partitionMaxBytes: number };

interface Asked {
  readonly follower: Follower;
  readonly fetchOffset: number;
}

/** Our end of a fetch session with one leader. A request names only the partitions that changed since the one before. */
export class FetcherSession {
  private id = NO_SESSION;
  /** Of the next request. */
  private epoch = OPENING_EPOCH;
  private wasIncremental = false;
  /** The followers that have a position, in the order in which a full request names them. */
  private readonly ready = new Set<Follower>();
  private readonly changed = new Set<Follower>();
  /** What the leader takes us to want, by topic id and partition. */
  private readonly asked = new Map<Uuid, Map<number, Asked>>();

  constructor(private readonly partitionMaxBytes: number) {}

  get isEmpty(): boolean {
    return this.ready.size === 0;
  }

  /** Whether the last request leaned on the one before. */
  get isIncremental(): boolean {
    return this.wasIncremental;
  }

  note(follower: Follower): void {
    // Without a session the leader reads in our order, so one that was just served goes last.
    this.ready.delete(follower);
    if (follower.position !== undefined) this.ready.add(follower);
    if (this.epoch !== OPENING_EPOCH) this.changed.add(follower);
  }

  /** The next request names every partition, and has the leader drop what it kept. */
  restart(): void {
    this.epoch = OPENING_EPOCH;
    this.changed.clear();
    this.asked.clear();
  }

  nextRequest(): SessionRequest {
    // The leader would leave out whatever it had told the follower before this one.
    if (this.hasSuccessor()) this.restart();
    const sessionEpoch = this.epoch;
    this.wasIncremental = sessionEpoch !== OPENING_EPOCH;
    const wanted = new Map<Uuid, { topicId: Uuid; partitions: WantedPartition[] }>();
    const forgotten = new Map<Uuid, { topicId: Uuid; partitions: number[] }>();
    for (const follower of this.wasIncremental ? this.changed : this.ready) {
      const { topicId, partition } = follower.log;
      if (follower.position !== undefined) listIn(wanted, topicId).push(this.ask(follower, follower.position));
      else if (this.forget(follower)) listIn(forgotten, topicId).push(partition);
    }
    this.changed.clear();
    this.epoch = epochAfter(sessionEpoch);
    return {
      sessionId: this.id,
      sessionEpoch,
      topics: [...wanted.values()],
      forgottenTopicsData: [...forgotten.values()],
    };
  }

  /** Hands each partition's answer to the follower that asked, unless that has closed or moved on since. */
  deliver({ sessionId, responses }: FetchResponse): void {
    for (const { topicId, partitions } of responses) {
      const askedOfTopic = this.asked.get(topicId);
      for (const reply of partitions) {
        const asked = askedOfTopic?.get(reply.partitionIndex);
        if (asked !== undefined && asked.follower.position?.fetchOffset === asked.fetchOffset) {
          asked.follower.receive(reply);
        }
      }
    }
    this.id = sessionId;
    if (sessionId === NO_SESSION) this.restart();
  }

  private hasSuccessor(): boolean {
    for (const follower of this.changed) {
      const asked = this.asked.get(follower.log.topicId)?.get(follower.log.partition);
      if (asked !== undefined && asked.follower !== follower && follower.position !== undefined) return true;
    }
    return false;
  }

  private ask(follower: Follower, { fetchOffset, lastFetchedEpoch, logStartOffset }: FetchPosition): WantedPartition {
    const { topicId, partition } = follower.log;
    let askedOfTopic = this.asked.get(topicId);
    if (askedOfTopic === undefined) this.asked.set(topicId, (askedOfTopic = new Map<number, Asked>()));
    askedOfTopic.set(partition, { follower, fetchOffset });
    const { partitionMaxBytes } = this;
    const currentLeaderEpoch = follower.epoch;
    return { partition, currentLeaderEpoch, fetchOffset, lastFetchedEpoch, logStartOffset, partitionMaxBytes };
  }

  private forget(follower: Follower): boolean {
    const { topicId, partition } = follower.log;
    const askedOfTopic = this.asked.get(topicId);
    if (askedOfTopic?.get(partition)?.follower !== follower) return false;
    askedOfTopic.delete(partition);
    if (askedOfTopic.size === 0) this.asked.delete(topicId);
    return true;
  }
}

function listIn<T>(topics: Map<Uuid, { topicId: Uuid; partitions: T[] }>, topicId: Uuid): T[] {
  let topic = topics.get(topicId);
  if (topic === undefined) topics.set(topicId, (topic = { topicId, partitions: [] }));
  return topic.partitions;
}
