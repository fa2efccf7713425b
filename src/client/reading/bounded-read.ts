import type { ClientHost } from '../../ports/host';
import { LATEST } from '../../protocol/apis/list-offsets';
import type { ConsumerRecord, TopicPartition } from '../api/common';
import type { StartingPoint } from '../api/consumer';
import type { ReadOptions } from '../api/reading';
import { checkArray, checkPartition, checkTopic, checkWait } from '../arguments';
import { closingAtOnce, type Closing } from '../closing';
import { partitionsOf } from '../cluster/ask-leaders';
import { Cluster } from '../cluster/cluster';
import { listOffsets } from '../cluster/list-offsets';
import { abortedError } from '../cluster/waits';
import { closedError, type ClientError } from '../client-error';
import { Conditions } from '../consumer/conditions';
import type { Cursor } from '../consumer/cursor';
import { checkStartingPoint, Cursors, seek } from '../consumer/cursors';
import { Fetcher } from '../consumer/fetching/fetcher';
import { Positions } from '../consumer/fetching/positions';
import { decoderOf, type Decode } from '../consumer/handing/decoding';
import { Pace } from '../consumer/handing/pace';
import { CONNECTION_SETTINGS } from '../settings/connection-settings';
import { FETCH_SETTINGS, type FetchSettings } from '../settings/consumer-settings';
import { readSettings, type GivenSetting } from '../settings/read-settings';

const CALLER = 'client.read';
const OTHER_OPTIONS = ['topic', 'partitions', 'from', 'key', 'value', 'timeoutMs', 'signal'];

/** Reads a topic up to where it ends when the reading begins, without a group. */
export class BoundedRead<Key, Value> {
  readonly closing: Closing;
  private readonly settings: FetchSettings;
  private readonly cluster: Cluster;
  private readonly decode: Decode<Key, Value>;
  private readonly partitions: TopicPartition[] | undefined;
  private readonly from: StartingPoint;
  private readonly conditions: Conditions;
  /** Those that haven't reached their end. */
  private readonly ends = new Map<Cursor, number>();
  private failure: { error: unknown } | undefined;

  constructor(
    private readonly options: ReadOptions<Key, Value>,
    inherited: readonly GivenSetting[],
    host: ClientHost,
  ) {
    const sources = { caller: CALLER, inherited, options, otherNames: OTHER_OPTIONS };
    this.settings = readSettings({ ...CONNECTION_SETTINGS, ...FETCH_SETTINGS }, sources).values;
    const { topic, partitions, from = 'earliest', timeoutMs, signal } = options;
    checkTopic(CALLER, topic);
    checkWait(CALLER, { timeoutMs, signal });
    this.partitions =
      partitions &&
      checkArray(CALLER, 'partitions', partitions).map((partition) => checkPartition(CALLER, { topic, partition }));
    this.from = checkStartingPoint(CALLER, 'from', from);
    this.decode = decoderOf(CALLER, options);
    this.cluster = new Cluster('client', this.settings, host);
    this.conditions = new Conditions(this.cluster.waits);
    this.closing = closingAtOnce(() => this.cluster.close());
  }

  async *records(): AsyncGenerator<ConsumerRecord<Key, Value>, void> {
    const { cluster, ends } = this;
    const { topic, timeoutMs, signal } = this.options;
    const { clock } = cluster.host;
    const pace = new Pace(clock);
    const doing = `read ${topic} to its end`;
    try {
      const { cursors, trouble } = await this.start();
      while (ends.size > 0) {
        const cursor = cursors.nextReady();
        if (cursor === undefined) {
          await this.conditions.until(doing, { timeoutMs, signal }, () => this.hasNews(cursors), trouble);
          continue;
        }
        const end = ends.get(cursor) ?? 0;
        // A slice at a time, so that one partition's fetches don't keep the others waiting.
        if (pace.isOver(clock.monotonicMs())) await pace.nextSlice();
        for (let raw = cursor.peek(); raw !== undefined && raw.offset < end; raw = cursor.peek()) {
          if (signal?.aborted) throw abortedError(doing, signal);
          if (cluster.waits.isClosed) throw closedError('client');
          cursor.hold(raw);
          cursor.finish();
          yield this.decode(raw);
          if (pace.isOver(clock.monotonicMs())) break;
        }
        if (!this.dropIfDone(cursor, cursors)) cursors.offer(cursor);
      }
    } finally {
      await this.closing.close();
    }
  }

  private async start(): Promise<{ cursors: Cursors; trouble: () => Error | undefined }> {
    const { cluster, settings, conditions } = this;
    const { topic, timeoutMs, signal } = this.options;
    const wait = { timeoutMs, signal };
    cluster.watch([topic]);
    const partitions = this.partitions ?? (await partitionsOf(cluster, [topic], wait));
    const ends = await listOffsets(
      cluster,
      partitions.map((each) => ({ ...each, timestamp: LATEST })),
      settings.isolationLevel,
      wait,
    );

    const fail = (error: unknown): void => {
      this.failure ??= { error };
      conditions.check();
    };
    const damaged = (error: ClientError): void => {
      const end = ends.find(({ partition }) => partition === error.partition);
      // What was written after the read began is none of its business.
      if ((error.offset ?? 0) < (end?.offset ?? Infinity)) fail(error);
    };
    const events = { needsFetch: () => fetcher.wake(), moved: () => conditions.check(), damaged };
    const cursors = new Cursors({ ...cluster.host, checkCrcs: settings.checkCrcs }, events);
    // If retention overtakes the read, it goes on from what is left.
    const positions = new Positions(
      { ...settings, autoOffsetReset: 'earliest' },
      cluster,
      cursors,
      () => Promise.resolve([]),
      fail,
    );
    const fetcher: Fetcher = new Fetcher(settings, cluster, cursors, positions, fail);
    cluster.onRefresh = fetcher.wake;
    for (const end of ends) {
      const cursor = cursors.add(end);
      this.ends.set(cursor, end.offset);
      seek(cursor, this.from);
      cursors.open(cursor);
      this.dropIfDone(cursor, cursors);
    }
    return { cursors, trouble: () => positions.trouble ?? fetcher.trouble };
  }

  private hasNews(cursors: Cursors): boolean {
    const countBefore = this.ends.size;
    for (const cursor of this.ends.keys()) this.dropIfDone(cursor, cursors);
    if (this.ends.size > 0 && this.failure !== undefined) throw this.failure.error;
    return this.ends.size < countBefore || cursors.hasOthersReady;
  }

  private dropIfDone(cursor: Cursor, cursors: Cursors): boolean {
    const next = cursor.peek()?.offset ?? cursor.stream?.position ?? -1;
    if (next < (this.ends.get(cursor) ?? 0)) return false;
    this.ends.delete(cursor);
    cursors.remove(cursor);
    return true;
  }
}
