import type { Change, Query } from './call';

/**
 * Every call is short and stands alone. Long work is a series of steps, each given the `cursor` of the last, so that to
 * cancel is to stop asking. A cursor is opaque text that is safe in a URL, of up to about 8 characters a partition.
 */
export interface RecordCalls {
  readRecords: Query<PageAsk, RecordPage>;
  readRecord: Query<RecordPlace, RecordLookup>;
  tailRecords: Query<TailAsk, TailStep>;
  searchRecords: Query<SearchAsk, SearchStep>;
  produce: Change<ProduceAsk, RecordPlace>;
  resend: Change<ResendAsk, RecordPlace>;
  previewRedrive: Query<RedrivePreviewAsk, RedrivePreviewStep>;
  redrive: Change<RedriveAsk, RedriveStep>;
}

export const RECORDS_PER_PAGE = 50;
/** In one answer of a tail or a search. */
export const MAX_ROWS_PER_STEP = 100;
export const MAX_CONDITIONS = 10;
export const MAX_CONDITION_LENGTH = 1000;
export const MAX_HEADERS_TO_PRODUCE = 100;
export const MAX_DESTINATIONS = 100;
/** A zero and a schema's id, which a schema registry's serializers put first. */
export const SCHEMA_PREFIX_BYTES = 5;

export interface RecordPlace {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
}

export interface Bytes {
  /** All of them, or only the first if `isCut`. A cut may fall inside a character. */
  readonly base64: string;
  /** Of the whole. */
  readonly sizeBytes: number;
  readonly isCut: boolean;
}

export interface RecordRow {
  readonly partition: number;
  readonly offset: number;
  /** Null if the record has none. */
  readonly timestampMs: number | null;
  readonly key: Bytes | null;
  readonly value: Bytes | null;
  /** The first of `headerCount`. */
  readonly headers: readonly { readonly key: string; readonly value: Bytes | null }[];
  readonly headerCount: number;
  /** Whether anything at all was cut or left out. */
  readonly isCut: boolean;
}

/** Partitions that couldn't be read, gathered by cause. The rest of the answer holds without them. */
export interface Unread {
  readonly partitions: readonly number[];
  /** A sentence. */
  readonly reason: string;
}

export interface Scope {
  readonly topic: string;
  /** By default all. */
  readonly partitions?: readonly number[] | undefined;
  /** By default `read_committed`, which hides aborted records and all from an open transaction on. */
  readonly isolation?: 'read_committed' | 'read_uncommitted' | undefined;
}

/** The record at an offset or a time is included, whichever way the page reads. An offset holds for each partition. */
type PageStart =
  | { readonly at: 'newest' | 'oldest' }
  | { readonly at: 'offset'; readonly offset: number }
  | { readonly at: 'time'; readonly timeMs: number }
  | { readonly at: 'cursor'; readonly cursor: string };

export type Direction = 'older' | 'newer';

export interface PageAsk extends Scope {
  readonly start: PageStart;
  /** `older` from `newest` or a page's `olderCursor`, and `newer` from `oldest` or its `newerCursor`. */
  readonly toward: Direction;
}

export interface RecordPage {
  /** Always newest first: by offset within a partition, and by time between them. */
  readonly rows: readonly RecordRow[];
  readonly olderCursor: string;
  /** A tail may start from it too. */
  readonly newerCursor: string;
  readonly hasOlder: boolean;
  readonly hasNewer: boolean;
  readonly unread: readonly Unread[];
  /** From the start to the end of the partitions read. */
  readonly totalOffsets: number;
  /** Those past the end that `read_committed` sees, because a transaction is open. */
  readonly heldBackOffsets: number;
}

export interface RecordLookup {
  /** Cut only past 4 MiB: `recordBytesUrl` gives all. Null if there is none at this offset. */
  readonly record: RecordRow | null;
  /**
   * With a record: `committed`, `aborted`, or `unsettled` (in or behind an open transaction). Without: `deleted` (before
   * the start), `unwritten` (at or past the end) or `empty` (compacted away, or a transaction's marker).
   */
  readonly state: 'committed' | 'aborted' | 'unsettled' | 'deleted' | 'unwritten' | 'empty';
  /** Of the nearest records in the partition. */
  readonly previousOffset: number | null;
  readonly nextOffset: number | null;
  readonly startOffset: number;
  readonly endOffset: number;
  /** The topic that its headers name, if it is a dead letter. */
  readonly originTopic: string | null;
}

export const SUBJECTS = ['anywhere', 'key', 'value', 'header', 'field'] as const;
export const TESTS = ['equals', 'differs', 'contains', 'exists', 'missing', '<', '<=', '>', '>='] as const;

export interface Condition {
  /** `anywhere` is the key, the value or any header's value. `field` is a JSON field of the value. */
  readonly on: (typeof SUBJECTS)[number];
  /** A header's name, or a field's path (see field-path.ts). */
  readonly name?: string | undefined;
  /** `exists` means not null for a key or a value, so `missing` on the value finds tombstones. */
  readonly test: (typeof TESTS)[number];
  /** Without quotes. Not for `exists` and `missing`. */
  readonly text?: string | undefined;
  readonly ignoresCase?: boolean | undefined;
  /** The text is bytes in hex. For `equals`, `differs` and `contains`, and not on a field. */
  readonly isHex?: boolean | undefined;
}

/** All must hold. */
export type Filter = readonly Condition[];

export interface TailAsk extends Scope {
  readonly filter?: Filter | undefined;
  /** Null starts at the present end, and gives no rows. */
  readonly cursor: string | null;
}

/** It never waits for records: ask again after a pause. */
export interface TailStep {
  /** The newest since the cursor, newest first. */
  readonly rows: readonly RecordRow[];
  readonly cursor: string;
  readonly newOffsets: number;
  /** Those of `newOffsets` that were passed over unseen, to keep up. */
  readonly skippedOffsets: number;
  readonly unread: readonly Unread[];
}

/** A `from` is included and a `to` is not. Offsets hold for each partition. */
export interface Selection extends Scope {
  readonly fromOffset?: number | undefined;
  readonly toOffset?: number | undefined;
  readonly fromTimeMs?: number | undefined;
  readonly toTimeMs?: number | undefined;
  readonly filter?: Filter | undefined;
}

/** The first step fixes the range, so what is written later isn't part of it. */
export interface Progress {
  /** Null when it is done. */
  readonly cursor: string | null;
  /** Of all steps so far. */
  readonly doneOffsets: number;
  readonly totalOffsets: number;
}

/** Each step repeats the first one's ask, but for the cursor. */
export interface SearchAsk extends Selection {
  /** `older` begins with the newest records. */
  readonly toward: Direction;
  readonly cursor: string | null;
}

export interface SearchStep extends Progress {
  /** This step's hits, newest first. Steps overlap in time, so sort what you gather. */
  readonly rows: readonly RecordRow[];
  /** Given up in this step, and not named again. */
  readonly unread: readonly Unread[];
}

export type BytesToSend = { readonly encoding: 'text' | 'base64' | 'hex'; readonly data: string } | null;

export interface ProduceAsk {
  readonly topic: string;
  /** By default the key chooses, as in Java's client. */
  readonly partition?: number | undefined;
  readonly key: BytesToSend;
  readonly value: BytesToSend;
  readonly headers: readonly { readonly key: string; readonly value: BytesToSend }[];
}

export interface ResendAsk {
  readonly record: RecordPlace;
  readonly toTopic: string;
  /** By default its own in the same topic, the one it came from in a dead letter's origin, or else by its key. */
  readonly toPartition?: number | undefined;
}

export interface RedriveSource extends Omit<Selection, 'isolation'> {
  /** Null sends each record to the origin that its headers name. */
  readonly toTopic: string | null;
}

export interface RedrivePreviewAsk extends RedriveSource {
  readonly cursor: string | null;
}

export interface Destination {
  /** Null for the records whose headers name no origin. */
  readonly topic: string | null;
  readonly recordCount: number;
  /** A sentence that says why these records will be left out. Never null if `topic` is. */
  readonly problem: string | null;
}

export interface RedrivePreviewStep extends Progress {
  /** This step's counts: add them up by topic. */
  readonly destinations: readonly Destination[];
  /** The cursor for the first `redrive`. It covers exactly the range that is previewed. */
  readonly startCursor: string;
}

/** Each step repeats the preview's source. A step that is asked for twice, as after a lost reply, is done once. */
export interface RedriveAsk extends RedriveSource {
  /** The preview's destinations that have no problem. Records for any other are left out. */
  readonly confirmedTopics: readonly string[];
  readonly cursor: string;
}

export interface RedriveStep extends Progress {
  /** These three are of this step alone. */
  readonly sentCount: number;
  readonly leftOutCount: number;
  /** Deleted from the dead-letter topic since the preview. */
  readonly deletedOffsets: number;
  /** Stop and show it. `cursor` then tries again from this record, and repeats none that was acknowledged. */
  readonly failure: RedriveFailure | null;
}

export interface RedriveFailure {
  readonly partition: number;
  readonly offset: number;
  readonly message: string;
  /** Sent but never acknowledged: trying again may store these twice. */
  readonly doubtfulCount: number;
  /** Goes on without this one record. Null if it was reading that failed. */
  readonly skipCursor: string | null;
}

/** NDJSON that `millrace import` reads. */
export function exportUrl(selection: Selection): string {
  return `/api/downloads/records?selection=${encodeURIComponent(JSON.stringify(selection))}`;
}

/** A key or a value as a file, whole. */
export function recordBytesUrl({ topic, partition, offset }: RecordPlace, part: 'key' | 'value'): string {
  return `/api/downloads/record?topic=${encodeURIComponent(topic)}&partition=${partition}&offset=${offset}&part=${part}`;
}
