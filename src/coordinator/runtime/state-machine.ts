import type { Timer } from '../../ports/clock';
import type { Host } from '../../ports/host';
import type { ErrorCode } from '../../protocol/error-codes';
import type { BatchProducer, NewRecord } from '../../protocol/records/batch-builder';
import type { Marker } from '../../protocol/records/control-batch';

export type TransactionalProducer = Omit<BatchProducer, 'baseSequence'>;

/** What an operation wants in the log. Durable state changes only when these records are replayed. */
export interface Write<Record> {
  readonly records: readonly Record[];
  /** Any prefix of the records makes sense alone, so they may span batches. Otherwise they are all or nothing. */
  readonly isDivisible?: boolean;
  /** Makes the records part of this producer's transaction. The log refuses an epoch that is fenced. */
  readonly producer?: TransactionalProducer | undefined;
  /** Runs right after the replay, with NONE, or with the error for clients when the log refused the records. */
  readonly afterAppend?: (errorCode: ErrorCode) => void;
}

export interface Outcome<Record, Reply> {
  readonly write?: Write<Record>;
  /** A promise holds the request until a later operation resolves it. A refused write answers with its error instead. */
  readonly reply: Reply | ErrorCode | Promise<Reply | ErrorCode>;
}

/** Runs an operation later, unless the state is discarded first. */
export type Schedule<Record> = (delayMs: number, operation: () => Write<Record> | undefined) => Timer;

/** For work that goes on outside of requests and timers. Once the state is discarded, its methods do nothing. */
export interface ShardContext<Record> {
  /** Of our leadership. */
  readonly epoch: number;
  /** Returns the error for clients: NONE when the records were appended and replayed. Not for use inside a replay. */
  write(write: Write<Record>): ErrorCode;
  /** Waits for all that the log holds now, the batch being replayed included, however long that takes. */
  whenCommitted(done: () => void): void;
}

/** The state of one partition. The runtime cancels its timers and answers its held requests. */
export interface StateMachine<Record> {
  /** With a producer id, the record counts only if that producer's next marker is a commit. */
  replay(record: Record, producerId?: number): void;
  replayMarker?(marker: Marker): void;
  /** The whole log has been replayed, and timers may start. */
  loaded(): void;
  /** For a state that was loaded. */
  discarded?(): void;
}

export type RecordBytes = Omit<NewRecord, 'timestamp'>;

/** Skipping such a record could bring back what it deleted, so its partition is not served. */
export class UnreadableRecordError extends Error {
  override readonly name = 'UnreadableRecordError';
}

export interface RecordFormat<Record> {
  encode(record: Record): RecordBytes;
  /** Copies what it keeps. Throws UnreadableRecordError or MalformedMessageError. */
  decode(bytes: RecordBytes): Record;
}

/** All that sets one kind of coordinator apart from another. */
export interface CoordinatorKind<Record, State extends StateMachine<Record>> {
  readonly topic: string;
  readonly format: RecordFormat<Record>;
  readonly commitTimeoutMs: number;
  readonly loadBufferBytes: number;
  createState(schedule: Schedule<Record>, shard: ShardContext<Record>): State;
}

export type CoordinatorHost = Pick<Host, 'clock' | 'random' | 'logger' | 'crc32c' | 'compression'>;
