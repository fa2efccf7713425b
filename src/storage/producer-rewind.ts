import { required } from '../base/assert';
import { producerEpochOf, producerIdOf } from '../protocol/records/batch-header';
import { ProducerStates, REMEMBERED_BATCHES, type ProducerState } from './producer-states';
import type { Segment } from './segment';
import { transactionsAfter } from './transactions/rescan';

const FIRST_LOOK_BYTES = 256 * 1024;
const LOOK_GROWTH = 4;
/**
 * A producer that keeps any batch loses nothing if the look ends here. It has at most five in flight,
 * so all before the five that the log remembered were acknowledged, and won't be sent again.
 */
const ROUTINE_LOOK_BYTES = 16 * 1024 * 1024;

interface Sighting {
  readonly producers: ProducerStates;
  /** Those whose last epoch began within the look. */
  readonly changedEpoch: ReadonlySet<number>;
}

/**
 * The producers of a log once only `kept`, its first segments, is left. `current` is unchanged.
 * Those that lose batches or markers get earlier ones back from a look at the end of what is kept.
 */
export async function rewindProducers(
  current: ProducerStates,
  kept: readonly Segment[],
  highWatermark: number,
): Promise<ProducerStates> {
  const { endOffset, endByte } = required(kept.at(-1), "a log's last segment");
  const keptBytes = endByte - required(kept[0], "a log's first segment").startByte;
  // Only an unclean election takes a marker that was committed, and then the whole log is read.
  const transactions =
    current.transactions && (current.transactions.below(endOffset) ?? (await transactionsAfter(kept, highWatermark)));
  const rewound = new ProducerStates(new Map(), transactions);
  const { byId } = rewound;
  const wanted = new Map<number, ProducerState | undefined>();
  for (const [id, state] of current.byId) {
    const batches = state.batches.filter((batch) => batch.lastOffset < endOffset);
    const lastMarker = state.lastMarker && state.lastMarker.offset < endOffset ? state.lastMarker : undefined;
    if (batches.length > 0 || (lastMarker && state.batches.length === 0))
      byId.set(id, { ...state, batches, lastMarker });
    const isWholeHistory = state.epoch === 0 && beginsItsEpoch(state);
    if (lastMarker !== state.lastMarker || (batches.length < state.batches.length && !isWholeHistory)) {
      wanted.set(id, state);
    }
  }
  for (const id of transactions?.open.keys() ?? []) if (!byId.has(id)) wanted.set(id, current.byId.get(id));

  const lastWriteMs = Array.from(current.byId.values()).reduce((most, each) => Math.max(most, each.lastWriteMs), 0);
  for (let lookBytes = FIRST_LOOK_BYTES; wanted.size > 0; lookBytes *= LOOK_GROWTH) {
    const { producers, changedEpoch } = await producersFrom(endByte - lookBytes, kept, wanted);
    for (const [id, before] of wanted) {
      const found = producers.byId.get(id);
      if (found !== undefined) byId.set(id, merge(found, byId.get(id), before, endOffset, lastWriteMs));
      const hasAllBatches =
        found !== undefined &&
        (found.batches.length === REMEMBERED_BATCHES || beginsItsEpoch(found) || changedEpoch.has(id));
      const lacksMarker = before?.lastMarker !== undefined && byId.get(id)?.lastMarker === undefined;
      const keepsBatch = (byId.get(id)?.batches.length ?? 0) > 0;
      const needsNoBatch = !rewound.hasOpenTransaction(id) && (before === undefined || hadNoEarlierBatch(before));
      const isEnough = lookBytes >= ROUTINE_LOOK_BYTES && (hasAllBatches || keepsBatch || needsNoBatch);
      if ((hasAllBatches && !lacksMarker) || isEnough || lookBytes >= keptBytes) wanted.delete(id);
    }
  }
  return rewound;
}

/** What was remembered may reach further back than the look, or than the log itself. */
function merge(
  found: ProducerState,
  known: ProducerState | undefined,
  before: ProducerState | undefined,
  endOffset: number,
  otherwiseWrittenMs: number,
): ProducerState {
  const keptMarker = before?.lastMarker && before.lastMarker.offset < endOffset ? before.lastMarker : undefined;
  const knowsMore = known?.epoch === found.epoch && known.batches.length >= found.batches.length;
  return {
    epoch: found.epoch,
    lastWriteMs: before?.lastWriteMs ?? otherwiseWrittenMs,
    batches: knowsMore ? known.batches : found.batches,
    lastMarker: keptMarker ?? found.lastMarker,
  };
}

function beginsItsEpoch({ batches: [oldest] }: ProducerState): boolean {
  return oldest !== undefined && oldest.lastSequence === oldest.offsetDelta;
}

function hadNoEarlierBatch(state: ProducerState): boolean {
  return state.batches.length === 0 || beginsItsEpoch(state);
}

async function producersFrom(
  fromByte: number,
  segments: readonly Segment[],
  wanted: ReadonlyMap<number, unknown>,
): Promise<Sighting> {
  const producers = new ProducerStates();
  const changedEpoch = new Set<number>();
  for (const segment of segments.filter(({ endByte }) => endByte > fromByte)) {
    if (segment.startByte < fromByte) await segment.loadIndex();
    await segment.scan(
      segment.index.batchStartBefore(fromByte - segment.startByte),
      segment.sizeBytes,
      (buffer, at, position) => {
        const id = producerIdOf(buffer, at);
        if (!wanted.has(id)) return true;
        const epoch = producers.byId.get(id)?.epoch;
        if (epoch !== undefined && epoch !== producerEpochOf(buffer, at)) changedEpoch.add(id);
        producers.addBatch(buffer, at, position, 0);
        return true;
      },
    );
  }
  return { producers, changedEpoch };
}
