import type { ConsumerRecord } from '../../client/api/common';
import type { Bytes, RecordRow } from '../api/records';

interface RowLimits {
  readonly keyBytes: number;
  readonly valueBytes: number;
  readonly headerCount: number;
  /** For all names and values together. */
  readonly headerBytes: number;
}

const MIB = 1024 * 1024;

export const PREVIEW: RowLimits = { keyBytes: 256, valueBytes: 1024, headerCount: 20, headerBytes: 1024 };
export const WHOLE: RowLimits = { keyBytes: MIB, valueBytes: 4 * MIB, headerCount: 1000, headerBytes: MIB };

/** It shares no memory with the record, so the fetch that brought it can be freed. */
export function rowOf(record: ConsumerRecord, limits: RowLimits): RecordRow {
  const key = cut(record.key, limits.keyBytes);
  const value = cut(record.value, limits.valueBytes);
  const headers: { key: string; value: Bytes | null }[] = [];
  let leftBytes = limits.headerBytes;
  for (const header of record.headers) {
    leftBytes -= header.key.length;
    if (leftBytes < 0 || headers.length === limits.headerCount) break;
    // A long one, such as a stack trace, leaves room for those after it.
    const bytes = Math.min(header.value?.length ?? 0, Math.floor(leftBytes / 2));
    headers.push({ key: header.key, value: cut(header.value, bytes) });
    leftBytes -= bytes;
  }
  const parts = [key, value, ...headers.map((header) => header.value)];
  return {
    partition: record.partition,
    offset: record.offset,
    timestampMs: record.timestamp < 0 ? null : record.timestamp,
    key,
    value,
    headers,
    headerCount: record.headers.length,
    isCut: headers.length < record.headers.length || parts.some((part) => part?.isCut),
  };
}

function cut(bytes: Buffer | null, maxBytes: number): Bytes | null {
  if (bytes === null) return null;
  return { base64: bytes.toString('base64', 0, maxBytes), sizeBytes: bytes.length, isCut: bytes.length > maxBytes };
}
