import { type Place, Roster } from '../../base/roster';
import { topicNameProblem } from '../../protocol/topic-name';
import type { Host } from '../../ports/host';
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
import type { RequestContext } from '../../rpc/request-context';
import { applyRequest, FIRST_VERSION_WITH_TOPIC_IDS, type FetchTargets } from './fetch-target';
import { FollowerSessions } from './follower-sessions';

/** A session that was used more recently than this is never evicted, so busy clients don't push each other out. */
const EVICTABLE_AFTER_MS = 120_000;

interface Session {
  readonly id: number;
  /** To any other it doesn't exist: it would tell which topics this one reads. */
  readonly principal: string;
  readonly usesTopicIds: boolean;
  readonly targets: FetchTargets;
  nextEpoch: number;
  lastUsedMs: number;
  /** Undefined while its partitions aren't counted. */
  place: Place | undefined;
}

export interface FetchPlan {
  /** 0 when the client has no session afterwards. */
  readonly sessionId: number;
  /** The reply lists only what has changed. */
  readonly incremental: boolean;
  readonly targets: FetchTargets;
}

/** Lets a client name its partitions once, and from then on send and receive only changes. */
export class FetchSessions {
  readonly followers: FollowerSessions;
  /** The consumers'. */
  private readonly sessions = new Map<number, Session>();
  private readonly leastRecentFirst = new Roster<Session>();
  private cachedSessions = 0;
  private cachedPartitions = 0;

  constructor(
    private readonly maxSessions: number,
    private readonly host: Pick<Host, 'clock' | 'random'>,
  ) {
    this.followers = new FollowerSessions(host.random);
  }

  /** For a consumer's request. */
  plan(
    request: FetchRequest,
    { apiVersion, principal }: Pick<RequestContext, 'apiVersion' | 'principal'>,
  ): FetchPlan | ErrorCode {
    const { sessionId, sessionEpoch } = request;
    const usesTopicIds = apiVersion >= FIRST_VERSION_WITH_TOPIC_IDS;
    const found = this.sessions.get(sessionId);
    const session = found?.principal === principal ? found : undefined;
    if (isFullRequest(request)) {
      if (session !== undefined) this.remove(session);
      const targets = applyRequest(new Map(), request, false);
      const opens = sessionEpoch === OPENING_EPOCH && mayCache(request) && this.makeRoomFor(targets);
      return {
        sessionId: opens ? this.open(principal, targets, usesTopicIds) : NO_SESSION,
        incremental: false,
        targets,
      };
    }
    if (session === undefined) return ErrorCode.FETCH_SESSION_ID_NOT_FOUND;
    if (session.nextEpoch !== sessionEpoch) return ErrorCode.INVALID_FETCH_SESSION_EPOCH;
    if (session.usesTopicIds !== usesTopicIds) return ErrorCode.FETCH_SESSION_TOPIC_ID_ERROR;
    this.uncount(session);
    const targets = applyRequest(session.targets, request, true);
    if (targets.size === 0 || !mayCache(request) || !this.makeRoomFor(targets)) {
      this.sessions.delete(sessionId);
      // Told that its session is gone, a client falls back to full requests.
      return targets.size > 0
        ? ErrorCode.FETCH_SESSION_ID_NOT_FOUND
        : { sessionId: NO_SESSION, incremental: false, targets };
    }
    session.nextEpoch = epochAfter(sessionEpoch);
    this.count(session);
    return { sessionId, incremental: true, targets };
  }

  private open(principal: string, targets: FetchTargets, usesTopicIds: boolean): number {
    let id: number;
    do id = randomSessionId(this.host.random);
    while (this.sessions.has(id));
    const session = { id, principal, usesTopicIds, targets, nextEpoch: 1, lastUsedMs: 0, place: undefined };
    this.sessions.set(id, session);
    this.count(session);
    return id;
  }

  private count(session: Session): void {
    session.lastUsedMs = this.host.clock.monotonicMs();
    session.place = this.leastRecentFirst.join(session);
    this.cachedSessions++;
    this.cachedPartitions += session.targets.size;
  }

  private uncount(session: Session): void {
    session.place?.leave();
    session.place = undefined;
    this.cachedSessions--;
    this.cachedPartitions -= session.targets.size;
  }

  private remove(session: Session): void {
    this.uncount(session);
    this.sessions.delete(session.id);
  }

  private makeRoomFor(targets: FetchTargets): boolean {
    while (this.cachedSessions >= this.maxSessions || this.cachedPartitions + targets.size > MAX_CACHED_PARTITIONS) {
      const oldest = this.leastRecentFirst.first;
      if (oldest === undefined || this.host.clock.monotonicMs() - oldest.lastUsedMs < EVICTABLE_AFTER_MS) return false;
      this.remove(oldest);
    }
    return true;
  }
}

/** A name that no topic can have may be 32 KB long. */
function mayCache(request: FetchRequest): boolean {
  return request.topics.every(({ topic }) => topic === '' || topicNameProblem(topic) === undefined);
}
