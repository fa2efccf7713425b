import type { Uuid } from '../../base/uuid';
import type { Timer } from '../../ports/clock';
import type { ConsumerRecord, PartitionOffset, TopicPartition } from '../api/common';
import type { HandlerContext } from '../api/consumer';
import type { ClientError } from '../client-error';
import { deferred, type Deferred } from '../thenable';
import { RecordStream, type StreamParts } from './fetching/record-stream';

export interface Search {
  /** The group's offset, or what ListOffsets takes as a time. */
  readonly goal: 'committed' | number;
  isUnderWay: boolean;
  /** Why the last try failed. */
  trouble?: ClientError;
}

export interface CursorEvents {
  /** It may have a record to hand out. */
  offered(cursor: Cursor): void;
  needsFetch(): void;
  /** Its position, or the end of what is finished, may have changed. */
  moved(): void;
  damaged(error: ClientError): void;
}

/**
 * One assigned partition. Its records go from the stream to `held` while the user has them, and are then either
 * finished or given back. So the finished ones are always one contiguous run.
 */
export class Cursor implements TopicPartition {
  /** It has one of these two. */
  stream: RecordStream | undefined;
  search: Search | undefined = { goal: 'committed', isUnderWay: false };
  /** 'new' lasts until the user has heard of it. After 'open', no record is handed out. */
  stage: 'new' | 'open' | 'closing' | 'gone' = 'new';
  isPaused = false;
  isPositionWanted = false;
  /** The user's code has it, or is about to. */
  isClaimed = false;
  /** The end of what was finished at the last commit. */
  settledOffset: number | undefined;
  readonly held: ConsumerRecord[] = [];

  // For the fetcher.
  /** Of the topic that the position is in, from its first fetch on. */
  topicId: Uuid | undefined;
  isFetchBlocked = false;
  servedAt = 0;
  endOffset: number | undefined;
  /** Why the last fetch failed. */
  fetchTrouble: ClientError | undefined;
  /** Since when its leader has seemed to be one that has been replaced. */
  doubtedSinceMs: number | undefined;

  /** When its handler was last called, or Infinity while it waits for its turn. */
  calledAtMs = Infinity;

  // For the failure policy.
  failureCount = 0;
  /** It counts only while `failureCount` is above 0. */
  lastFailure: ClientError | undefined;
  retryTimer: Timer | undefined;
  /** Up to here, records are handed out one at a time, to find the one that made their batch fail. */
  suspectUntil = -1;

  /** Given back, last first. */
  private readonly returned: ConsumerRecord[] = [];
  /** An epoch that is valid at the first record that is held or given back. */
  private unfinishedEpoch = -1;
  private lastTakenOffset = -1;
  private released: Deferred | undefined;
  private aborter: AbortController | undefined;
  private handlerContext: HandlerContext | undefined;

  constructor(
    readonly topic: string,
    readonly partition: number,
    private readonly parts: StreamParts,
    private readonly events: CursorEvents,
  ) {}

  get isOpen(): boolean {
    return this.stage === 'open';
  }

  /** The callback for a new partition may seek, so no search starts during it unless it asks for the position. */
  get maySearch(): boolean {
    return this.isOpen || this.isPositionWanted;
  }

  get context(): HandlerContext {
    return (this.handlerContext ??= { signal: (this.aborter ??= new AbortController()).signal });
  }

  get mayHandOut(): boolean {
    return this.stage === 'open' && !this.isPaused && this.retryTimer === undefined;
  }

  get isReady(): boolean {
    return this.mayHandOut && !this.isClaimed && (this.held.length > 0 || this.peek() !== undefined);
  }

  get holdsSuspect(): boolean {
    return (this.held[0]?.offset ?? Infinity) <= this.suspectUntil;
  }

  /** Where to go on from if all that is unfinished is read again. Undefined while there is no position. */
  get finished(): PartitionOffset | undefined {
    const first = this.held[0];
    return first === undefined ? this.handedOut : this.at(first.offset, this.unfinishedEpoch);
  }

  get handedOut(): PartitionOffset | undefined {
    const next = this.returned.at(-1);
    if (next !== undefined) return this.at(next.offset, this.held.length === 0 ? this.unfinishedEpoch : -1);
    return this.stream && this.at(this.stream.position, this.stream.epoch);
  }

  /** If it is the last record handed out, that is past any markers behind it. */
  after(offset: number): PartitionOffset {
    return (
      (offset === this.lastTakenOffset && this.returned.length === 0 ? this.handedOut : undefined) ??
      this.at(offset + 1, -1)
    );
  }

  /** Forgets what is held, though a handler may still have it. */
  moveTo(offset: number, epoch: number): void {
    this.forget();
    this.refetchFrom(offset, epoch);
  }

  lookFor(goal: number): void {
    this.forget();
    this.goOnAt(goal);
  }

  /** Unlike `lookFor`, it keeps the records that are unfinished. */
  goOnAt(goal: number): void {
    this.stream = undefined;
    this.search = { goal, isUnderWay: false };
    this.events.needsFetch();
  }

  /** Drops what the stream has buffered. */
  refetchFrom(offset: number, epoch: number): void {
    this.search = undefined;
    this.stream = new RecordStream(this, offset, epoch, this.parts, {
      inflated: () => this.noteArrival(),
      drained: () => this.events.needsFetch(),
    });
    this.events.needsFetch();
    this.events.moved();
  }

  /** The stream has more. Looking at it takes the position past markers, whether or not anyone is reading. */
  noteArrival(): void {
    this.peek();
    this.events.moved();
    this.events.offered(this);
  }

  peek(): ConsumerRecord | undefined {
    const { returned, stream } = this;
    if (returned.length > 0) return returned[returned.length - 1];
    const record = stream?.peek();
    // Not before those ahead of it are finished, so that they are committed.
    if (stream?.damage !== undefined && this.held.length === 0 && this.isOpen) this.events.damaged(stream.damage);
    return record;
  }

  /** Takes the record that `peek` gave. */
  hold(record: ConsumerRecord): void {
    const { stream } = this;
    if (this.returned.pop() === undefined && stream !== undefined) {
      stream.advance();
      if (this.held.length === 0) this.unfinishedEpoch = stream.epoch;
      stream.peek();
    }
    this.held.push(record);
    this.lastTakenOffset = record.offset;
  }

  /** Takes the record that `peek` gave as finished, for a reader that holds none. */
  pass(): void {
    this.stream?.advance();
    this.stream?.peek();
  }

  /** After a wait, and before the user sees what is held. False if a seek, a pause or a rebalance has taken it back. */
  keepHeld(): boolean {
    if (!this.mayHandOut) this.giveBack();
    return this.held.length > 0;
  }

  finish(): void {
    if (this.held.length === 0) return;
    while (this.held.pop() !== undefined);
    this.failureCount = 0;
    // Those that were given back may be of a later epoch.
    if (this.returned.length > 0) this.unfinishedEpoch = -1;
    this.events.moved();
  }

  giveBack(count = this.held.length): void {
    for (const record of this.held.splice(this.held.length - count).reverse()) this.returned.push(record);
  }

  /** What a loop left held when it ended early is handed out again. */
  claim(): void {
    if (this.held.length > 0) this.giveBack();
    this.isClaimed = true;
  }

  release(): void {
    this.isClaimed = false;
    this.released?.resolve();
    this.released = undefined;
    this.events.offered(this);
  }

  /** Hands out no more, and resolves once the user's code has let go of it. */
  stop(): Promise<void> {
    if (this.stage !== 'gone') this.stage = 'closing';
    this.retryTimer?.cancel();
    return this.isClaimed ? (this.released ??= deferred()).promise : Promise.resolve();
  }

  /** Tells a running handler that its work can't be committed. */
  abandon(reason: Error): void {
    this.stage = 'gone';
    this.retryTimer?.cancel();
    if (this.isClaimed) (this.aborter ??= new AbortController()).abort(reason);
  }

  /** For a handler that may never end: it is told, and not waited for. */
  interrupt(reason: Error): void {
    void this.stop();
    (this.aborter ??= new AbortController()).abort(reason);
    this.release();
  }

  forget(): void {
    this.held.length = this.returned.length = this.failureCount = 0;
    this.suspectUntil = this.lastTakenOffset = -1;
    // The new position is in whichever topic has the name now.
    this.topicId = undefined;
    this.retryTimer?.cancel();
    this.retryTimer = undefined;
  }

  private at(offset: number, leaderEpoch: number): PartitionOffset {
    return { topic: this.topic, partition: this.partition, offset, leaderEpoch };
  }
}
