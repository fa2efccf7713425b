import type { OffsetSpec } from '../../../client/api/admin-topics';
import type { ConsumerRecord, IsolationLevel } from '../../../client/api/common';
import type { Connection } from '../../connection/connect';
import { checkPartitions } from '../../records/partition-check';
import type { Terminal } from '../../shell/terminal';

/** A `from` is included, and a `to` is not. */
export interface Range {
  readonly topic: string;
  readonly partition?: readonly number[];
  readonly fromOffset?: number;
  readonly toOffset?: number;
  readonly fromTime?: number;
  readonly toTime?: number;
}

interface Stretch {
  readonly partition: number;
  readonly start: number;
  readonly end: number;
}

/** Where each partition's part of the range lies at present. Those with no part in it are left out. */
export async function stretchesOf(range: Range, connection: Connection, terminal: Terminal): Promise<Stretch[]> {
  const { topic, fromOffset = 0, toOffset = Infinity, fromTime } = range;
  await checkPartitions(connection, topic, range.partition);
  const selection = range.partition
    ? [...new Set(range.partition)].map((partition) => ({ topic, partition }))
    : [topic];
  const offsetsAt = async (at: OffsetSpec, isolationLevel?: IsolationLevel): Promise<Map<number, number>> => {
    const found = await connection.admin.listOffsets(selection, at, { isolationLevel });
    return new Map(found.map(({ partition, offset }) => [partition, offset ?? Infinity]));
  };
  // Taken first, so that an end below it can only be a transaction's doing.
  const logEnds = await offsetsAt('latest');
  const ends = await offsetsAt('latest', connection.setting('isolation.level')?.trim() as IsolationLevel);
  const starts = await offsetsAt(fromTime === undefined ? 'earliest' : { timestamp: fromTime });
  const stretches: Stretch[] = [];
  for (const [partition, readableEnd] of [...ends].sort(([a], [b]) => a - b)) {
    if (readableEnd < Math.min(logEnds.get(partition) ?? 0, toOffset)) {
      terminal.warn(`A transaction is open in ${topic}-${partition}, so its export ends at offset ${readableEnd}.`);
    }
    const [start, end] = [Math.max(starts.get(partition) ?? 0, fromOffset), Math.min(readableEnd, toOffset)];
    if (start < end) stretches.push({ partition, start, end });
  }
  return stretches;
}

/** A partition at a time, so that the same records always make the same file. */
export async function* recordsOf(
  { topic, fromTime = -Infinity, toTime = Infinity }: Range,
  stretches: readonly Stretch[],
  { client }: Connection,
  signal: AbortSignal | undefined,
): AsyncGenerator<ConsumerRecord, void> {
  for (const { partition, start, end } of stretches) {
    for await (const record of client.read({ topic, partitions: [partition], from: start, signal })) {
      // Timestamps need not rise with offsets, so a late one doesn't end the range.
      if (record.offset < end && record.timestamp >= fromTime && record.timestamp < toTime) yield record;
      if (record.offset >= end - 1) break;
    }
  }
}
