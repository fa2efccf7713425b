import { groupBy } from '../../../base/group-by';
import { ErrorCode } from '../../../protocol/error-codes';
import { brokerError, type ClientError } from '../../client-error';
import { leaderlessError } from '../../cluster/ask-leaders';
import type { BrokerLink } from '../../cluster/broker-link';
import type { Cluster } from '../../cluster/cluster';
import { NO_LEADER } from '../../cluster/topic-view';
import { nameOf } from '../../partitions';
import type { FetchSettings } from '../../settings/consumer-settings';
import { ignore } from '../../thenable';
import type { Cursor } from '../cursor';
import type { Cursors } from '../cursors';
import { fetchFrom, mayPass, type FetchedPartition, type Wanted } from './fetch-call';
import type { Positions } from './positions';
import type { RecordStream } from './record-stream';

/** Below the size of a batch, each fetch would serve only one partition. */
const SMALLEST_SHARE_BYTES = 64 * 1024;
const SHORTEST_WAIT_MS = 2;
/** Planning goes through every partition. With more than this, doing so as each one runs dry costs more than it gains. */
const MAX_PARTITIONS_PLANNED_AT_ONCE = 100;

interface Target extends Wanted {
  readonly cursor: Cursor;
  readonly stream: RecordStream;
}

/** The fetches from one broker, which go one at a time. */
class Source {
  isFetching = false;
  /** While a partition is left out as full, a long wait for the others would starve it once it has been read. */
  shortWaitMs = SHORTEST_WAIT_MS;
}

/** Keeps each cursor's buffer filled from its leader, within its share of `max.buffered.bytes`. */
export class Fetcher {
  private readonly sources = new WeakMap<BrokerLink, Source>();
  private isAwake = false;
  private servedCount = 0;

  constructor(
    private readonly settings: FetchSettings,
    private readonly cluster: Cluster,
    private readonly cursors: Cursors,
    private readonly positions: Positions,
    private readonly fail: (error: unknown) => void,
  ) {}

  /** Why some partition that should be read isn't. */
  get trouble(): ClientError | undefined {
    return this.cursors.owned().find(({ fetchTrouble, isPaused }) => fetchTrouble && !isPaused)?.fetchTrouble;
  }

  readonly wake = (): void => {
    if (this.isAwake) return;
    this.isAwake = true;
    if (this.cursors.all.size > MAX_PARTITIONS_PLANNED_AT_ONCE) this.cluster.host.clock.nextTurn(this.pump);
    else queueMicrotask(this.pump);
  };

  private readonly pump = (): void => {
    const { cluster, settings } = this;
    this.isAwake = false;
    if (cluster.waits.isClosed) return;
    this.positions.resolve();
    let freeBytes = settings.maxBufferedBytes;
    const reading: Cursor[] = [];
    for (const cursor of this.cursors.all.values()) {
      freeBytes -= cursor.stream?.bufferedBytes ?? 0;
      if (cursor.isOpen && !cursor.isPaused && cursor.stream !== undefined) reading.push(cursor);
    }
    // Half of a share is being read while the other half is fetched.
    const halfShareBytes = Math.max(SMALLEST_SHARE_BYTES, settings.maxBufferedBytes / this.cursors.all.size / 2);
    const partitionBytes = Math.floor(Math.min(settings.maxPartitionFetchBytes, halfShareBytes));

    for (const [leaderId, led] of groupBy(reading, (cursor) => cluster.partitionOf(cursor)?.leaderId ?? NO_LEADER)) {
      const link = cluster.links.to(leaderId, 'data');
      if (link === undefined) {
        this.noteLeaderless(led);
        void cluster.refresh();
        continue;
      }
      let source = this.sources.get(link);
      if (source === undefined) this.sources.set(link, (source = new Source()));
      if (source.isFetching) continue;
      const targets = this.targetsAmong(led, freeBytes > 0 ? partitionBytes : 0);
      if (targets.length === 0) continue;
      const maxWaitMs = Math.min(settings.fetchMaxWaitMs, targets.length < led.length ? source.shortWaitMs : Infinity);
      const maxBytes = Math.min(settings.fetchMaxBytes, Math.max(freeBytes, partitionBytes));
      void this.fetch(link, source, targets, { maxWaitMs, maxBytes, partitionMaxBytes: partitionBytes });
    }
  };

  /** Only the first may get a batch that is over the limits, so those that were served longest ago come first. */
  private targetsAmong(cursors: Cursor[], maxBufferedBytes: number): Target[] {
    return cursors
      .sort((left, right) => left.servedAt - right.servedAt)
      .flatMap((cursor) => {
        const { topic, partition } = cursor;
        const topicId = this.cluster.topics.get(topic)?.id;
        if ((cursor.topicId ??= topicId) !== topicId) {
          this.positions.recreated(cursor);
          return [];
        }
        const { stream } = cursor;
        if (!stream?.mayFetch || cursor.isFetchBlocked || stream.bufferedBytes > maxBufferedBytes) return [];
        return { topic, partition, offset: stream.fetchOffset, epoch: stream.fetchEpoch, cursor, stream };
      });
  }

  private async fetch(
    link: BrokerLink,
    source: Source,
    targets: readonly Target[],
    limits: { maxWaitMs: number; maxBytes: number; partitionMaxBytes: number },
  ): Promise<void> {
    const { cluster, settings } = this;
    const { fetchMinBytes: minBytes, isolationLevel } = settings;
    const refused: Cursor[] = [];
    const answered: Cursor[] = [];
    let firstWithBytes: Target | undefined;
    source.isFetching = true;
    for (const { cursor } of targets) cursor.isFetchBlocked = true;
    try {
      await fetchFrom(cluster, link, targets, { ...limits, minBytes, isolationLevel }, (target, fetched) => {
        if (fetched.records?.length) firstWithBytes ??= target;
        if (target.cursor.isOpen && target.cursor.stream === target.stream)
          (this.take(target, fetched) ? answered : refused).push(target.cursor);
      });
    } catch (error) {
      for (const { cursor } of targets) this.noteFailure(cursor, error);
      // A failed connection pauses by itself, but an error in the reply doesn't.
      await cluster.refresh();
    }
    for (const { cursor } of targets) cursor.isFetchBlocked = false;
    if (refused.length > 0) void this.holdBack(refused);
    const wasFruitful = targets.some(({ stream, offset }) => stream.fetchOffset > offset);
    if (!wasFruitful) firstWithBytes?.stream.refuseFruitless();
    for (const cursor of answered) cursor.noteArrival();
    source.shortWaitMs = wasFruitful ? SHORTEST_WAIT_MS : Math.min(2 * source.shortWaitMs, settings.fetchMaxWaitMs + 1);
    // With no wait at the broker, an idle consumer would ask without a pause.
    if (!wasFruitful && (limits.maxWaitMs === 0 || minBytes === 0))
      await cluster.waits.sleep(SHORTEST_WAIT_MS).catch(ignore);
    source.isFetching = false;
    this.wake();
  }

  /** They sit out until there is newer metadata, while the broker's other partitions go on. */
  private async holdBack(cursors: readonly Cursor[]): Promise<void> {
    for (const cursor of cursors) cursor.isFetchBlocked = true;
    await this.cluster.refresh();
    for (const cursor of cursors) cursor.isFetchBlocked = false;
    this.wake();
  }

  private noteLeaderless(cursors: readonly Cursor[]): void {
    const { cluster } = this;
    for (const [topic, [cursor]] of groupBy(cursors, (each) => each.topic)) {
      // Before the first metadata, there is nothing to complain of.
      if (cursor !== undefined && (cluster.failure !== undefined || cluster.topics.has(topic)))
        this.noteFailure(cursor, leaderlessError(cluster, cursor, 'fetch'));
    }
  }

  private noteFailure(cursor: Cursor, error: unknown): void {
    if (mayPass(error)) cursor.fetchTrouble = error;
    else if (!this.cluster.waits.isClosed) this.fail(error);
  }

  /**
   * A leader that was cut off from its cluster lacks what its successor has stored, and a reset on its word would skip
   * records. An offset that was copied from another cluster looks the same, so the doubt doesn't last for ever.
   */
  private doubtsLeader(cursor: Cursor, { fetchEpoch }: RecordStream): boolean {
    const leaderEpoch = this.cluster.partitionOf(cursor)?.leaderEpoch ?? -1;
    if (leaderEpoch < 0 || fetchEpoch <= leaderEpoch) return false;
    const nowMs = this.cluster.host.clock.monotonicMs();
    return nowMs - (cursor.doubtedSinceMs ??= nowMs) < this.settings.requestTimeoutMs;
  }

  /** False for an error. */
  private take({ cursor, stream, offset }: Target, fetched: FetchedPartition): boolean {
    const { errorCode, divergingEpoch, records, abortedTransactions } = fetched;
    const isCommittedOnly = this.settings.isolationLevel === 'read_committed';
    const { topic, partition } = cursor;
    cursor.fetchTrouble = undefined;
    if (errorCode === ErrorCode.NONE) cursor.doubtedSinceMs = undefined;
    if (errorCode === ErrorCode.OFFSET_OUT_OF_RANGE && !this.doubtsLeader(cursor, stream)) {
      if (stream.bufferedBytes > 0) stream.isCutOff = true;
      else this.positions.reset(cursor, `has no offset ${offset}`);
    } else if (errorCode !== ErrorCode.NONE) {
      const code = errorCode === ErrorCode.OFFSET_OUT_OF_RANGE ? ErrorCode.NOT_LEADER_OR_FOLLOWER : errorCode;
      this.noteFailure(cursor, brokerError(code, `fetch from ${nameOf(cursor)}`, { topic, partition }));
      return false;
    } else if (divergingEpoch.endOffset >= 0) {
      this.positions.truncated(cursor, stream, divergingEpoch.endOffset, divergingEpoch.epoch);
    } else {
      cursor.endOffset = isCommittedOnly ? fetched.lastStableOffset : fetched.highWatermark;
      const aborts = isCommittedOnly ? (abortedTransactions ?? []) : [];
      if (records !== null && stream.push(records, aborts)) cursor.servedAt = ++this.servedCount;
    }
    return true;
  }
}
