import type { Cursor } from '../../client/consumer/cursor';
import type { DirectReader } from '../../client/consumer/direct-reader';
import type { KeyedStore } from '../state/keyed-store';
import type { Output } from '../task/sink';
import type { Task } from '../task/task';
import { topicName } from '../topology/graph';
import { GLOBAL } from './global-tables';
import { taskIdOf } from './group-assignor';
import type { RuntimeParts } from './parts';
import { TaskRun } from './task-run';

const MAX_RESTORES_AT_ONCE = 4;
/** A task that has left may soon come back, as in a rolling restart. */
export const KEEP_IDLE_STATE_MS = 10 * 60 * 1000;

export type RunningTask = TaskRun & { readonly task: Task };

/** The tasks that go with the partitions which the group has given this instance. */
export class TaskSet {
  readonly all = new Map<string, TaskRun>();
  running: readonly RunningTask[] = [];
  /** Of the tasks that have ended. */
  readonly pastCounts = { dropped: 0, skipped: 0 };
  private readonly idleSinceMs = new Map<string, number>();

  constructor(
    private readonly reader: DirectReader,
    private readonly parts: RuntimeParts,
    private readonly onRestoreEnd: (failure?: { error: unknown }) => void,
  ) {}

  /** Those that the group takes away, or whose partitions have changed. */
  outdated(): TaskRun[] {
    const wanted = this.wanted();
    return [...this.all.values()].filter(({ id, cursors }) => {
      const now = wanted.get(id)?.cursors ?? [];
      return now.length !== cursors.length || cursors.some((cursor) => !now.includes(cursor));
    });
  }

  addNew(): void {
    for (const [id, run] of this.wanted()) if (!this.all.has(id)) this.all.set(id, run);
  }

  /** Starts the restores that may start, and the tasks that are restored. */
  advance(globalStores: readonly KeyedStore[], send: (output: Output) => void): void {
    if (this.running.length === this.all.size) return;
    const runs = [...this.all.values()];
    const memoryBytes = this.parts.settings.memoryBytes / MAX_RESTORES_AT_ONCE;
    let freeSlots = MAX_RESTORES_AT_ONCE - runs.filter(({ isRestoring }) => isRestoring).length;
    for (const run of runs) {
      if (run.mayBegin) run.begin(globalStores, send);
      else if (!run.isRestored && !run.isRestoring && freeSlots-- > 0)
        run.restore(this.reader, memoryBytes, this.onRestoreEnd);
    }
    this.listRunning();
  }

  async remove(runs: readonly TaskRun[]): Promise<void> {
    for (const { id, task } of runs) {
      this.all.delete(id);
      this.pastCounts.dropped += task?.droppedCount ?? 0;
      this.pastCounts.skipped += task?.failures.skippedCount ?? 0;
    }
    this.listRunning();
    const closings = runs.map((run) => run.close());
    await Promise.allSettled(closings);
    await Promise.all(closings);
  }

  /** Deletes the files of the tasks that have been elsewhere for long. */
  async removeIdleState(): Promise<void> {
    const { folder, host } = this.parts;
    const nowMs = host.clock.monotonicMs();
    for (const id of folder?.taskIds() ?? []) {
      const sinceMs = this.idleSinceMs.get(id) ?? nowMs;
      this.idleSinceMs.delete(id);
      if (id === GLOBAL || this.all.has(id)) continue;
      if (nowMs - sinceMs >= KEEP_IDLE_STATE_MS) await folder?.remove(id);
      else this.idleSinceMs.set(id, sinceMs);
    }
  }

  private listRunning(): void {
    this.running = [...this.all.values()].filter((run): run is RunningTask => run.task !== undefined);
  }

  /** A task waits while any of its partitions is still coming or going. */
  private wanted(): Map<string, TaskRun> {
    const { parts } = this;
    const runs = new Map<string, TaskRun>();
    const { cursors } = this.reader;
    for (const subTopology of parts.topology.subTopologies) {
      const byPartition = new Map<number, Cursor[]>();
      // In the topology's order, which settles ties between timestamps.
      for (const topic of subTopology.sourceTopics.map((ref) => topicName(ref, parts.settings.applicationId))) {
        for (const cursor of cursors) {
          if (cursor.topic === topic)
            byPartition.set(cursor.partition, [...(byPartition.get(cursor.partition) ?? []), cursor]);
        }
      }
      for (const [partition, own] of byPartition) {
        if (own.every(({ isOpen }) => isOpen))
          runs.set(taskIdOf(subTopology.id, partition), new TaskRun(subTopology, partition, own, parts));
      }
    }
    return runs;
  }
}
