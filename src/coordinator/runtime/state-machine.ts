import type { Timer } from '../../ports/clock';
import type { Host } from '../../ports/host';
import type { ErrorCode } from '../../protocol/error-codes';
import type { NewRecord } from '../../protocol/records/batch-builder';

/** What an operation wants in the log. Durable state changes only when these records are replayed. */
export interface Write<Record> {
  readonly records: readonly Record[];
  /** Any prefix of the records makes sense alone, so they may span batches. Otherwise they are all or nothing. */
  readonly isDivisible?: boolean;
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

/** The state of one partition. It needs no teardown: the runtime cancels its timers and answers its held requests. */
export interface StateMachine<Record> {
  replay(record: Record): void;
  /** The whole log has been replayed, and timers may start. */
  loaded(): void;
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
  createState(schedule: Schedule<Record>): State;
}

export type CoordinatorHost = Pick<Host, 'clock' | 'random' | 'logger' | 'crc32c' | 'compression'>;
