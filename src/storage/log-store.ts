import { assert, required } from '../base/assert';
import { JobLimiter } from '../base/job-limiter';
import { MillraceError } from '../base/millrace-error';
import type { Uuid } from '../base/uuid';
import { yieldTurn, type Timer } from '../ports/clock';
import { asDiskError } from '../ports/disk';
import { SEARCH_WINDOW_BYTES } from './batch-search';
import { continuityIdFrom, markCleanStop, removeCleanStop } from './continuity';
import { explainDiskError, type DataFolders } from './data-folders';
import { partitionFolderName, type FolderFate } from './file-names';
import { IndexCache } from './index-cache';
import { Log, type LogIdentity, type LogOwner } from './log';
import { UNKNOWN_TOPIC_CONFIG, type LogConfig } from './log-config';
import type { LogContext, StorageHost } from './log-context';
import { LogState } from './log-state';
import { PartitionCatalog, type FoundPartition } from './partition-catalog';
import type { PartitionFolder } from './partition-folder';
import { ProducerCensus } from './producer-census';
import { recoverLog } from './recovery';
import { emptySegment } from './segment';
import { writeTopicId } from './topic-id-file';

const INDEX_CACHE_BYTES = 32 * 1024 * 1024;
/** How many logs are opened, or closed, side by side. */
const PARALLEL_LOGS = 8;
/** Enough to keep the thread pool busy. */
const PARALLEL_FLUSHES = 32;
const PARALLEL_TRUNCATIONS = 16;
const LOGS_PER_TURN = 64;
const FIRST_CHECK_DELAY_MS = 1000;
/** The setting allows 0, which would keep an idle broker busy. */
const MIN_CHECKPOINT_INTERVAL_MS = 100;

export interface LogStoreOptions {
  /** `log.retention.check.interval.ms` */
  readonly retentionCheckIntervalMs: number;
  /** `log.flush.offset.checkpoint.interval.ms` */
  readonly checkpointIntervalMs: number;
  /** `producer.id.expiration.ms`, read at each check. */
  readonly producerIdExpirationMs: number;
  /** `producer.id.expiration.check.interval.ms` */
  readonly producerIdExpirationCheckIntervalMs: number;
  /** `millrace.producer.ids.max` */
  readonly maxProducerIds?: number;
  /** The start then checks the size of every segment, so that a log with a short one is never offered for election. */
  readonly hasPeers?: boolean;
  /** For the logs that are found at the start. With undefined, a log deletes nothing until it is given a `config`. */
  configOf(topic: string, topicId: Uuid): LogConfig | undefined;
  /** An append has begun a new segment. */
  onRolled?(log: Log): void;
  /** Called from inside the call that failed. Not for a log that is already offline when the store has opened. */
  onOffline(log: Log): void;
}

interface FolderUsage {
  readonly path: string;
  /** Undefined when the disk doesn't answer. */
  readonly space: { readonly totalBytes: number; readonly usableBytes: number } | undefined;
  readonly logs: Log[];
}

interface Shelf {
  readonly catalog: PartitionCatalog;
  readonly logsByName: Map<string, Log>;
}

/** All the logs of one broker. */
export class LogStore {
  /** It continues the last run's only if the broker can't have lost a record since. */
  continuityId = '';

  private readonly shelves: Shelf[];
  /** A Metadata reply asks for every partition, and joining a key for each would take most of its time. */
  private readonly logsByTopic = new Map<Uuid, Map<number, Log>>();
  private readonly indexCache = new IndexCache(INDEX_CACHE_BYTES);
  private readonly flushRounds = new JobLimiter(PARALLEL_FLUSHES);
  private readonly truncations = new JobLimiter(PARALLEL_TRUNCATIONS);
  private readonly census: ProducerCensus;
  private readonly owner: LogOwner;
  private readonly timers = new Set<Timer>();
  private isRunning = false;
  /** A log has gone offline, and may since have been replaced by an empty one. */
  private hasLostLog = false;
  private closing: Promise<void> | undefined;

  private constructor(
    folders: DataFolders,
    private readonly options: LogStoreOptions,
    private readonly host: StorageHost,
  ) {
    this.shelves = folders.reserves.map((reserve) => ({
      catalog: new PartitionCatalog(reserve, host),
      logsByName: new Map(),
    }));
    this.census = new ProducerCensus(options.maxProducerIds ?? Infinity, () => this.logs(), host);
    this.owner = {
      onProducersAdded: (log, count, evictedCount) => this.census.added(log, count, evictedCount),
      searchWindow: Buffer.allocUnsafeSlow(SEARCH_WINDOW_BYTES),
      onRolled: (log) => options.onRolled?.(log),
      onOffline: (log) => {
        this.hasLostLog = true;
        if (this.isRunning) options.onOffline(log);
      },
    };
  }

  /** A damaged log is listed, and offline. Rejects with a MillraceError, and then leaves no file open. */
  static async open(folders: DataFolders, options: LogStoreOptions, host: StorageHost): Promise<LogStore> {
    const store = new LogStore(folders, options, host);
    // Beside the recovery, which adds no record, so that a start doesn't wait for their syncs in turn.
    const removals = folders.paths.map((path) => removeCleanStop(path, host));
    const removalsEnded = Promise.allSettled(removals);
    try {
      await inParallel(await store.findPartitions(), ([shelf, found]) => store.recover(shelf, found));
      store.continuityId = continuityIdFrom(await Promise.all(removals), store.logs(), host);
    } catch (error) {
      for (const log of store.logs()) log.abandon();
      await removalsEnded;
      throw explainDiskError(error);
    }
    store.startUpkeep();
    return store;
  }

  /** Those that a limit has pushed out before they expired, once for each partition. */
  get forgottenProducerCount(): number {
    return this.census.forgottenCount;
  }

  logs(): Log[] {
    return [...this.logsByTopic.values()].flatMap((ofTopic) => [...ofTopic.values()]);
  }

  get(topicId: Uuid, partition: number): Log | undefined {
    return this.logsByTopic.get(topicId)?.get(partition);
  }

  /** Whatever their topic ids. After a power cut, a deleted topic's log can be back beside its successor's. */
  named(topic: string, partition: number): Log[] {
    const name = partitionFolderName(topic, partition);
    return this.shelves.flatMap((shelf) => shelf.logsByName.get(name) ?? []);
  }

  /** In the folder with the fewest partitions that isn't full. Waits for no sync. Throws a DiskError. */
  create(identity: LogIdentity, config: LogConfig): Log {
    assert(
      this.isRunning && this.get(identity.topicId, identity.partition) === undefined,
      'a log is created once, in an open store',
    );
    const [emptiest] = this.shelves.toSorted(
      (left, right) =>
        Number(left.catalog.reserve.isSpent) - Number(right.catalog.reserve.isSpent) ||
        left.logsByName.size - right.logsByName.size,
    );
    const shelf = required(emptiest, 'a data folder');
    const folder = shelf.catalog.make(identity);
    const state = new LogState(this.contextFor(folder, config), emptySegment(0));
    try {
      state.active.create();
      folder.reserve.spendOn(() => writeTopicId(folder, identity.topicId));
    } catch (error) {
      state.close();
      // What is left has no topic id, so the next start clears it if this can't.
      shelf.catalog.retire(nameOf(identity), 'delete').catch(asDiskError);
      throw error;
    }
    return this.add(shelf, new Log(identity, { state, flushedOffset: 0, saved: {} }, this.owner));
  }

  /** The name is free when the call returns. Resolves when the removal is durable, or rejects with a DiskError. */
  remove(log: Log): Promise<void> {
    return this.retire(log, 'delete');
  }

  /** As `remove`, but the files are kept under another name. Wait for it before creating the same partition again. */
  setAside(log: Log): Promise<void> {
    return this.retire(log, log.isDamaged ? 'damaged' : 'stray');
  }

  describeFolders(): FolderUsage[] {
    return this.shelves.map(({ catalog: { path }, logsByName }) => {
      const logs = [...logsByName.values()];
      try {
        return { path, logs, space: this.host.disk.space(path) };
      } catch (error) {
        this.host.logger.warn("Can't measure a data folder", { cause: asDiskError(error).message });
        return { path, logs, space: undefined };
      }
    });
  }

  /** Syncs every log that has changed. Close the data folders after it. */
  close(): Promise<void> {
    this.isRunning = false;
    for (const timer of this.timers) timer.cancel();
    return (this.closing ??= this.closeLogs());
  }

  private async closeLogs(): Promise<void> {
    const unsynced: Log[] = [];
    await inParallel(this.logs(), async (log) => {
      if (!(await log.close())) unsynced.push(log);
    });
    for (const { catalog } of this.shelves) await catalog.stopRemovals();
    if (this.hasLostLog || unsynced.length > 0) return;
    const paths = this.shelves.map(({ catalog }) => catalog.path);
    await markCleanStop(paths, this.continuityId, this.logs(), this.host);
  }

  private async findPartitions(): Promise<[Shelf, FoundPartition][]> {
    const partitions = new Map<string, [Shelf, FoundPartition]>();
    for (const shelf of this.shelves) {
      await inParallel(await shelf.catalog.findNames(), async (name) => {
        const found = await shelf.catalog.identify(name);
        if (found === undefined) return;
        const twin = partitions.get(idOf(found.identity))?.[1];
        if (twin !== undefined) {
          const message = `${twin.folder.path} and ${found.folder.path} hold the same partition. Move one away.`;
          throw new MillraceError('DATA_FOLDER_UNUSABLE', message);
        }
        partitions.set(idOf(found.identity), [shelf, found]);
      });
    }
    return [...partitions.values()];
  }

  private async recover(shelf: Shelf, { identity, folder, names }: FoundPartition): Promise<void> {
    await yieldTurn(this.host.clock);
    const context = this.contextFor(
      folder,
      this.options.configOf(identity.topic, identity.topicId) ?? UNKNOWN_TOPIC_CONFIG,
    );
    try {
      const recovered = await recoverLog(context, names, this.owner.searchWindow);
      const log = this.add(shelf, new Log(identity, recovered, this.owner));
      await log.settleRecovered();
      if (this.options.hasPeers) await log.upkeep.checkSegmentSizes();
    } catch (error) {
      const { fault } = asDiskError(error);
      if (fault === 'full' || fault === 'exhausted') throw error;
      const state = new LogState(context, emptySegment(0));
      this.add(shelf, new Log(identity, { state, flushedOffset: 0, saved: {} }, this.owner)).fail(error);
    }
  }

  private contextFor(folder: PartitionFolder, config: LogConfig): LogContext {
    const { host, indexCache, flushRounds, truncations } = this;
    return { host, folder, indexCache, flushRounds, truncations, config, revision: 0 };
  }

  private add(shelf: Shelf, log: Log): Log {
    shelf.logsByName.set(nameOf(log), log);
    const ofTopic = this.logsByTopic.get(log.topicId) ?? new Map<number, Log>();
    this.logsByTopic.set(log.topicId, ofTopic.set(log.partition, log));
    return log;
  }

  private retire(log: Log, fate: FolderFate): Promise<void> {
    const shelf = this.shelves.find((each) => each.logsByName.get(nameOf(log)) === log);
    if (shelf === undefined) return Promise.resolve();
    shelf.logsByName.delete(nameOf(log));
    const ofTopic = this.logsByTopic.get(log.topicId);
    ofTopic?.delete(log.partition);
    if (ofTopic?.size === 0) this.logsByTopic.delete(log.topicId);
    log.abandon();
    return shelf.catalog.retire(nameOf(log), fate);
  }

  private startUpkeep(): void {
    const { options, host } = this;
    this.isRunning = true;
    this.visitLogsAfter(FIRST_CHECK_DELAY_MS, 'once', (log) => log.upkeep.finishRecovery());
    const checkpointIntervalMs = Math.max(options.checkpointIntervalMs, MIN_CHECKPOINT_INTERVAL_MS);
    this.visitLogsAfter(checkpointIntervalMs, 'repeatedly', (log) => log.upkeep.checkpoint());
    this.visitLogsAfter(options.retentionCheckIntervalMs, 'repeatedly', (log) => log.upkeep.applyRetention());
    this.visitLogsAfter(options.producerIdExpirationCheckIntervalMs, 'repeatedly', (log) =>
      log.forgetProducersIdleSince(host.clock.nowMs() - options.producerIdExpirationMs),
    );
  }

  /** One log at a time, which leaves the disk and the thread pool to requests. */
  private visitLogsAfter(delayMs: number, times: 'once' | 'repeatedly', visit: (log: Log) => unknown): void {
    const visitAll = async (): Promise<void> => {
      for (const [index, log] of this.logs().entries()) {
        if (index % LOGS_PER_TURN === LOGS_PER_TURN - 1) await yieldTurn(this.host.clock);
        if (this.isRunning && !log.isOffline) await visit(log);
      }
      if (this.isRunning && times === 'repeatedly') this.visitLogsAfter(delayMs, times, visit);
    };
    const timer = this.host.clock.after(delayMs, () => {
      this.timers.delete(timer);
      void visitAll();
    });
    this.timers.add(timer);
  }
}

function idOf({ topicId, partition }: Pick<LogIdentity, 'topicId' | 'partition'>): string {
  return `${topicId}:${partition}`;
}

function nameOf({ topic, partition }: LogIdentity): string {
  return partitionFolderName(topic, partition);
}

/** Rejects only once no task is running any more. */
async function inParallel<T>(items: readonly T[], task: (item: T) => Promise<void>): Promise<void> {
  const waiting = items.values();
  const work = async (): Promise<void> => {
    for (const item of waiting) await task(item);
  };
  for (const outcome of await Promise.allSettled(Array.from({ length: PARALLEL_LOGS }, work))) {
    if (outcome.status === 'rejected') throw outcome.reason;
  }
}
