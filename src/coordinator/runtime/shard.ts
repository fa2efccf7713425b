import { Backoff } from '../../base/backoff';
import type { Timer } from '../../ports/clock';
import type { LogFields } from '../../ports/logger';
import { ErrorCode, errorNameOf } from '../../protocol/error-codes';
import type { CoordinatorLog } from '../coordinator-log';
import { type LoadFailure, replayLog } from './log-replay';
import { coordinatorErrorOf, ShardState, type WriteObserver } from './shard-state';
import type { CoordinatorHost, CoordinatorKind, Outcome, StateMachine } from './state-machine';

const FIRST_RELOAD_DELAY_MS = 50;
const LONGEST_RELOAD_DELAY_MS = 10_000;

/** One partition of an internal topic while we lead it: loads its state, and loads it again when it falls into doubt. */
export class Shard<Record, State extends StateMachine<Record>> implements WriteObserver {
  private state: ShardState<Record, State> | undefined;
  /** The answer to every request while there is no state. */
  private absence: ErrorCode = ErrorCode.COORDINATOR_LOAD_IN_PROGRESS;
  private reloadTimer: Timer | undefined;
  private readonly reloadBackoff = new Backoff(FIRST_RELOAD_DELAY_MS, LONGEST_RELOAD_DELAY_MS);
  private lastRefusal: ErrorCode = ErrorCode.NONE;
  private isStallLogged = false;
  private isClosed = false;
  private readonly loadWaiters = new Set<() => void>();

  constructor(
    private readonly partition: number,
    private readonly log: CoordinatorLog,
    private readonly kind: CoordinatorKind<Record, State>,
    private readonly host: CoordinatorHost,
  ) {
    // A load under way finds the marker in the log.
    log.onMarker((marker) => this.state?.replayMarker(marker));
  }

  /** Undefined until it is loaded. */
  get machine(): State | undefined {
    return this.state?.machine;
  }

  get isLoading(): boolean {
    return this.state === undefined && this.absence === ErrorCode.COORDINATOR_LOAD_IN_PROGRESS;
  }

  run<Reply>(operation: (state: State) => Outcome<Record, Reply>): Promise<Reply | ErrorCode> {
    return this.state?.run(operation) ?? Promise.resolve(this.absence);
  }

  /** Resolves when a load under way has ended, in whichever way, or after `limitMs`. */
  whenLoadEnds(limitMs: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = this.host.clock.after(limitMs, () => wake());
      const wake = (): void => {
        timer.cancel();
        this.loadWaiters.delete(wake);
        resolve();
      };
      this.loadWaiters.add(wake);
    });
  }

  /** An empty partition is ready when this returns. */
  load(): void {
    const { log, kind, host } = this;
    const state = new ShardState(log, kind, host, this);
    if (log.startOffset >= log.endOffset) {
      this.serve(state);
      return;
    }
    this.absence = ErrorCode.COORDINATOR_LOAD_IN_PROGRESS;
    void replayLog(
      log,
      {
        bufferBytes: kind.loadBufferBytes,
        isWanted: () => !this.isClosed,
        replay: (record, producerId) => state.machine.replay(kind.format.decode(record), producerId),
        replayMarker: (marker) => state.machine.replayMarker?.(marker),
        caughtUp: () => this.serve(state),
      },
      host,
    ).then((failure) => {
      if (failure !== undefined && !this.isClosed) this.loadFailed(failure);
    });
  }

  close(): void {
    this.isClosed = true;
    this.reloadTimer?.cancel();
    this.discard(ErrorCode.NOT_COORDINATOR);
    this.endLoad();
  }

  committed(): void {
    this.reloadBackoff.reset();
    this.lastRefusal = ErrorCode.NONE;
    this.isStallLogged = false;
  }

  refused(errorCode: ErrorCode): void {
    if (errorCode === this.lastRefusal) return;
    this.lastRefusal = errorCode;
    this.host.logger.warn(
      "A coordinator's log refuses writes",
      this.fields({ error: errorNameOf(errorCode), maxMessageBytes: this.log.maxBatchBytes }),
    );
  }

  stalled(errorCode: ErrorCode): void {
    if (this.isStallLogged) return;
    this.isStallLogged = true;
    this.host.logger.warn(
      "A coordinator's records aren't being committed, so its clients must wait",
      this.fields({ error: errorNameOf(errorCode) }),
    );
  }

  inDoubt(errorCode: ErrorCode): void {
    this.host.logger.warn(
      "A coordinator's write may be lost, so it will reload its state",
      this.fields({ error: errorNameOf(errorCode) }),
    );
    this.discard(coordinatorErrorOf(errorCode));
    this.reloadLater();
  }

  private serve(state: ShardState<Record, State>): void {
    this.state = state;
    state.start();
    this.endLoad();
  }

  private endLoad(): void {
    for (const wake of this.loadWaiters) wake();
  }

  private discard(errorCode: ErrorCode): void {
    this.state?.discard(errorCode);
    this.state = undefined;
    this.absence = ErrorCode.COORDINATOR_LOAD_IN_PROGRESS;
  }

  private loadFailed({ isTransient, offset, cause }: LoadFailure): void {
    this.absence = ErrorCode.COORDINATOR_NOT_AVAILABLE;
    this.endLoad();
    this.log.suspectDamageAt(offset);
    if (isTransient) {
      this.host.logger.warn("A coordinator can't read its log, and will try again", this.fields({ offset, cause }));
      this.reloadLater();
    } else {
      this.host.logger.error(
        "A coordinator's log holds a record that is damaged or from a newer release, so its partition is not served",
        this.fields({ offset, cause }),
      );
    }
  }

  private reloadLater(): void {
    this.reloadTimer = this.host.clock.after(this.reloadBackoff.nextMs(), () => this.load());
  }

  private fields(details: LogFields): LogFields {
    return { topic: this.kind.topic, partition: this.partition, ...details };
  }
}
