import { describeBatch, markersIn, type Batch, type BatchRecord } from './batches';

interface Fate extends BatchRecord {
  readonly batch: Batch;
  readonly isKept: boolean;
}

/** What became of each record that a `read_committed` consumer of the whole log would get. */
function committedRecords(whole: readonly Batch[], kept: readonly Batch[]): Fate[] {
  const markers = markersIn(whole);
  const keptOffsets = offsetsIn(kept);
  return whole
    .filter((batch) => batch.kind === 'plain' || markers.get(batch)?.outcome === 'committed')
    .flatMap((batch) =>
      // Spreading the record here would take a twentieth of a simulation's time.
      batch.records.map(({ offset, key, value }) => ({ offset, key, value, batch, isKept: keptOffsets.has(offset) })),
    );
}

const offsetsIn = (log: readonly Batch[]) => new Set(log.flatMap(({ records }) => records.map(({ offset }) => offset)));
const latestByKey = (records: readonly Fate[]) => new Map(records.map((record) => [record.key, record]));
const describeRecord = ({ key, offset, value }: BatchRecord) =>
  `the ${value === null ? 'tombstone' : 'value'} of ${JSON.stringify(key)} at ${offset}`;

/** How a cleaned log gives some key another value than the whole log does. */
export function wrongValueIn(whole: readonly Batch[], kept: readonly Batch[]) {
  const records = committedRecords(whole, kept);
  const latestKept = latestByKey(records.filter(({ isKept }) => isKept));
  for (const [key, latest] of latestByKey(records)) {
    if (latest.isKept) continue;
    if (latest.value !== null) return `lacks ${describeRecord(latest)}`;
    const shown = latestKept.get(key);
    if (shown && shown.value !== null) return `lacks ${describeRecord(latest)}, and has ${describeRecord(shown)}`;
  }
  return undefined;
}

/** How a cleaned log has lost a part of a transaction that the rest of it needs. */
export function brokenTransactionIn(whole: readonly Batch[], kept: readonly Batch[]) {
  const markers = markersIn(whole);
  const keptOffsets = offsetsIn(kept);
  const plainOffsets = offsetsIn(kept.filter(({ kind }) => kind === 'plain'));
  for (const batch of whole.filter(({ kind }) => kind === 'transactional')) {
    const keptCount = batch.records.filter(({ offset }) => keptOffsets.has(offset)).length;
    const marker = markers.get(batch);
    if (batch.records.some(({ offset }) => plainOffsets.has(offset))) {
      // A follower may have copied it from a leader before it has the marker.
      if (marker?.outcome === 'aborted') return `has made ${describeBatch(batch)} count, which was aborted`;
    } else if (marker === undefined) {
      if (keptCount < batch.records.length) return `has cleaned ${describeBatch(batch)}, whose transaction is open`;
    } else if (keptCount > 0 && !keptOffsets.has(marker.baseOffset)) {
      return `has ${describeBatch(batch)} without ${describeBatch(marker)}`;
    }
  }
  return undefined;
}

/** The batches whose tombstones have gone although no later record has taken their place. */
export function droppedTombstonesIn(whole: readonly Batch[], kept: readonly Batch[]) {
  const latest = [...latestByKey(committedRecords(whole, kept)).values()];
  return latest.filter(({ value, isKept }) => value === null && !isKept).map(({ batch }) => batch);
}

/** A record that a log at rest should lose in the end: one that is aborted or overwritten, or a tombstone. */
export function garbageIn(whole: readonly Batch[], kept: readonly Batch[]) {
  const latest = latestByKey(committedRecords(whole, kept));
  const garbage = kept
    .flatMap(({ kind, records }) => (kind === 'marker' ? [] : records))
    .find(({ key, offset, value }) => value === null || latest.get(key)?.offset !== offset);
  return garbage && describeRecord(garbage);
}
