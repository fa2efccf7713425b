import { Queue } from '../../base/queue';
import type { Timer } from '../../ports/clock';
import { ErrorCode } from '../../protocol/error-codes';
import type { Marker } from '../../protocol/records/control-batch';
import type { CoordinatorLog } from '../coordinator-log';
import { packBatches } from './record-batches';
import type { CoordinatorHost, CoordinatorKind, Outcome, StateMachine, Write } from './state-machine';

/** How writes fare. The codes are the log's. */
export interface WriteObserver {
  committed(): void;
  /** Nothing was written or replayed, so the state still equals the log. */
  refused(errorCode: ErrorCode): void;
  /** Records wait for followers. The state still equals the log. */
  stalled(errorCode: ErrorCode): void;
  /** The state may hold something that the log will lose. */
  inDoubt(errorCode: ErrorCode): void;
}

/** Followers are slow or too few. Only another leader can take the records away, and that ends the state anyway. */
const STALL_ERRORS: readonly ErrorCode[] = [ErrorCode.REQUEST_TIMED_OUT, ErrorCode.NOT_ENOUGH_REPLICAS_AFTER_APPEND];
/** A log with too few replicas fails a wait at once, so the next one begins after a pause. */
const STALL_PAUSE_MS = 100;

/** Clients of a coordinator understand few of a log's errors. */
export function coordinatorErrorOf(logError: ErrorCode): ErrorCode {
  switch (logError) {
    case ErrorCode.NONE:
    case ErrorCode.INVALID_PRODUCER_EPOCH:
      return logError;
    case ErrorCode.NOT_LEADER_OR_FOLLOWER:
    case ErrorCode.KAFKA_STORAGE_ERROR:
      return ErrorCode.NOT_COORDINATOR;
    case ErrorCode.MESSAGE_TOO_LARGE:
    case ErrorCode.RECORD_LIST_TOO_LARGE:
      return ErrorCode.UNKNOWN_SERVER_ERROR;
    default:
      return ErrorCode.COORDINATOR_NOT_AVAILABLE;
  }
}

/** One state machine, from its load until it is discarded, with the timers and the requests that depend on it. */
export class ShardState<Record, State extends StateMachine<Record>> {
  readonly machine: State;
  private readonly timers = new Set<Timer>();
  private readonly unanswered = new Set<(errorCode: ErrorCode) => void>();
  /** In offset order. */
  private readonly awaitingCommit = new Queue<{ endOffset: number; answer(failure?: ErrorCode): void }>();
  /** In offset order too. These outlast a stall. */
  private readonly followUps = new Queue<{ endOffset: number; done(): void }>();
  private stallTimer: Timer | undefined;
  private replayedOffset = 0;
  private committedOffset = 0;
  /** Nothing waits for the last of the replayed records any more. */
  private isStalled = false;
  private isDiscarded = false;

  constructor(
    private readonly log: CoordinatorLog,
    private readonly kind: CoordinatorKind<Record, State>,
    private readonly host: CoordinatorHost,
    private readonly observer: WriteObserver,
  ) {
    this.machine = kind.createState((delayMs, operation) => this.schedule(delayMs, operation), {
      epoch: log.epoch,
      write: (write) => this.write(write),
      whenCommitted: (done) => this.followUp(done),
    });
  }

  /** The tail of what was loaded may itself be uncommitted. */
  start(): void {
    const isEmpty = this.log.endOffset <= this.log.startOffset;
    if (isEmpty) this.committedOffset = this.log.endOffset;
    this.machine.loaded();
    if (!isEmpty) this.watchCommit(false);
  }

  /** Replies that show its effect wait for its commit, as they do for our own records. */
  replayMarker(marker: Marker): void {
    this.machine.replayMarker?.(marker);
    this.watchCommit(false);
  }

  run<Reply>(operation: (state: State) => Outcome<Record, Reply>): Promise<Reply | ErrorCode> {
    return new Promise((resolve) => {
      const answerOnceCommitted = (reply: Reply | ErrorCode): void => {
        const answer = (failure?: ErrorCode): void => {
          this.unanswered.delete(resolve);
          resolve(failure ?? reply);
        };
        if (this.committedOffset >= this.replayedOffset) {
          answer();
          return;
        }
        this.awaitingCommit.push({ endOffset: this.replayedOffset, answer });
        if (this.isStalled) this.watchCommit(false);
      };

      this.unanswered.add(resolve);
      const { write, reply } = operation(this.machine);
      const errorCode = this.write(write);
      if (errorCode !== ErrorCode.NONE) answerOnceCommitted(errorCode);
      else if (reply instanceof Promise) void reply.then(answerOnceCommitted);
      else answerOnceCommitted(reply);
    });
  }

  discard(errorCode: ErrorCode): void {
    this.isDiscarded = true;
    for (const timer of this.timers) timer.cancel();
    for (const answer of this.unanswered) answer(errorCode);
    this.timers.clear();
    this.unanswered.clear();
    this.machine.discarded?.();
  }

  private followUp(done: () => void): void {
    if (this.isDiscarded) return;
    const { endOffset } = this.log;
    if (endOffset <= this.committedOffset) {
      done();
      return;
    }
    this.followUps.push({ endOffset, done });
    if (this.isStalled) this.outlastStall();
  }

  private outlastStall(): void {
    if (this.followUps.first() === undefined) return;
    this.stallTimer ??= this.schedule(STALL_PAUSE_MS, () => {
      this.stallTimer = undefined;
      if (this.isStalled) this.watchCommit(false);
      return undefined;
    });
  }

  private schedule(delayMs: number, operation: () => Write<Record> | undefined): Timer {
    const cancel = (): void => {
      this.timers.delete(timer);
      timer.cancel();
    };
    const timer = this.host.clock.after(delayMs, () => {
      this.timers.delete(timer);
      this.write(operation());
    });
    this.timers.add(timer);
    // An append can end our leadership in the middle of an operation.
    if (this.isDiscarded) cancel();
    return { cancel };
  }

  private write(write: Write<Record> | undefined): ErrorCode {
    if (write === undefined) return ErrorCode.NONE;
    // An earlier write of the same operation may have ended our leadership.
    if (this.isDiscarded) return ErrorCode.NOT_COORDINATOR;
    const startOffset = this.log.endOffset;
    const errorCode = coordinatorErrorOf(this.appendAndReplay(write));
    write.afterAppend?.(errorCode);
    if (this.log.endOffset > startOffset) this.watchCommit(true);
    return errorCode;
  }

  /** A batch is replayed only after the log has taken it. So a full disk refuses writes and costs no reload. */
  private appendAndReplay(write: Write<Record>): ErrorCode {
    const { log, host } = this;
    const { maxBatchBytes } = log;
    const packing = { format: this.kind.format, maxBatchBytes, timestamp: host.clock.nowMs(), crc32c: host.crc32c };
    for (const batch of packBatches(write, packing)) {
      if (batch === 'too-large') {
        this.observer.refused(ErrorCode.MESSAGE_TOO_LARGE);
        return ErrorCode.MESSAGE_TOO_LARGE;
      }
      const startOffset = log.endOffset;
      const errorCode = log.append(batch.bytes);
      if (this.isDiscarded) return ErrorCode.NOT_LEADER_OR_FOLLOWER;
      // That is the producer's fault, and says nothing about the log.
      if (errorCode === ErrorCode.INVALID_PRODUCER_EPOCH) return errorCode;
      if (errorCode !== ErrorCode.NONE) {
        if (log.endOffset === startOffset) this.observer.refused(errorCode);
        else this.observer.inDoubt(errorCode);
        return errorCode;
      }
      for (const record of batch.records) this.machine.replay(record, write.producer?.producerId);
    }
    return ErrorCode.NONE;
  }

  private watchCommit(isOurWrite: boolean): void {
    if (this.isDiscarded) return;
    const { endOffset } = this.log;
    this.replayedOffset = endOffset;
    this.isStalled = false;
    this.log.whenCommitted(endOffset, this.kind.commitTimeoutMs, (errorCode) => {
      if (this.isDiscarded || endOffset <= this.committedOffset) return;
      if (errorCode === ErrorCode.NONE) {
        this.committedOffset = endOffset;
        if (isOurWrite) this.observer.committed();
        this.answerUpTo(endOffset);
        this.followUpTo(endOffset);
      } else if (STALL_ERRORS.includes(errorCode)) {
        this.isStalled ||= endOffset === this.replayedOffset;
        this.observer.stalled(errorCode);
        this.answerUpTo(endOffset, coordinatorErrorOf(errorCode));
        this.outlastStall();
      } else {
        this.observer.inDoubt(errorCode);
      }
    });
  }

  private followUpTo(endOffset: number): void {
    const { followUps } = this;
    while (!this.isDiscarded && (followUps.first()?.endOffset ?? Infinity) <= endOffset) followUps.shift()?.done();
  }

  private answerUpTo(endOffset: number, failure?: ErrorCode): void {
    const { awaitingCommit } = this;
    while ((awaitingCommit.first()?.endOffset ?? Infinity) <= endOffset) awaitingCommit.shift()?.answer(failure);
  }
}
