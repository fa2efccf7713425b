import { messageOf } from '../../../base/millrace-error';
import type { Clock, Timer } from '../../../ports/clock';
import { mayRetry, type ClientError } from '../../client-error';
import type { Cluster } from '../../cluster/cluster';
import type { CoordinatorLink } from '../../cluster/coordinator-link';
import type { Committer } from '../../cluster/group-offsets';
import type { ConsumerSettings } from '../../settings/consumer-settings';
import type { Ownership } from '../ownership';
import type { Subscription } from '../subscription';
import type { OwnAssignor } from './own-assignor';

export const LEFT_BEHIND = 'the group went on without it';
/** The second finds a coordinator that has moved. More would only hold up a close. */
const GOODBYE_TRIES = 2;

/** Decides which of the subscribed partitions are this consumer's. It starts when it is made, and ends with `leave`. */
export interface Member {
  /** Undefined while it isn't in the group. */
  readonly committer: Committer | undefined;
  /** A commit that was refused as stale will pass once the rebalance under way has ended. */
  readonly mayCatchUp: boolean;
  /** It has all that it was last given, and knows of no change to come. */
  readonly isSettled: boolean;
  readonly trouble: ClientError | undefined;
  metadataChanged(): void;
  /** The coordinator won't have it under its present `committer`. */
  refused(error: unknown): void;
  /** Never rejects. The partitions must have been given up. */
  leave(): Promise<void>;
}

export interface MemberParts {
  readonly settings: ConsumerSettings;
  readonly cluster: Cluster;
  readonly coordinatorLinks: Set<CoordinatorLink>;
  readonly subscription: Subscription;
  readonly ownership: Ownership;
  readonly assignor: OwnAssignor | undefined;
  readonly settled: () => void;
  readonly fail: (error: unknown) => void;
}

/** Leaves time to find another coordinator within the session. */
export function heartbeatTimeoutMs({ requestTimeoutMs, sessionTimeoutMs }: ConsumerSettings): number {
  return Math.min(requestTimeoutMs, sessionTimeoutMs / 2);
}

/** For an error that joining again can't mend. The partitions are lost first, so that nothing is committed for them. */
export function giveUp({ cluster, ownership, fail }: MemberParts, error: unknown): void {
  if (cluster.waits.isClosed) return;
  void ownership.loseAll(messageOf(error).replace(/\.$/, ''));
  fail(error);
}

/** Never rejects. If it fails, the group finds out at the end of the session. */
export async function sayGoodbye(
  coordinator: CoordinatorLink,
  send: () => Promise<{ errorCode: number }>,
): Promise<void> {
  for (let tries = 0; tries < GOODBYE_TRIES; tries++) {
    try {
      coordinator.check((await send()).errorCode, 'leave the group');
      return;
    } catch (error) {
      if (!mayRetry(error)) return;
    }
  }
}

/** Once the coordinator has been silent for a whole session, it may have given our partitions to another member. */
export class SessionWatch {
  private timer: Timer | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly timeoutMs: number,
    private readonly expired: (reason: string) => void,
  ) {}

  /** The coordinator answered a request, and saw it no earlier than this. */
  renew(sentAtMs: number): void {
    this.cancel();
    const reason = `the coordinator didn't answer for ${this.timeoutMs} ms`;
    this.timer = this.clock.after(sentAtMs + this.timeoutMs - this.clock.monotonicMs(), () => this.expired(reason));
  }

  cancel(): void {
    this.timer?.cancel();
  }
}
