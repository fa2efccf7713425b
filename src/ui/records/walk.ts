import type { ConsumerRecord } from '../../client/api/common';
import { hasCode } from '../../client/client-error';
import type { Direction } from '../api/records';
import type { Stretch } from './cursors';
import type { TopicReader } from './topic-reader';

const MIN_FETCH_BYTES = 16 * 1024;
const MAX_FETCH_BYTES = 1024 * 1024;
const MAX_RECORDS_PER_FETCH = 10_000;
const GUESSED_RECORD_BYTES = 200;
/** A window is sized to fit one fetch, and found too wide once it has cost this much. */
const TARGET_WINDOW_BYTES = 0.75 * MAX_FETCH_BYTES;
const MAX_WINDOW_BYTES = 3 * MAX_FETCH_BYTES;
const GROWTH = 4;

/** A first window for a walk that means to read everything. */
export const FULL_SPAN = MAX_RECORDS_PER_FETCH;

/** At least what the record takes in a batch that isn't compressed. */
export function bytesOf({ key, value, headers }: ConsumerRecord): number {
  let bytes = 32 + (key?.length ?? 0) + (value?.length ?? 0);
  for (const header of headers) bytes += 10 + Buffer.byteLength(header.key) + (header.value?.length ?? 0);
  return bytes;
}

/** Reads a stretch from either end, a window at a time. `from` and `to` are what is left of it. */
export class Walk implements Stretch {
  readonly partition: number;
  from: number;
  to: number;
  private deleted: Pick<Stretch, 'from' | 'to'>[] = [];
  private fetchBytes: number;

  constructor(
    private readonly reader: TopicReader,
    stretch: Stretch,
    private readonly toward: Direction,
    /** The offsets in the next window. It adapts to the records' size, and to gaps. */
    private span: number,
  ) {
    ({ partition: this.partition, from: this.from, to: this.to } = stretch);
    this.fetchBytes = Math.min(Math.max(span * GUESSED_RECORD_BYTES, MIN_FETCH_BYTES), MAX_FETCH_BYTES);
  }

  get isDone(): boolean {
    return this.from >= this.to;
  }

  /** Those that retention or a deletion took before they were read. */
  get deletedOffsets(): number {
    return this.deleted.reduce((sum, { from, to }) => sum + to - from, 0);
  }

  /** In the walk's order. It always moves on, but there may be no record in the offsets that it passes. */
  async next(): Promise<ConsumerRecord[]> {
    try {
      return await (this.toward === 'newer' ? this.forward() : this.backward());
    } catch (error) {
      if (!hasCode(error, 'OFFSET_OUT_OF_RANGE')) throw error;
      const start = Math.min(await this.reader.startOf(this.partition), this.to);
      if (start <= this.from) throw error;
      this.deleted.push({ from: this.from, to: start });
      this.from = start;
      return [];
    }
  }

  /** Makes this record, which `next` gave, the next one again. */
  rewindTo(offset: number): void {
    if (this.toward === 'older') {
      this.to = offset + 1;
      return;
    }
    this.from = offset;
    // What lies ahead again will be found missing again.
    this.deleted = this.deleted.filter(({ to }) => to <= offset);
  }

  private async forward(): Promise<ConsumerRecord[]> {
    const { records, nextOffset } = await this.fetch(this.from, this.span);
    this.from = nextOffset;
    this.span = Math.min(this.span * GROWTH, MAX_RECORDS_PER_FETCH);
    return records;
  }

  /** A log reads only forward, so this guesses where to begin, and begins again nearer the end if that was too far. */
  private async backward(): Promise<ConsumerRecord[]> {
    const { to } = this;
    let start = Math.max(this.from, to - this.span);
    let window: ConsumerRecord[] = [];
    let windowBytes = 0;
    let spentBytes = 0;
    for (let at = start; at < to;) {
      const { fetchBytes } = this;
      const { records, nextOffset } = await this.fetch(at, MAX_RECORDS_PER_FETCH);
      const bytes = records.reduce((sum, record) => sum + bytesOf(record), 0);
      window = window.concat(records);
      windowBytes += bytes;
      spentBytes += Math.max(bytes, fetchBytes);
      at = nextOffset;
      if (at < to && spentBytes > MAX_WINDOW_BYTES) {
        at = start = at + Math.floor((to - at) / 2);
        window = [];
        windowBytes = 0;
      }
    }
    this.span = Math.ceil((to - start) * Math.min(GROWTH, TARGET_WINDOW_BYTES / windowBytes));
    this.to = start;
    return window.reverse();
  }

  private async fetch(at: number, maxRecords: number): Promise<{ records: ConsumerRecord[]; nextOffset: number }> {
    const { partition, to, fetchBytes } = this;
    const { records, nextOffset } = await this.reader.fetch(partition, at, Math.min(maxRecords, to - at), fetchBytes);
    this.fetchBytes = Math.min(fetchBytes * GROWTH, MAX_FETCH_BYTES);
    if (nextOffset <= to) return { records, nextOffset };
    return { records: records.filter(({ offset }) => offset < to), nextOffset: to };
  }
}
