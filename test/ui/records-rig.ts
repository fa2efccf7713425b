import type { Client } from '../../src/entry/client';
import type { RecordTimes } from '../../src/ui/records/record-times';
import type { Bytes, PageAsk, RecordPage, RecordRow, SearchAsk, SearchStep } from '../../src/ui/api/records';
import { PATIENT_TIMES, type callerOf } from './console-rig';

export type Call = ReturnType<typeof callerOf>;

export const timed = (times: Partial<RecordTimes>) => ({ recordTimes: { ...PATIENT_TIMES, ...times } });
/** Each step does the least that it may, so the most rests on the cursors. */
export const SHORTEST_STEPS = timed({ scanStepMs: 0, redriveStepMs: 0 });

export const textOf = (bytes: Bytes | null) => bytes && Buffer.from(bytes.base64, 'base64').toString();
export const valuesIn = (rows: readonly RecordRow[]) => rows.map(({ value }) => textOf(value));
export const placeOf = ({ partition, offset }: { partition: number; offset: number }) => `${partition}@${offset}`;
export const newest = (topic: string): PageAsk => ({ topic, start: { at: 'newest' }, toward: 'older' });

/** This page and all after it. */
export async function pagesFrom(call: Call, ask: PageAsk) {
  const pages: RecordPage[] = [await call('readRecords', ask)];
  const isBackward = ask.toward === 'older';
  for (let page = pages[0]!; isBackward ? page.hasOlder : page.hasNewer; pages.push(page)) {
    const cursor = isBackward ? page.olderCursor : page.newerCursor;
    page = await call('readRecords', { ...ask, start: { at: 'cursor', cursor } });
  }
  return pages;
}

export async function searchToEnd(call: Call, ask: Omit<SearchAsk, 'cursor'>, cursor: string | null = null) {
  const steps: SearchStep[] = [];
  do {
    steps.push(await call('searchRecords', { ...ask, cursor }));
    cursor = steps.at(-1)!.cursor;
  } while (cursor !== null);
  return { steps, rows: steps.flatMap(({ rows }) => rows) };
}

/** By partition, and then by offset. */
export async function recordsIn(client: Client, topic: string) {
  const records = [];
  for await (const record of client.read({ topic, isolationLevel: 'read_committed' })) records.push(record);
  return records.sort((one, other) => one.partition - other.partition || one.offset - other.offset);
}
