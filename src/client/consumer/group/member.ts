import type { Clock, Timer } from '../../../ports/clock';
import type { ClientError } from '../../client-error';
import type { Cluster } from '../../cluster/cluster';
import type { Committer } from '../../cluster/group-offsets';
import type { ConsumerSettings } from '../../settings/consumer-settings';
import type { Ownership } from '../ownership';
import type { Subscription } from '../subscription';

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
  /** One try, which never rejects. The partitions must have been given up. */
  leave(): Promise<void>;
}

export interface MemberParts {
  readonly settings: ConsumerSettings;
  readonly cluster: Cluster;
  readonly subscription: Subscription;
  readonly ownership: Ownership;
  readonly settled: () => void;
  readonly fail: (error: unknown) => void;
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
