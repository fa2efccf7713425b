import { messageOf } from '../../../base/millrace-error';
import { systemCompression } from '../../../platform/compression/compression';
import type { Decompressed } from '../../../ports/compression';
import { BatchField, codecOf, NO_SEQUENCE, payloadOf, SEQUENCE_MODULUS } from '../../../protocol/records/batch-header';
import { RecordCursor } from '../../../protocol/records/record-cursor';
import { MAX_INFLATED_BYTES } from '../../../protocol/records/record-reader';
import type { BatchSummary } from './batch-summary';
import type { Content, DecodeContent } from './content-decoders';
import { recordJson, recordLine, type DumpedRecord } from './record-output';
import type { Report } from './report';

export interface RecordPlan {
  readonly showsRecordMetadata: boolean;
  /** Undefined when keys and values aren't shown. */
  readonly decodeContent: DecodeContent | undefined;
}

/** Shows the records as far as they can be read, and returns what is wrong with the rest. */
export async function dumpRecords(
  batch: Buffer,
  summary: BatchSummary,
  report: Report,
  { showsRecordMetadata, decodeContent }: RecordPlan,
): Promise<string | undefined> {
  if (summary.count === 0) return undefined;
  const bytes = await recordBytesOf(batch);
  if (bytes === 'corrupt') return "can't be decompressed";
  if (bytes === 'too-large') return `is over the limit of ${MAX_INFLATED_BYTES / 2 ** 20} MiB once decompressed`;
  const baseTimestamp = batch.readBigInt64BE(BatchField.baseTimestamp);
  const cursor = new RecordCursor(bytes, 0);
  for (let index = 0; index < summary.count; index++) {
    if (!cursor.next()) return `has only ${index} readable records of the ${summary.count} that it claims`;
    const record = recordAt(cursor, summary, baseTimestamp);
    const content = decodeContent && !summary.isControl ? contentOf(record, decodeContent, summary, report) : undefined;
    if (report.isJson) report.showJson('record', recordJson(record, showsRecordMetadata, content));
    else report.say(recordLine(record, showsRecordMetadata, content));
    if (report.isFull) await report.flush();
  }
  return cursor.isAtEnd ? undefined : `has more bytes than the ${summary.count} records that it claims`;
}

async function recordBytesOf(batch: Buffer): Promise<Decompressed> {
  const name = codecOf(batch, 0);
  const payload = payloadOf(batch, 0);
  if (name === undefined) return 'corrupt';
  if (name === 'uncompressed') return payload;
  const codec = systemCompression.codec(name);
  const bytes = codec.decompressSync(payload, MAX_INFLATED_BYTES);
  if (bytes === 'heavy') return codec.decompress(payload, MAX_INFLATED_BYTES);
  // The codec may reuse its buffer while the output is awaited.
  return typeof bytes === 'string' ? bytes : Buffer.from(bytes);
}

function recordAt(cursor: RecordCursor, batch: BatchSummary, baseTimestamp: bigint): DumpedRecord {
  const { offsetDelta, timestampDelta } = cursor;
  const { baseSequence, timestampType } = batch;
  cursor.position = cursor.fieldsStart;
  return {
    offset: BigInt.asIntN(64, batch.baseOffset + BigInt(offsetDelta)),
    timestampType,
    timestamp:
      timestampType === 'CreateTime' ? BigInt.asIntN(64, baseTimestamp + BigInt(timestampDelta)) : batch.maxTimestamp,
    sequence: baseSequence === NO_SEQUENCE ? NO_SEQUENCE : (baseSequence + offsetDelta) % SEQUENCE_MODULUS,
    isControl: batch.isControl,
    key: cursor.field(),
    value: cursor.field(),
    headers: headersAt(cursor),
  };
}

function headersAt(cursor: RecordCursor): DumpedRecord['headers'] {
  const headers = [];
  for (let left = cursor.varint(); left > 0; left--)
    headers.push({ key: String(cursor.field()), value: cursor.field() });
  return headers;
}

function contentOf(record: DumpedRecord, decode: DecodeContent, { position }: BatchSummary, report: Report): Content {
  try {
    return decode(record);
  } catch (error) {
    report.damage(position, `the record at offset ${record.offset} can't be decoded: ${messageOf(error)}`);
    const remark = `Error at offset ${record.offset}, skipping. ${messageOf(error)}`;
    return { texts: () => [remark, undefined], json: () => ({ error: messageOf(error) }) };
  }
}
