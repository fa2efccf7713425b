import type { Random } from '../ports/random';
import { TEMPORARY_SUFFIX } from '../ports/whole-files';

export const TOPIC_ID_FILE = 'partition.metadata';
export const CHECKPOINT_FILE = 'recovery-checkpoint';
export const FLUSH_MARK_FILE = 'flush-mark';
export const EPOCHS_FILE = 'leader-epoch-checkpoint';
export const SYNC_FAILED_FILE = 'sync-failed';
export const TRUNCATING_FILE = 'truncating';
export const DELETED_SUFFIX = '.deleted';

export const SEGMENT_FILE_KINDS = ['log', 'index', 'timeindex', 'txnindex'] as const;

/** The files that are named by an offset, or in the case of `swap` by a count. */
type OffsetFileKind = (typeof SEGMENT_FILE_KINDS)[number] | 'snapshot' | 'start' | 'restart' | 'swap';

/** Why a partition's folder lost its name. Only the first kind is removed. */
export type FolderFate = 'delete' | 'stray' | 'damaged';

const FIXED_NAMES = new Set([
  TOPIC_ID_FILE,
  CHECKPOINT_FILE,
  FLUSH_MARK_FILE,
  EPOCHS_FILE,
  SYNC_FAILED_FILE,
  TRUNCATING_FILE,
]);
const OFFSET_DIGITS = 20;
const OFFSET_FILE = /^(\d{20})\.([a-z]+)$/;
const RECORDS_FILE = /^\d{20}\.(log|.+\.damaged)$/;
const GAP_FILE = /^(\d+)-(\d+)\.gap$/;
const PARTITION_FOLDER = /^([\w.-]{1,249})-(0|[1-9]\d{0,9})$/;
const DELETED_FOLDER = /\.[0-9a-f]{32}-delete$/;
/** Leaves room for the suffix within the 255 bytes that a name may have. */
const RETIRED_NAME_CHARACTERS = 200;

export function offsetFileName(offset: number, kind: OffsetFileKind): string {
  return `${String(offset).padStart(OFFSET_DIGITS, '0')}.${kind}`;
}

/** In rising order. */
export function offsetsOfFiles(names: Iterable<string>, kind: OffsetFileKind): number[] {
  const offsets: number[] = [];
  for (const name of names) {
    const match = OFFSET_FILE.exec(name);
    if (match?.[2] === kind) offsets.push(Number(match[1]));
  }
  return offsets.sort((left, right) => left - right);
}

/** An empty file, which says that the segment at `to` follows the one that ends at `from`, with no batch between. */
export function gapFileName(from: number, to: number): string {
  return `${from}-${to}.gap`;
}

/** Undefined for any other file. */
export function endOfGapFile(name: string): number | undefined {
  const to = GAP_FILE.exec(name)?.[2];
  return to === undefined ? undefined : Number(to);
}

/** Whether a log can have such a file, also on its way in or out. */
export function isLogFileName(name: string): boolean {
  const suffix = [DELETED_SUFFIX, TEMPORARY_SUFFIX].find((known) => name.endsWith(known));
  if (suffix !== undefined) return isLogFileName(name.slice(0, -suffix.length));
  return FIXED_NAMES.has(name) || OFFSET_FILE.test(name) || GAP_FILE.test(name);
}

/** A segment, or bytes that were kept because of their damage. */
export function mayHoldRecords(name: string): boolean {
  return RECORDS_FILE.test(name);
}

export function partitionFolderName(topic: string, partition: number): string {
  return `${topic}-${partition}`;
}

export function parsePartitionFolderName(name: string): { topic: string; partition: number } | undefined {
  const [, topic, partition] = PARTITION_FOLDER.exec(name) ?? [];
  return topic === undefined ? undefined : { topic, partition: Number(partition) };
}

/** A name that no partition can have, since it doesn't end in a number. */
export function retiredFolderName(name: string, fate: FolderFate, random: Random): string {
  return `${name.slice(0, RETIRED_NAME_CHARACTERS)}.${random.bytes(16).toString('hex')}-${fate}`;
}

export function isDeletedFolderName(name: string): boolean {
  return DELETED_FOLDER.test(name);
}
