import { batchSizeOf, isControl, lastOffsetOf, recordCountOf } from '../../protocol/records/batch-header';
import type { LogState } from '../log-state';
import { AbortWindow } from './abort-window';
import type { KeyMap } from './key-map';
import { KeyedRecords } from './keyed-records';
import type { Pacer } from './pacer';
import type { PassPlan } from './plan';

/** Puts the keys of the plan's dirty offsets into the map. Returns the offset below which all are in it. */
export async function surveyKeys(state: LogState, plan: PassPlan, keys: KeyMap, pacer: Pacer): Promise<number> {
  const { from, to } = plan.dirty;
  if (from === to) return to;
  const { compression } = state.context.host;
  const aborts = new AbortWindow(state);
  let endOffset = to;

  const visit = async (buffer: Buffer, at: number): Promise<boolean> => {
    const hasKeys = lastOffsetOf(buffer, at) >= from && recordCountOf(buffer, at) > 0 && !isControl(buffer, at);
    if (pacer.spend(batchSizeOf(buffer, at))) await pacer.rest();
    if (!hasKeys || (await aborts.isAborted(buffer, at))) return true;
    const records = await KeyedRecords.of(buffer, at, compression, pacer);
    while (records.next()) {
      if (pacer.work(records.end - records.start)) await pacer.rest();
      if (!records.hasKey || records.offset < from) continue;
      if (keys.put(records.bytes, records.keyStart, records.keyEnd, records.offset)) continue;
      endOffset = records.offset;
      return false;
    }
    return true;
  };

  for (const segment of plan.segments) {
    if (segment.endOffset <= from) continue;
    if (segment.baseOffset < from) await segment.loadIndex();
    await segment.scan(segment.baseOffset < from ? segment.positionsAround(from).from : 0, segment.sizeBytes, visit);
    if (endOffset < to) break;
  }
  return endOffset;
}
