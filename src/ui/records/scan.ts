import type { Progress, Selection } from '../api/records';
import { Refusal } from '../server/refusal';
import {
  badCursor,
  offsetsIn,
  stretchesOfText,
  stretchesToText,
  wholeOfText,
  wholeToText,
  type Stretch,
} from './cursors';
import { matcherOf, type Matcher } from './matching/filter';
import type { TopicReader } from './topic-reader';

/** What is left of a range that is read in steps. */
export interface Scan {
  readonly stretches: readonly Stretch[];
  readonly totalOffsets: number;
  /** What else the kind of work must remember, as text without a `~`. */
  readonly notes: readonly string[];
}

/** Where the selection lies at present, in the partitions that answer. */
export async function startScan(reader: TopicReader, selection: Selection): Promise<Scan> {
  const { fromOffset = 0, toOffset = Infinity, fromTimeMs } = selection;
  const extents = await reader.extents();
  const byTime = fromTimeMs === undefined ? undefined : await reader.offsetsAt({ timestamp: fromTimeMs });
  const stretches = Array.from(extents, ([partition, { start, end }]) => ({
    partition,
    from: Math.max(start, fromOffset, byTime?.get(partition) ?? 0),
    to: Math.min(end, toOffset),
  })).filter(({ partition, from, to }) => from < to && !reader.hasFailed(partition));
  return { stretches, totalOffsets: offsetsIn(stretches), notes: [] };
}

/** Times need not rise with offsets, so each record's is looked at, and a late one doesn't end the range. */
export function matcherOfSelection({ filter = [], fromTimeMs = -Infinity, toTimeMs = Infinity }: Selection): Matcher {
  const matches = matcherOf(filter);
  return (record) => record.timestamp >= fromTimeMs && record.timestamp < toTimeMs && matches(record);
}

export function scanToText({ description }: TopicReader, { stretches, totalOffsets, notes }: Scan): string {
  return [description.topicId, wholeToText(totalOffsets), stretchesToText(stretches), ...notes].join('~');
}

export function scanOfText({ description, partitions }: TopicReader, text: string, noteCount: number): Scan {
  const [topicId, total = '', left = '', ...notes] = text.split('~');
  const scan = { stretches: stretchesOfText(left), totalOffsets: wholeOfText(total), notes };
  if (topicId !== description.topicId) {
    throw new Refusal('CONFLICT', `${description.topic} is no longer the topic that this began on. Start again.`);
  }
  const known = new Set(partitions);
  if (notes.length !== noteCount || scan.stretches.some(({ partition }) => !known.has(partition))) throw badCursor();
  return scan;
}

export function progressOf(reader: TopicReader, scan: Scan): Progress {
  const stretches = scan.stretches.filter(({ from, to }) => from < to);
  return {
    cursor: stretches.length === 0 ? null : scanToText(reader, { ...scan, stretches }),
    doneOffsets: scan.totalOffsets - offsetsIn(stretches),
    totalOffsets: scan.totalOffsets,
  };
}
