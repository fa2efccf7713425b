import { required } from '../../base/assert';
import { messageOf } from '../../base/millrace-error';
import type { ConsumerRecord, TopicPartition } from '../../client/api/common';
import { hasCode, mayRetry } from '../../client/client-error';
import type { Cursor } from '../../client/consumer/cursor';
import type { DirectReader } from '../../client/consumer/direct-reader';
import { yieldTurn } from '../../ports/clock';
import { StreamsError } from '../streams-error';
import { Alarm } from './alarm';
import type { LocalStore } from './local-store';
import type { RuntimeParts } from './parts';
import { CALLER } from './settings';

const RECORDS_PER_TURN = 5000;
const MAX_BUFFERED_BYTES = 8 * 1024 * 1024;
const REPORT_INTERVAL_MS = 250;
const STALL_WARNING_MS = 30_000;

/** Repeats a call that has run out of time, since an instance outlasts any outage of its cluster. */
export async function persistently<Result>(call: () => Promise<Result>, { host }: RuntimeParts): Promise<Result> {
  while (true) {
    try {
      return await call();
    } catch (error) {
      if (hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION'))
        throw new StreamsError('MISSING_TOPIC', error.message, { cause: error });
      if (!mayRetry(error)) throw error;
      host.logger.warn('A task is waiting for the cluster', { cause: messageOf(error) });
      await new Promise<void>((resolve) => host.clock.after(REPORT_INTERVAL_MS, resolve));
    }
  }
}

interface Feed {
  readonly local: LocalStore;
  readonly cursor: Cursor;
  readonly startOffset: number;
  readonly endOffset: number;
  recordCount: number;
  reportedAtMs: number;
  isRestored: boolean;
}

/** Fills stores from their topics. */
export class StoreReader {
  private readonly alarm: Alarm;
  private reader: DirectReader | undefined;
  private feeds: Feed[] = [];
  private failure: { readonly error: unknown } | undefined;

  constructor(
    private readonly stores: readonly LocalStore[],
    private readonly apply: (local: LocalStore, record: ConsumerRecord) => void,
    /** How much they may hold in memory before it goes to disk. */
    private readonly memoryBytes: number,
    private readonly parts: RuntimeParts,
    private readonly signal: AbortSignal,
  ) {
    this.alarm = new Alarm(parts.host.clock);
    signal.addEventListener('abort', this.alarm.ring);
  }

  /** Reads to where the topics end now. That is past any open transaction, whose outcome it waits for. */
  async restore(partitionsOf: (local: LocalStore) => TopicPartition[]): Promise<void> {
    const { parts, signal, stores } = this;
    if (stores.length === 0) return;
    const wanted = stores.flatMap(partitionsOf);
    const [starts, ends] = await persistently(
      () =>
        Promise.all([
          parts.admin.listOffsets(wanted, 'earliest', { signal }),
          parts.admin.listOffsets(wanted, 'latest', { signal, isolationLevel: 'read_uncommitted' }),
        ]),
      parts,
    );
    const bounds = wanted.map((each, index) => ({
      ...each,
      start: starts[index]?.offset ?? 0,
      end: ends[index]?.offset ?? 0,
    }));
    for (const local of stores) await local.position(bounds.filter(({ topic }) => topic === local.topic));
    this.open();
    while (this.feeds.some(({ isRestored }) => !isRestored)) await this.step();
  }

  /** Applies what has arrived, or waits for more. It rejects with the signal's reason. */
  async step(): Promise<void> {
    const { host } = this.parts;
    this.signal.throwIfAborted();
    if (this.failure !== undefined) throw this.failure.error;
    let hasMoved = false;
    for (const feed of this.feeds) hasMoved = this.drain(feed) || hasMoved;
    if (this.stores.reduce((sum, { store }) => sum + store.bytes.cachedBytes, 0) > this.memoryBytes) await this.save();
    else if (hasMoved) await yieldTurn(host.clock);
    else await this.wait();
  }

  async save(): Promise<void> {
    for (const local of this.stores) await local.save();
  }

  async close(): Promise<void> {
    this.signal.removeEventListener('abort', this.alarm.ring);
    await this.reader?.close({});
  }

  private open(): void {
    const { stores, parts, alarm } = this;
    const partitions = stores.flatMap(({ topic, offsets }) =>
      Array.from(offsets, ([partition, from]) => ({ topic, partition, from })),
    );
    const onFailure = (error: unknown): void => {
      this.failure ??= { error };
      alarm.ring();
    };
    this.reader = parts.client.reader(
      {
        partitions,
        isolationLevel: 'read_committed',
        autoOffsetReset: 'earliest',
        maxBufferedBytes: MAX_BUFFERED_BYTES,
      },
      { caller: CALLER, onChange: alarm.ring, onFailure },
    );
    this.feeds = this.reader.cursors.map((cursor) => {
      const local = required(
        stores.find(({ topic }) => topic === cursor.topic),
        'a store',
      );
      const [startOffset = 0, endOffset = 0] = [
        local.offsets.get(cursor.partition),
        local.endOffsets.get(cursor.partition),
      ];
      return { local, cursor, startOffset, endOffset, recordCount: 0, reportedAtMs: -Infinity, isRestored: false };
    });
    this.reader.start();
  }

  /** True if it got further. */
  private drain(feed: Feed): boolean {
    const { local, cursor, startOffset, endOffset } = feed;
    const { topic, partition } = cursor;
    const before = local.offsets.get(partition) ?? 0;
    for (let count = 0, record; count < RECORDS_PER_TURN && (record = cursor.peek()) !== undefined; count++) {
      this.apply(local, record);
      cursor.pass();
      feed.recordCount++;
    }
    const offset = cursor.handedOut?.offset ?? before;
    local.offsets.set(partition, offset);
    if (feed.isRestored) return offset !== before;
    const nowMs = this.parts.host.clock.monotonicMs();
    feed.isRestored = offset >= endOffset;
    if (feed.isRestored || nowMs - feed.reportedAtMs >= REPORT_INTERVAL_MS) {
      feed.reportedAtMs = nowMs;
      const { recordCount } = feed;
      this.parts.onRestore({
        store: local.store.spec.name,
        topic,
        partition,
        startOffset,
        offset: Math.min(offset, endOffset),
        endOffset,
        recordCount,
      });
    }
    return offset !== before || feed.isRestored;
  }

  private async wait(): Promise<void> {
    const { clock, logger } = this.parts.host;
    const stalled = this.feeds.find(({ isRestored }) => !isRestored)?.cursor;
    const warning = clock.after(stalled ? STALL_WARNING_MS : Infinity, () => {
      const cause = this.reader?.trouble?.message ?? 'a transaction is open in it';
      logger.warn("A store's restore is held up", { topic: stalled?.topic, partition: stalled?.partition, cause });
    });
    await this.alarm.sleep();
    warning.cancel();
  }
}
