import type { ConsumerRecord } from '../../client/api/common';
import type { Direction, RecordLookup, RecordPlace } from '../api/records';
import { Refusal } from '../server/refusal';
import { originOf } from './origin';
import type { TimedCluster } from './record-times';
import { rowOf, WHOLE } from './rows';
import { openReader, TopicReader, type Extent } from './topic-reader';
import { Walk } from './walk';

interface Found {
  readonly reader: TopicReader;
  readonly extent: Extent;
  readonly record: ConsumerRecord | undefined;
}

export async function lookUpRecord(
  cluster: TimedCluster,
  place: RecordPlace,
  signal: AbortSignal,
): Promise<RecordLookup> {
  const { partition, offset } = place;
  const { reader, extent, record } = await find(cluster, place, signal);
  const { start, end } = extent;
  const neighbour = (from: number, to: number, toward: Direction): Promise<number | null> =>
    firstOffsetOf(new Walk(reader, { partition, from, to }, toward, 2), reader.times.neighbourSearchMs).catch(
      (error: unknown) => {
        // A damaged batch next door doesn't hide this record.
        reader.giveUp(partition, error);
        return null;
      },
    );
  const absence: RecordLookup['state'] = offset < start ? 'deleted' : offset >= end ? 'unwritten' : 'empty';
  const [state, previousOffset, nextOffset] = await Promise.all([
    record === undefined
      ? Promise.resolve(absence)
      : fateOf(new TopicReader(cluster, reader.description, { partitions: [partition] }, signal), place),
    neighbour(start, Math.min(offset, end), 'older'),
    neighbour(Math.max(offset + 1, start), end, 'newer'),
  ] as const);
  return {
    record: record === undefined ? null : rowOf(record, WHOLE),
    state,
    previousOffset,
    nextOffset,
    startOffset: start,
    endOffset: end,
    originTopic: (record && originOf(record)?.topic) ?? null,
  };
}

export async function recordAt(
  cluster: TimedCluster,
  place: RecordPlace,
  signal?: AbortSignal,
): Promise<ConsumerRecord> {
  const { record } = await find(cluster, place, signal);
  if (record !== undefined) return record;
  throw new Refusal('NOT_FOUND', `${place.topic}-${place.partition} has no record at offset ${place.offset}.`);
}

async function find(cluster: TimedCluster, place: RecordPlace, signal: AbortSignal | undefined): Promise<Found> {
  const { topic, partition } = place;
  const reader = await openReader(cluster, { topic, partitions: [partition], isolation: 'read_uncommitted' }, signal);
  return { reader, ...(await readAt(reader, place)) };
}

async function readAt(reader: TopicReader, { partition, offset }: RecordPlace): Promise<Omit<Found, 'reader'>> {
  const extent = (await reader.extents()).get(partition) ?? { start: 0, end: 0, heldBackOffsets: 0 };
  reader.refuseUnread();
  if (offset < extent.start || offset >= extent.end) return { extent, record: undefined };
  const [record] = await new Walk(reader, { partition, from: offset, to: offset + 1 }, 'newer', 1).next();
  return { extent, record };
}

/** By whether a reader of committed records sees it too. */
async function fateOf(committed: TopicReader, place: RecordPlace): Promise<RecordLookup['state']> {
  const { extent, record } = await readAt(committed, place);
  if (place.offset >= extent.end) return 'unsettled';
  return record === undefined ? 'aborted' : 'committed';
}

async function firstOffsetOf(walk: Walk, searchMs: number): Promise<number | null> {
  const endMs = performance.now() + searchMs;
  while (!walk.isDone && performance.now() < endMs) {
    const [record] = await walk.next();
    if (record !== undefined) return record.offset;
  }
  return null;
}
