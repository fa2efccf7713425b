import { required } from '../base/assert';
import { producerIdOf } from '../protocol/records/batch-header';
import { ProducerStates, REMEMBERED_BATCHES, type ProducerState } from './producer-states';
import type { Segment } from './segment';

const FIRST_LOOK_BYTES = 256 * 1024;
const LOOK_GROWTH = 4;
/**
 * A producer that keeps any batch loses nothing if the look ends here. It has at most five in flight,
 * so all before the five that the log remembered were acknowledged, and won't be sent again.
 */
const ROUTINE_LOOK_BYTES = 16 * 1024 * 1024;

/**
 * The producers of a log once only `kept`, its first segments, is left. `current` is unchanged.
 * Those that lose batches get earlier ones back from a look at the end of what is kept.
 */
export async function rewindProducers(current: ProducerStates, kept: readonly Segment[]): Promise<ProducerStates> {
  const { endOffset, endByte } = required(kept.at(-1), "a log's last segment");
  const keptBytes = endByte - required(kept[0], "a log's first segment").startByte;
  const byId = new Map<number, ProducerState>();
  const wanted = new Map<number, ProducerState>();
  for (const [id, state] of current.byId) {
    const batches = state.batches.filter((batch) => batch.lastOffset < endOffset);
    if (batches.length > 0) byId.set(id, { ...state, batches });
    const isWholeHistory = state.epoch === 0 && beginsItsEpoch(state);
    if (batches.length < state.batches.length && !isWholeHistory) wanted.set(id, state);
  }

  for (let lookBytes = FIRST_LOOK_BYTES; wanted.size > 0; lookBytes *= LOOK_GROWTH) {
    const seen = await producersFrom(endByte - lookBytes, kept, wanted);
    for (const [id, before] of wanted) {
      const found = seen.byId.get(id);
      if (found !== undefined && found.batches.length > (byId.get(id)?.batches.length ?? 0)) {
        byId.set(id, { ...found, lastWriteMs: before.lastWriteMs });
      }
      const isComplete = found !== undefined && (found.batches.length === REMEMBERED_BATCHES || beginsItsEpoch(found));
      const isEnough = lookBytes >= ROUTINE_LOOK_BYTES && (byId.has(id) || beginsItsEpoch(before));
      if (isComplete || isEnough || lookBytes >= keptBytes) wanted.delete(id);
    }
  }
  return new ProducerStates(byId);
}

function beginsItsEpoch({ batches: [oldest] }: ProducerState): boolean {
  return oldest !== undefined && oldest.lastSequence === oldest.offsetDelta;
}

async function producersFrom(
  fromByte: number,
  segments: readonly Segment[],
  wanted: ReadonlyMap<number, unknown>,
): Promise<ProducerStates> {
  const seen = new ProducerStates();
  for (const segment of segments.filter(({ endByte }) => endByte > fromByte)) {
    if (segment.startByte < fromByte) await segment.loadIndex();
    await segment.scan(
      segment.index.batchStartBefore(fromByte - segment.startByte),
      segment.sizeBytes,
      (buffer, at) => {
        if (wanted.has(producerIdOf(buffer, at))) seen.addBatch(buffer, at, 0);
        return true;
      },
    );
  }
  return seen;
}
