import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ConsumerRecord } from '../../../client/api/common';
import type { Matcher } from './filter';

const SLICE_MS = 4;

/** The first `limit` that match. It lets other work in between, since the console may share its thread. */
export async function matchesAmong(
  records: readonly ConsumerRecord[],
  matches: Matcher,
  limit = Infinity,
): Promise<ConsumerRecord[]> {
  const found: ConsumerRecord[] = [];
  let sliceEndMs = performance.now() + SLICE_MS;
  let count = 0;
  for (const record of records) {
    if (matches(record) && found.push(record) >= limit) break;
    if (++count % 16 !== 0 || performance.now() < sliceEndMs) continue;
    await nextTurn();
    sliceEndMs = performance.now() + SLICE_MS;
  }
  return found;
}
