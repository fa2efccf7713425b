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
  /** To any other it doesn't exist: it would tell which topics this one reads. */
  readonly principal: string;
  readonly usesTopicIds: boolean;
  readonly targets: FetchTargets;
  nextEpoch: number;
  lastUsedMs: number;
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
  /** The consumers', least recently used first. */
  private readonly sessions = new Map<number, Session>();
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
      if (session !== undefined) this.remove(sessionId);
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
    this.remove(sessionId);
    const targets = applyRequest(session.targets, request, true);
    if (targets.size === 0) return { sessionId: NO_SESSION, incremental: false, targets };
    // Told that its session is gone, a client falls back to full requests.
    if (!mayCache(request) || !this.makeRoomFor(targets)) return ErrorCode.FETCH_SESSION_ID_NOT_FOUND;
    session.nextEpoch = epochAfter(sessionEpoch);
    this.keep(sessionId, session);
    return { sessionId, incremental: true, targets };
  }

  private open(principal: string, targets: FetchTargets, usesTopicIds: boolean): number {
    let sessionId: number;
    do sessionId = randomSessionId(this.host.random);
    while (this.sessions.has(sessionId));
    this.keep(sessionId, { principal, usesTopicIds, targets, nextEpoch: 1, lastUsedMs: 0 });
    return sessionId;
  }

  private keep(sessionId: number, session: Session): void {
    session.lastUsedMs = this.host.clock.monotonicMs();
    this.sessions.set(sessionId, session);
    this.cachedPartitions += session.targets.size;
  }

  private remove(sessionId: number): void {
    this.cachedPartitions -= this.sessions.get(sessionId)?.targets.size ?? 0;
    this.sessions.delete(sessionId);
  }

  private makeRoomFor(targets: FetchTargets): boolean {
    while (this.sessions.size >= this.maxSessions || this.cachedPartitions + targets.size > MAX_CACHED_PARTITIONS) {
      const [oldest] = this.sessions;
      if (oldest === undefined || this.host.clock.monotonicMs() - oldest[1].lastUsedMs < EVICTABLE_AFTER_MS)
        return false;
      this.remove(oldest[0]);
    }
    return true;
  }
}

/** A name that no topic can have may be 32 KB long. */
function mayCache(request: FetchRequest): boolean {
  return request.topics.every(({ topic }) => topic === '' || topicNameProblem(topic) === undefined);
}
