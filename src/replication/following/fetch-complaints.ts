import type { Host } from '../../ports/host';
import { ErrorCode, errorNameOf } from '../../protocol/error-codes';
import { BROKER_RIGHTS_ADVICE } from '../../protocol/internal/broker-rights';
import type { Log } from '../../storage/log';

/** Any restart of a leader cuts its followers off for a moment. */
const QUIET_OUTAGE_MS = 3000;
const REPEAT_AFTER_MS = 60_000;

/** Two brokers that see a change at different moments answer so, and the next image ends it. */
function isRoutine(errorCode: number): boolean {
  switch (errorCode) {
    case ErrorCode.NOT_LEADER_OR_FOLLOWER:
    case ErrorCode.FENCED_LEADER_EPOCH:
    case ErrorCode.UNKNOWN_LEADER_EPOCH:
    case ErrorCode.UNKNOWN_TOPIC_OR_PARTITION:
    case ErrorCode.UNKNOWN_TOPIC_ID:
    case ErrorCode.INCONSISTENT_TOPIC_ID:
    case ErrorCode.STALE_BROKER_EPOCH:
      return true;
    default:
      return false;
  }
}

/** Tells the operator what goes wrong with one leader, in a few lines however many partitions and retries it hits. */
export class FetchComplaints {
  private readonly lastToldMs = new Map<string, number>();
  private outageSinceMs: number | undefined;
  private isOutageTold = false;

  constructor(
    private readonly leaderId: number,
    private readonly host: Pick<Host, 'clock' | 'logger'>,
  ) {}

  partitionFailed({ topic, partition, logEndOffset }: Log, errorCode: number): void {
    if (isRoutine(errorCode)) return;
    const cause = errorNameOf(errorCode) ?? 'an unknown error code';
    const nowMs = this.host.clock.monotonicMs();
    if (nowMs - (this.lastToldMs.get(cause) ?? -Infinity) < REPEAT_AFTER_MS) return;
    this.lastToldMs.set(cause, nowMs);
    const fields = { topic, partition, offset: logEndOffset, leader: this.leaderId, cause };
    const advice = errorCode === ErrorCode.TOPIC_AUTHORIZATION_FAILED && { advice: BROKER_RIGHTS_ADVICE };
    this.host.logger.warn("Can't copy a partition from its leader; will keep trying", { ...fields, ...advice });
  }

  fetchFailed(cause: string): void {
    const nowMs = this.host.clock.monotonicMs();
    this.outageSinceMs ??= nowMs;
    if (this.isOutageTold || nowMs - this.outageSinceMs < QUIET_OUTAGE_MS) return;
    this.isOutageTold = true;
    this.host.logger.warn("Can't fetch from a leader; will keep trying", { leader: this.leaderId, cause });
  }

  fetchAnswered(): void {
    if (this.isOutageTold) this.host.logger.info('Fetching from the leader again', { leader: this.leaderId });
    this.forgetOutage();
  }

  forgetOutage(): void {
    this.outageSinceMs = undefined;
    this.isOutageTold = false;
  }
}
