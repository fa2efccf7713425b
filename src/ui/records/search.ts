import { MAX_ROWS_PER_STEP, type SearchAsk, type SearchStep } from '../api/records';
import { offsetsIn } from './cursors';
import { sweepRecords } from './lanes';
import { matcherOfSelection, progressOf, scanOfText, startScan } from './scan';
import type { TopicReader } from './topic-reader';

export async function searchStep(reader: TopicReader, ask: SearchAsk): Promise<SearchStep> {
  const matches = matcherOfSelection(ask);
  const scan = ask.cursor === null ? await startScan(reader, ask) : scanOfText(reader, ask.cursor, 0);
  const reading = { reader, stretches: scan.stretches, toward: ask.toward, limit: MAX_ROWS_PER_STEP };
  const { rows, walks } = await sweepRecords(reading, matches, performance.now() + reader.times.scanStepMs);
  const stretches = walks.filter(({ partition }) => !reader.hasFailed(partition));
  // What will never be looked at leaves the total, so that it doesn't count as searched.
  const givenUpOffsets = offsetsIn(walks) - offsetsIn(stretches);
  const totalOffsets = walks.reduce((sum, walk) => sum - walk.deletedOffsets, scan.totalOffsets - givenUpOffsets);
  return { rows, unread: reader.unread(), ...progressOf(reader, { stretches, totalOffsets, notes: [] }) };
}
