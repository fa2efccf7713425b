import { messageOf } from '../../base/millrace-error';
import { unlessAborted } from '../../base/unless-aborted';
import type { PartitionOffset, WaitOptions } from '../../client/api/common';
import { hasCode } from '../../client/client-error';
import type { DirectReader } from '../../client/consumer/direct-reader';
import { nameOf } from '../../client/partitions';
import { StreamsError } from '../streams-error';
import type { Outlet } from './outlet';
import type { RuntimeParts } from './parts';
import type { RunningTask } from './task-set';
import { repartitionTopicsOf } from './topics';

/** After a crash, about this much work is read again from the changelogs. */
export const CHECKPOINT_INTERVAL_MS = 10_000;
/** A key's changelog record takes more memory than the key does in the cache, so they aren't all made at once. */
const KEYS_PER_LOG_STEP = 2000;
const PURGE_INTERVAL_MS = 30_000;

/** When and how the running tasks' work is committed, and then saved to disk. All of them commit together. */
export class CommitCycle {
  commitCount = 0;
  readonly repartitionTopics: ReadonlySet<string>;
  private committedAtMs: number;
  private savedAtMs: number;
  private purgedAtMs: number;
  private readonly unpurged = new Map<string, PartitionOffset>();

  constructor(
    private readonly reader: DirectReader,
    private readonly parts: RuntimeParts,
    /** Ends a wait for async calls or for the cluster. */
    private readonly signal: AbortSignal,
  ) {
    const { topology, settings, host } = parts;
    this.repartitionTopics = new Set(repartitionTopicsOf(topology, settings.applicationId));
    this.committedAtMs = this.savedAtMs = this.purgedAtMs = host.clock.monotonicMs();
  }

  isOverMemory(runs: readonly RunningTask[]): boolean {
    let bytes = 0;
    for (const { locals } of runs)
      for (const { store } of locals) bytes += store.bytes.cachedBytes + store.bytes.unloggedBytes;
    return bytes > this.parts.settings.memoryBytes;
  }

  /** Infinity while there is nothing to do. */
  dueAtMs(runs: readonly RunningTask[], outlet: Outlet): number {
    if (runs.some(({ task }) => task.wantsCommit) || this.isOverMemory(runs)) return -Infinity;
    if (hasWork(runs, outlet)) return this.committedAtMs + this.parts.settings.commitIntervalMs;
    const hasUnsaved = runs.some(({ locals }) => locals.some(({ store }) => store.bytes.cachedBytes > 0));
    return Math.min(
      hasUnsaved ? this.savedAtMs + CHECKPOINT_INTERVAL_MS : Infinity,
      this.unpurged.size > 0 ? this.purgedAtMs + PURGE_INTERVAL_MS : Infinity,
    );
  }

  /** `leaving` are saved whether or not that is due. */
  async commit(runs: readonly RunningTask[], outlet: Outlet, leaving: readonly unknown[] = []): Promise<void> {
    const { clock } = this.parts.host;
    const isSaveDue = this.isOverMemory(runs) || clock.monotonicMs() - this.savedAtMs >= CHECKPOINT_INTERVAL_MS;
    await this.prepare(runs);
    for (const { task } of runs) {
      task.wantsCommit = false;
      while (task.logChanges(KEYS_PER_LOG_STEP)) await unlessAborted(outlet.push(), this.signal);
    }
    if (hasWork(runs, outlet)) {
      const offsets = runs.map((run) => run.offsets);
      await unlessAborted(outlet.commit(this.reader, offsets.flat()), this.signal);
      runs.forEach((run, index) => run.noteCommitted(offsets[index] ?? []));
      for (const each of offsets.flat())
        if (this.repartitionTopics.has(each.topic)) this.unpurged.set(nameOf(each), each);
      this.commitCount++;
    }
    // Together, so that one task writes while another waits for its sync.
    const saved = runs.filter((run) => isSaveDue || leaving.includes(run));
    await Promise.all(saved.map((run) => run.save(outlet.changelogEnds)));
    this.committedAtMs = clock.monotonicMs();
    if (isSaveDue) this.savedAtMs = this.committedAtMs;
    if (this.committedAtMs - this.purgedAtMs >= PURGE_INTERVAL_MS) void this.purge();
  }

  /** Deletes what has been processed of the repartition topics. Never rejects: the next one makes up for a failure. */
  async purge(wait: WaitOptions = {}): Promise<void> {
    const { admin, host } = this.parts;
    const deletions = Array.from(this.unpurged.values(), ({ topic, partition, offset }) => ({
      topic,
      partition,
      beforeOffset: offset,
    }));
    this.unpurged.clear();
    this.purgedAtMs = host.clock.monotonicMs();
    if (deletions.length === 0) return;
    await admin.deleteRecords(deletions, wait).catch((error: unknown) => {
      // No later try mends that one, and the topic grows without end.
      const level = hasCode(error, 'TOPIC_AUTHORIZATION_FAILED') ? 'warn' : 'debug';
      host.logger[level]("A repartition topic wasn't trimmed", { cause: messageOf(error) });
    });
  }

  private async prepare(runs: readonly RunningTask[]): Promise<void> {
    const { maxPollIntervalMs } = this.reader.settings;
    const late = new AbortController();
    const timer = this.parts.host.clock.after(maxPollIntervalMs, () => {
      const problem = `A commit has waited for an async step for consumer.maxPollIntervalMs, ${maxPollIntervalMs} ms.`;
      late.abort(new StreamsError('PROCESSING_FAILED', problem));
    });
    const prepared = Promise.all(runs.map(({ task }) => task.settle()));
    await unlessAborted(unlessAborted(prepared, late.signal), this.signal).finally(() => timer.cancel());
  }
}

function hasWork(runs: readonly RunningTask[], outlet: Outlet): boolean {
  return runs.length > 0 && (outlet.hasOutput || runs.some(({ hasUncommitted }) => hasUncommitted));
}
