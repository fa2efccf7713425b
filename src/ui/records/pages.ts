import {
  MAX_ROWS_PER_STEP,
  RECORDS_PER_PAGE,
  type PageAsk,
  type RecordPage,
  type TailAsk,
  type TailStep,
} from '../api/records';
import { badCursor, offsetsIn, positionsOfText, positionsToText, type Position } from './cursors';
import { matcherOf } from './matching/filter';
import { mergeRecords, sweepRecords } from './lanes';
import type { Extent, TopicReader } from './topic-reader';

interface Located extends Extent {
  readonly partition: number;
  /** Never past the end, but it may be before the start. */
  readonly offset: number;
}

/** A page lies between two cuts through all partitions, and its neighbours begin at those. So they meet exactly. */
export async function readPage(reader: TopicReader, ask: PageAsk): Promise<RecordPage> {
  const { toward } = ask;
  const isBackward = toward === 'older';
  const near = positionsAtStart(reader, ask);
  const located = await locate(reader, near);
  const stretches = located.map(({ partition, offset, start, end }) => {
    const at = Math.max(offset, start);
    near.set(partition, at);
    return isBackward ? { partition, from: start, to: at } : { partition, from: at, to: end };
  });
  const { rows, walks } = await mergeRecords({ reader, stretches, toward, limit: RECORDS_PER_PAGE });

  const far = new Map(near);
  for (const { partition, from, to } of walks) far.set(partition, isBackward ? to : from);
  const hasMoved = (partition: number): boolean => far.get(partition) !== near.get(partition);
  const hasFurther = walks.some(
    ({ isDone, partition }) => !isDone && (hasMoved(partition) || !reader.hasFailed(partition)),
  );
  const hasBehind = located.some(({ offset, start, end }) =>
    isBackward ? Math.max(offset, start) < end : offset > start,
  );
  return {
    rows,
    olderCursor: positionsToText(isBackward ? far : near),
    newerCursor: positionsToText(isBackward ? near : far),
    hasOlder: isBackward ? hasFurther : hasBehind,
    hasNewer: isBackward ? hasBehind : hasFurther,
    unread: reader.unread(),
    totalOffsets: located.reduce((sum, { start, end }) => sum + end - start, 0),
    heldBackOffsets: located.reduce((sum, { heldBackOffsets }) => sum + heldBackOffsets, 0),
  };
}

/** It reads back from the end, so that what it has no room or time for is the oldest. */
export async function readTail(reader: TopicReader, { cursor, filter = [] }: TailAsk): Promise<TailStep> {
  const matches = matcherOf(filter);
  const positions = cursor === null ? everywhere(reader, 'end') : positionsOfText(cursor);
  const located = await locate(reader, positions);
  const stretches = located.map(({ partition, offset, end }) => ({ partition, from: offset, to: end }));
  const reading = { reader, stretches, toward: 'older', limit: MAX_ROWS_PER_STEP } as const;
  const { rows, walks } = await (filter.length === 0
    ? mergeRecords(reading)
    : sweepRecords(reading, matches, performance.now() + reader.times.tailSweepMs));
  for (const { partition, end } of located) positions.set(partition, end);
  // A partition that gave nothing keeps its place, so that its records come when it does.
  const stalled = walks.filter(({ partition, to }) => reader.hasFailed(partition) && to === positions.get(partition));
  for (const { partition, from } of stalled) positions.set(partition, from);
  const deletedOffsets = walks.reduce((sum, walk) => sum + walk.deletedOffsets, 0);
  return {
    rows,
    cursor: positionsToText(positions),
    newOffsets: offsetsIn(stretches) - offsetsIn(stalled),
    skippedOffsets: deletedOffsets + offsetsIn(walks) - offsetsIn(stalled),
    unread: reader.unread(),
  };
}

function positionsAtStart(reader: TopicReader, { start, toward }: PageAsk): Map<number, Position> {
  // A page that reads back must begin just after what it is to include.
  const including = (place: number): number =>
    Math.min(toward === 'older' ? place + 1 : place, Number.MAX_SAFE_INTEGER);
  if (start.at === 'cursor') return positionsOfText(start.cursor);
  if (start.at === 'offset') return everywhere(reader, including(start.offset));
  if (start.at === 'time') return everywhere(reader, { timeMs: including(start.timeMs) });
  return everywhere(reader, start.at === 'newest' ? 'end' : 0);
}

function everywhere({ partitions }: TopicReader, position: Position): Map<number, Position> {
  return new Map(partitions.map((partition) => [partition, position]));
}

/** Of the partitions that answer. One that has no position was added since, so all of it is newer. */
async function locate(reader: TopicReader, positions: ReadonlyMap<number, Position>): Promise<Located[]> {
  const timesMs = [...positions.values()].flatMap((position) => (typeof position === 'object' ? position.timeMs : []));
  const [timestamp] = timesMs;
  if (timesMs.some((timeMs) => timeMs !== timestamp)) throw badCursor();
  const extents = await reader.extents(reader.times.firstAnswerMs);
  const byTime = timestamp === undefined ? undefined : await reader.offsetsAt({ timestamp });
  return [...extents].flatMap(([partition, extent]) => {
    if (reader.hasFailed(partition)) return [];
    const position = positions.get(partition) ?? extent.start;
    const offset = typeof position === 'object' ? byTime?.get(partition) : position;
    return { partition, ...extent, offset: typeof offset === 'number' ? Math.min(offset, extent.end) : extent.end };
  });
}
