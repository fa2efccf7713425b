import { Queue } from '../../base/queue';
import type { Direction, RecordRow } from '../api/records';
import type { Stretch } from './cursors';
import type { Matcher } from './matching/filter';
import { matchesAmong } from './matching/matches-among';
import { PREVIEW, rowOf } from './rows';
import type { TopicReader } from './topic-reader';
import { Walk } from './walk';

const SMALL_FETCHES_AT_ONCE = 32;
const LARGE_FETCHES_AT_ONCE = 4;
const FIRST_SWEEP_SPAN = 2000;
/** A filter that matches much still looks at this many partitions, so that its first rows aren't all of one. */
const MIN_LANES_SWEPT = 32;

interface Reading {
  readonly reader: TopicReader;
  readonly stretches: readonly Stretch[];
  readonly toward: Direction;
  readonly limit: number;
}

interface Gathered {
  /** Newest first. */
  readonly rows: RecordRow[];
  /** One for each stretch, with all that wasn't shown or ruled out still left in it. */
  readonly walks: Walk[];
}

/** A partition's rows that are read and not yet shown. */
class Lane {
  readonly walk: Walk;
  readonly rows: RecordRow[] = [];
  private hasFailed = false;

  constructor(
    private readonly reading: Reading,
    stretch: Stretch,
    firstSpan: number,
  ) {
    this.walk = new Walk(reading.reader, stretch, reading.toward, firstSpan);
  }

  get mayRead(): boolean {
    return !this.walk.isDone && !this.hasFailed && this.rows.length < this.reading.limit;
  }

  /** Resolves to how many rows one more window added. */
  async read(matches: Matcher): Promise<number> {
    const { walk, rows, reading } = this;
    const records = await walk.next().catch((error: unknown) => {
      reading.reader.giveUp(walk.partition, error);
      this.hasFailed = true;
      return [];
    });
    const room = reading.limit - rows.length;
    const found = await matchesAmong(records, matches, room + 1);
    const surplus = found.length > room ? found.pop() : undefined;
    if (surplus !== undefined) walk.rewindTo(surplus.offset);
    rows.push(...found.map((record) => rowOf(record, PREVIEW)));
    return found.length;
  }

  async readUntilRow(): Promise<void> {
    const endMs = performance.now() + this.reading.reader.times.emptyStretchMs;
    while (this.rows.length === 0 && this.mayRead) {
      if (performance.now() > endMs) {
        this.reading.reader.note(this.walk.partition, 'A long run of offsets holds no records. The next page goes on.');
        return;
      }
      await this.read(() => true);
    }
  }
}

/** The next `limit` records, merged by time. */
export async function mergeRecords(reading: Reading): Promise<Gathered> {
  const { stretches, limit } = reading;
  const firstSpan = Math.min(Math.max(2, Math.ceil((2 * limit) / stretches.length)), limit + 1);
  const lanes = stretches.map((stretch) => new Lane(reading, stretch, firstSpan));
  const unstarted = lanes.values();
  await together(SMALL_FETCHES_AT_ONCE, async () => {
    for (const lane of unstarted) await lane.readUntilRow();
  });
  return takeRows(reading, lanes, (lane) => lane.readUntilRow());
}

/** The matches in what can be read by `endMs`, a window of each partition in turn. The walks whose turn it is come first. */
export async function sweepRecords(reading: Reading, matches: Matcher, endMs: number): Promise<Gathered> {
  const lanes = reading.stretches.map((stretch) => new Lane(reading, stretch, FIRST_SWEEP_SPAN));
  const waiting = new Queue<Lane>();
  for (const lane of lanes) if (lane.mayRead) waiting.push(lane);
  const swept = new Set<Lane>();
  const minLanes = Math.min(waiting.length, MIN_LANES_SWEPT);
  let rowCount = 0;
  await together(LARGE_FETCHES_AT_ONCE, async () => {
    for (let lane = waiting.shift(); lane !== undefined; lane = waiting.shift()) {
      swept.delete(lane);
      swept.add(lane);
      const addedCount = await lane.read(matches);
      rowCount += addedCount;
      if (lane.mayRead) waiting.push(lane);
      if (performance.now() > endMs || (rowCount >= reading.limit && swept.size >= minLanes)) return;
    }
  });
  return takeRows(reading, [...lanes.filter((lane) => !swept.has(lane)), ...swept]);
}

async function together(count: number, work: () => Promise<void>): Promise<void> {
  for (const outcome of await Promise.allSettled(Array.from({ length: count }, work))) {
    if (outcome.status === 'rejected') throw outcome.reason;
  }
}

/** Only each lane's first row competes, so a partition keeps its order even where its times don't. */
async function takeRows(
  { toward, limit }: Reading,
  lanes: readonly Lane[],
  refill?: (lane: Lane) => Promise<void>,
): Promise<Gathered> {
  const sign = toward === 'older' ? 1 : -1;
  const rows: RecordRow[] = [];
  while (rows.length < limit) {
    let best: { lane: Lane; row: RecordRow } | undefined;
    for (const lane of lanes) {
      const [row] = lane.rows;
      if (row !== undefined && (best === undefined || sign * compareAge(row, best.row) > 0)) best = { lane, row };
    }
    if (best === undefined) break;
    rows.push(best.row);
    best.lane.rows.shift();
    await refill?.(best.lane);
  }
  for (const lane of lanes) if (lane.rows[0] !== undefined) lane.walk.rewindTo(lane.rows[0].offset);
  return { rows: toward === 'older' ? rows : rows.reverse(), walks: lanes.map(({ walk }) => walk) };
}

/** Positive if the first is newer. */
function compareAge(one: RecordRow, other: RecordRow): number {
  const byTime = (one.timestampMs ?? -1) - (other.timestampMs ?? -1);
  return byTime || one.offset - other.offset || one.partition - other.partition;
}
