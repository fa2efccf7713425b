import type { ClusterImage } from '../../metadata/cluster-image';
import type { BrokerIdentity } from '../../metadata/replica-control';
import type { Random } from '../../ports/random';
import type { FetchRequest } from '../../protocol/apis/fetch';
import { ErrorCode } from '../../protocol/error-codes';
import {
  epochAfter,
  isFullRequest,
  MAX_CACHED_PARTITIONS,
  NO_SESSION,
  OPENING_EPOCH,
  randomSessionId,
} from '../../replication/session-numbers';
import { applyRequest, type FetchTarget, type FetchTargets, type TargetObserver } from './fetch-target';
import { PartitionFeed, type FeedSession } from './partition-feed';

/** The request that a session is serving. */
export interface SessionUser {
  /** A partition has become due. Called in the middle of an append, so only take note. */
  wake(): void;
  /** The follower has gone on without waiting for the reply. */
  supersede(): void;
}

/** A follower's partitions. A request costs by those that are due, however many there are in all. */
export class FollowerSession implements TargetObserver, FeedSession {
  readonly targets: FetchTargets = new Map();
  /** Those that have changed, or that aren't quiet. The one served longest ago is first. */
  readonly due = new Set<PartitionFeed>();
  nextEpoch = OPENING_EPOCH;
  silentSinceMs = Infinity;
  private user: SessionUser | undefined;
  private readonly feeds = new Map<FetchTarget, PartitionFeed>();

  constructor(
    /** `NO_SESSION` for one that serves a single request. */
    readonly id: number,
    public sender: BrokerIdentity,
  ) {}

  take(request: FetchRequest, sender: BrokerIdentity): void {
    this.user?.supersede();
    this.sender = sender;
    applyRequest(this.targets, request, this.nextEpoch !== OPENING_EPOCH, this);
    this.nextEpoch = epochAfter(this.nextEpoch);
  }

  beginServing(user: SessionUser): void {
    this.user = user;
    this.silentSinceMs = Infinity;
  }

  endServing(nowMs: number): void {
    this.user = undefined;
    this.silentSinceMs = nowMs;
    if (this.id === NO_SESSION) this.close();
  }

  named(target: FetchTarget): void {
    let feed = this.feeds.get(target);
    if (feed === undefined) this.feeds.set(target, (feed = new PartitionFeed(target, this)));
    this.due.add(feed);
  }

  forgotten(target: FetchTarget): void {
    const feed = this.feeds.get(target);
    if (feed === undefined) return;
    feed.drop();
    this.due.delete(feed);
    this.feeds.delete(target);
  }

  markDue(feed: PartitionFeed, canWait: boolean): void {
    this.due.add(feed);
    if (!canWait) this.user?.wake();
  }

  close(): void {
    this.user?.supersede();
    for (const feed of this.feeds.values()) feed.detach();
  }
}

/** One session for each live broker, apart from the consumers' and so never evicted by them. */
export class FollowerSessions {
  private readonly byBrokerId = new Map<number, FollowerSession>();

  constructor(private readonly random: Random) {}

  /** The session that serves the request, with the request's changes made. */
  take(request: FetchRequest, sender: BrokerIdentity, { brokers }: ClusterImage): FollowerSession | ErrorCode {
    const session = isFullRequest(request) ? this.open(request, sender, brokers) : this.resume(request, sender);
    if (typeof session === 'number') return session;
    session.take(request, sender);
    if (session.targets.size <= MAX_CACHED_PARTITIONS || session.id === NO_SESSION) return session;
    this.remove(sender.id);
    return ErrorCode.FETCH_SESSION_ID_NOT_FOUND;
  }

  private open(request: FetchRequest, sender: BrokerIdentity, brokers: ClusterImage['brokers']): FollowerSession {
    const isLive = sender.epoch >= (brokers.get(sender.id)?.epoch ?? Infinity);
    if (!isLive) return new FollowerSession(NO_SESSION, sender);
    for (const id of this.byBrokerId.keys()) if (id === sender.id || !brokers.has(id)) this.remove(id);
    if (request.sessionEpoch !== OPENING_EPOCH) return new FollowerSession(NO_SESSION, sender);
    const session = new FollowerSession(randomSessionId(this.random), sender);
    this.byBrokerId.set(sender.id, session);
    return session;
  }

  private resume({ sessionId, sessionEpoch }: FetchRequest, sender: BrokerIdentity): FollowerSession | ErrorCode {
    const session = this.byBrokerId.get(sender.id);
    if (session?.id !== sessionId || sender.epoch < session.sender.epoch) return ErrorCode.FETCH_SESSION_ID_NOT_FOUND;
    return session.nextEpoch === sessionEpoch ? session : ErrorCode.INVALID_FETCH_SESSION_EPOCH;
  }

  private remove(brokerId: number): void {
    this.byBrokerId.get(brokerId)?.close();
    this.byBrokerId.delete(brokerId);
  }
}
