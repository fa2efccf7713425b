import { MillraceError } from '../../base/millrace-error';
import type { Crc32c } from '../../ports/checksum';
import { NodeTree, type NodeEffect, type TreeNode } from './node-tree';

const JOURNAL_FORMAT_VERSION = 1;

const HEADING = /^millrace metadata (\d{1,9})\n/;
const MAX_HEADING_BYTES = 32;
/** JSON escapes both of these bytes, so nothing that a user stores can pass for the start or end of a record. */
const RECORD_START = 0x1e;
const RECORD_END = 0x0a;
const CRC_DIGITS = 8;
const NODES_PER_SNAPSHOT_RECORD = 2000;
const SYNC_MARK = '"synced"';

/** A path alone is a deletion. */
type StoredEffect = [path: string] | [path: string, data: string, version: number, createdSequence: number];
type StoredWrite = [sequence: number, effects: StoredEffect[]];

interface JournalContent {
  readonly tree: NodeTree;
  readonly snapshotBytes: number;
  /** Where the last whole write ends. */
  readonly endBytes: number;
  /** The sync mark, and nothing else, follows. */
  readonly isMarked: boolean;
}

function crcText(payload: Uint8Array, crc32c: Crc32c): string {
  return crc32c(payload).toString(16).padStart(CRC_DIGITS, '0');
}

function encodeRecord(json: string, crc32c: Crc32c): Buffer {
  const payload = Buffer.from(json);
  return Buffer.concat([
    Buffer.of(RECORD_START),
    Buffer.from(crcText(payload, crc32c)),
    payload,
    Buffer.of(RECORD_END),
  ]);
}

function recordAt(bytes: Buffer, at: number, crc32c: Crc32c): { json: string; end: number } | undefined {
  if (bytes[at] !== RECORD_START) return undefined;
  const payloadAt = at + 1 + CRC_DIGITS;
  const payloadEnd = bytes.indexOf(RECORD_END, payloadAt);
  if (payloadEnd <= payloadAt) return undefined;
  const payload = bytes.subarray(payloadAt, payloadEnd);
  if (bytes.toString('latin1', at + 1, payloadAt) !== crcText(payload, crc32c)) return undefined;
  return { json: payload.toString(), end: payloadEnd + 1 };
}

function storedPut(path: string, node: TreeNode): StoredEffect {
  return [path, node.data, node.version, node.createdSequence];
}

/** Written after each sync and overwritten by the next write. It proves that what comes before it was once whole. */
export function encodeSyncMark(crc32c: Crc32c): Buffer {
  return encodeRecord(SYNC_MARK, crc32c);
}

export function encodeWrite(sequence: number, effects: readonly NodeEffect[], crc32c: Crc32c): Buffer {
  const stored = effects.map(({ path, node, kind }) => (kind === 'deleted' ? [path] : storedPut(path, node)));
  return encodeRecord(JSON.stringify([sequence, stored]), crc32c);
}

/** The start of a journal, in slices: the heading, the count of records in the snapshot, and those records. */
export function* encodeSnapshot(tree: NodeTree, crc32c: Crc32c): Generator<Buffer> {
  const nodes = [...tree.persistentNodes()];
  const recordCount = Math.max(1, Math.ceil(nodes.length / NODES_PER_SNAPSHOT_RECORD));
  yield Buffer.concat([
    Buffer.from(`millrace metadata ${JOURNAL_FORMAT_VERSION}\n`),
    encodeRecord(JSON.stringify({ snapshotRecords: recordCount }), crc32c),
  ]);
  for (let index = 0; index < recordCount; index++) {
    const slice = nodes.slice(index * NODES_PER_SNAPSHOT_RECORD, (index + 1) * NODES_PER_SNAPSHOT_RECORD);
    yield encodeRecord(JSON.stringify([tree.sequence, slice.map(([path, node]) => storedPut(path, node))]), crc32c);
  }
}

function replay(tree: NodeTree, json: string): void {
  const [sequence, effects] = JSON.parse(json) as StoredWrite;
  tree.sequence = sequence;
  for (const effect of effects) {
    if (effect.length === 1) tree.remove(effect[0]);
    else tree.put(effect[0], { data: effect[1], version: effect[2], createdSequence: effect[3] });
  }
}

function unusable(path: string, cause: string): MillraceError {
  return new MillraceError('METADATA_UNUSABLE', `${path} ${cause}. Nothing was changed; restore it from a backup.`);
}

function headingBytes(bytes: Buffer, path: string): number {
  if (bytes.length === 0) throw unusable(path, 'is empty');
  const heading = HEADING.exec(bytes.toString('latin1', 0, MAX_HEADING_BYTES));
  const version = Number(heading?.[1]);
  if (version > JOURNAL_FORMAT_VERSION) {
    throw new MillraceError(
      'NEWER_FORMAT',
      `${path} has format ${version}, and this Millrace reads up to ${JOURNAL_FORMAT_VERSION}. Run a newer Millrace.`,
    );
  }
  if (heading === null || version !== JOURNAL_FORMAT_VERSION) throw unusable(path, 'is damaged at byte 0');
  return heading[0].length;
}

/**
 * Each write is synced before the next begins, so a crash can tear only the last. A bad record with a good one, or
 * the sync mark, anywhere after it is damage, and dropping it would forget what was acknowledged.
 */
export function decodeJournal(bytes: Buffer, path: string, crc32c: Crc32c): JournalContent {
  const tree = new NodeTree();
  let at = headingBytes(bytes, path);
  const damaged = (): MillraceError => unusable(path, `is damaged at byte ${at}`);
  const takeSnapshotRecord = (): string => {
    const record = recordAt(bytes, at, crc32c);
    if (record === undefined || record.json === SYNC_MARK) throw damaged();
    at = record.end;
    return record.json;
  };

  const { snapshotRecords } = JSON.parse(takeSnapshotRecord()) as { snapshotRecords: number };
  for (let index = 0; index < snapshotRecords; index++) replay(tree, takeSnapshotRecord());
  const snapshotBytes = at;

  let record = recordAt(bytes, at, crc32c);
  for (; record !== undefined && record.json !== SYNC_MARK; record = recordAt(bytes, at, crc32c)) {
    replay(tree, record.json);
    at = record.end;
  }
  for (let later = bytes.indexOf(RECORD_START, at + 1); later >= 0; later = bytes.indexOf(RECORD_START, later + 1)) {
    if (recordAt(bytes, later, crc32c) !== undefined) throw damaged();
  }
  return { tree, snapshotBytes, endBytes: at, isMarked: record?.end === bytes.length };
}
