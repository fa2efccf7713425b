import { crc32c } from '../../../platform/checksum';
import * as header from '../../../protocol/records/batch-header';
import { BatchField } from '../../../protocol/records/batch-header';
import type { JsonObject } from '../../internal-records/json-text';
import { exactLastOffsetOf } from './batch-framing';

export interface BatchSummary extends JsonObject {
  readonly baseOffset: bigint;
  readonly lastOffset: bigint;
  readonly count: number;
  readonly baseSequence: number;
  readonly lastSequence: number;
  readonly producerId: bigint;
  readonly producerEpoch: number;
  readonly leaderEpoch: number;
  readonly isTransactional: boolean;
  readonly isControl: boolean;
  readonly deleteHorizonMs: bigint | null;
  readonly position: number;
  readonly timestampType: 'CreateTime' | 'LogAppendTime';
  readonly maxTimestamp: bigint;
  readonly sizeBytes: number;
  readonly magic: number;
  readonly compressionType: string;
  readonly crc: number;
  readonly isValid: boolean;
}

export function summaryOf(batch: Buffer, position: number): BatchSummary {
  const codec = header.codecOf(batch, 0) ?? 'unknown';
  const hasDeleteHorizon = header.deleteHorizonOf(batch, 0) !== undefined;
  return {
    baseOffset: batch.readBigInt64BE(BatchField.baseOffset),
    lastOffset: exactLastOffsetOf(batch),
    count: header.recordCountOf(batch, 0),
    baseSequence: header.baseSequenceOf(batch, 0),
    lastSequence: header.lastSequenceOf(batch, 0),
    producerId: batch.readBigInt64BE(BatchField.producerId),
    producerEpoch: header.producerEpochOf(batch, 0),
    leaderEpoch: header.leaderEpochOf(batch, 0),
    isTransactional: header.isTransactional(batch, 0),
    isControl: header.isControl(batch, 0),
    deleteHorizonMs: hasDeleteHorizon ? batch.readBigInt64BE(BatchField.baseTimestamp) : null,
    position,
    timestampType: header.hasLogAppendTime(batch, 0) ? 'LogAppendTime' : 'CreateTime',
    maxTimestamp: batch.readBigInt64BE(BatchField.maxTimestamp),
    sizeBytes: batch.length,
    magic: header.magicOf(batch, 0),
    compressionType: codec === 'uncompressed' ? 'none' : codec,
    crc: batch.readUInt32BE(BatchField.crc),
    isValid: header.hasValidCrc(batch, 0, crc32c),
  };
}

export function batchLine(batch: BatchSummary): string {
  return (
    `baseOffset: ${batch.baseOffset} lastOffset: ${batch.lastOffset} count: ${batch.count} ` +
    `baseSequence: ${batch.baseSequence} lastSequence: ${batch.lastSequence} ` +
    `producerId: ${batch.producerId} producerEpoch: ${batch.producerEpoch} partitionLeaderEpoch: ${batch.leaderEpoch} ` +
    `isTransactional: ${batch.isTransactional} isControl: ${batch.isControl} ` +
    `deleteHorizonMs: ${optionalLong(batch.deleteHorizonMs)} position: ${batch.position} ` +
    `${batch.timestampType}: ${batch.maxTimestamp} size: ${batch.sizeBytes} magic: ${batch.magic} ` +
    `compresscodec: ${batch.compressionType} crc: ${batch.crc} isvalid: ${batch.isValid}`
  );
}

/** As Java prints one. */
export function optionalLong(value: bigint | null): string {
  return value === null ? 'OptionalLong.empty' : `OptionalLong[${value}]`;
}
