import type { RecordHeader } from '../../../protocol/records/batch-builder';
import type { JsonObject } from '../../internal-records/json-text';
import { bytesJson, type Content } from './content-decoders';

export interface DumpedRecord {
  readonly offset: bigint;
  readonly timestampType: string;
  readonly timestamp: bigint;
  readonly sequence: number;
  readonly isControl: boolean;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers: readonly RecordHeader[];
}

/** By number. Those after the two markers are in KRaft's log only. */
const CONTROL_TYPES = [
  'ABORT',
  'COMMIT',
  'LEADER_CHANGE',
  'SNAPSHOT_HEADER',
  'SNAPSHOT_FOOTER',
  'KRAFT_VERSION',
  'KRAFT_VOTERS',
];

export function recordLine(record: DumpedRecord, showsMetadata: boolean, content: Content | undefined): string {
  const [key, value] = content?.texts() ?? [];
  const metadata = showsMetadata ? metadataText(record) : '';
  const start = key === undefined ? metadata : `${showsMetadata ? metadata : '|'} key: ${key}`;
  return value === undefined ? start : `${start} payload: ${value}`;
}

function metadataText(record: DumpedRecord): string {
  const { offset, timestampType, timestamp, key, value, sequence, headers } = record;
  const text =
    `| offset: ${offset} ${timestampType}: ${timestamp} keySize: ${key?.length ?? -1} valueSize: ${value?.length ?? -1} ` +
    `sequence: ${sequence} headerKeys: [${headers.map((header) => header.key).join(',')}]`;
  if (!record.isControl) return text;
  const { number, controlType, coordinatorEpoch } = controlOf(record);
  if (coordinatorEpoch === null) return `${text} controlType: ${controlType}(${number})`;
  return `${text} endTxnMarker: ${controlType} coordinatorEpoch: ${coordinatorEpoch}`;
}

export function recordJson(record: DumpedRecord, showsMetadata: boolean, content: Content | undefined): JsonObject {
  if (!showsMetadata) return content?.json() ?? {};
  const { offset, timestamp, key, value, sequence, headers } = record;
  const { controlType = null, coordinatorEpoch = null } = record.isControl ? controlOf(record) : {};
  return {
    offset,
    timestamp,
    keyBytes: key?.length ?? null,
    valueBytes: value?.length ?? null,
    sequence,
    headers: headers.map((header) => ({ key: header.key, ...(content && { value: bytesJson(header.value) }) })),
    controlType,
    coordinatorEpoch,
    ...content?.json(),
  };
}

/** The key and the value each start with two bytes of version. */
function controlOf({ key, value }: DumpedRecord): {
  number: number;
  controlType: string;
  coordinatorEpoch: number | null;
} {
  const number = key !== null && key.length >= 4 ? key.readInt16BE(2) : -1;
  const isMarker = (number === 0 || number === 1) && value !== null && value.length >= 6;
  return {
    number,
    controlType: CONTROL_TYPES[number] ?? 'UNKNOWN',
    coordinatorEpoch: isMarker ? value.readInt32BE(2) : null,
  };
}
