import { yieldTurn } from '../../ports/clock';
import {
  BATCH_HEADER_BYTES,
  batchSizeOf,
  codecOf,
  hasValidCrc,
  isControl,
  isTransactional,
  lastOffsetOf,
  payloadOf,
  producerIdOf,
  recordCountOf,
} from '../../protocol/records/batch-header';
import { type Marker, markerOf } from '../../protocol/records/control-batch';
import { decodeRecords, readRecords, type StoredRecord } from '../../protocol/records/record-reader';
import { MalformedMessageError } from '../../protocol/wire/wire-errors';
import type { CoordinatorLog } from '../coordinator-log';
import { type CoordinatorHost, UnreadableRecordError } from './state-machine';

const RECORDS_PER_TURN = 2000;

interface ReplayTarget {
  readonly bufferBytes: number;
  isWanted(): boolean;
  replay(record: StoredRecord, producerId: number | undefined): void;
  replayMarker(marker: Marker): void;
  /** Called in the step that finds nothing left to read, so that no marker can slip in between. */
  caughtUp(): void;
}

export interface LoadFailure {
  /** The log couldn't be read, which may pass. Otherwise it holds something that we can't understand. */
  readonly isTransient: boolean;
  readonly offset: number;
  readonly cause: string;
}

/** Feeds a whole log to the target, holding one buffer at a time and letting other work run between slices. */
export async function replayLog(
  log: CoordinatorLog,
  target: ReplayTarget,
  { clock, crc32c, compression }: CoordinatorHost,
): Promise<LoadFailure | undefined> {
  let offset = log.startOffset;
  let recordsThisTurn = 0;
  const unreadable = (cause: string): LoadFailure => ({ isTransient: false, offset, cause });

  while (offset < log.endOffset && target.isWanted()) {
    const readOffset = offset;
    const buffer = await log.read(offset, target.bufferBytes).catch(String);
    if (typeof buffer === 'string') return { isTransient: true, offset, cause: buffer };

    for (let at = 0; at < buffer.length && target.isWanted(); at += batchSizeOf(buffer, at)) {
      if (buffer.length - at < BATCH_HEADER_BYTES || !hasValidCrc(buffer, at, crc32c)) {
        return unreadable('the batch fails its checksum');
      }
      let records: ReturnType<typeof decodeRecords> | 'too-large' = [];
      if (recordCountOf(buffer, at) === 0) {
        // Compaction has left only the header.
      } else if (isControl(buffer, at)) {
        const marker = markerOf(buffer, at);
        if (marker === undefined) return unreadable('the control batch is no marker');
        target.replayMarker(marker);
      } else if (codecOf(buffer, at) === 'uncompressed') {
        records = decodeRecords(buffer, at, payloadOf(buffer, at));
      } else {
        records = await readRecords(buffer, at, compression);
      }
      if (typeof records === 'string') return unreadable(`the batch is ${records}`);

      const producerId = isTransactional(buffer, at) ? producerIdOf(buffer, at) : undefined;
      if (producerId !== undefined && producerId < 0) return unreadable('the transaction has no producer');
      for (const record of records) {
        if (record.offset < offset) continue;
        offset = record.offset;
        try {
          target.replay(record, producerId);
        } catch (error) {
          if (!(error instanceof UnreadableRecordError || error instanceof MalformedMessageError)) throw error;
          return unreadable(error.message);
        }
        if (++recordsThisTurn < RECORDS_PER_TURN) continue;
        recordsThisTurn = 0;
        await yieldTurn(clock);
      }
      offset = Math.max(offset, lastOffsetOf(buffer, at) + 1);
    }
    if (offset === readOffset) return { isTransient: true, offset, cause: 'the log returned no batch' };
  }
  if (target.isWanted()) target.caughtUp();
  return undefined;
}
