interface Instance {
  readonly id: string;
  /** The tasks whose stores it has on disk. */
  readonly onDisk: ReadonlySet<string>;
}

/** The tasks of one sub-topology. */
export interface TaskGroup {
  readonly taskIds: readonly string[];
  /** Those that read its topics. While an upgrade rolls, not all may. */
  readonly instances: readonly Instance[];
}

/**
 * The instance for each task. Each sub-topology is spread evenly, since their tasks differ in weight, and so is the
 * total. Within that a task stays where it runs, or else goes where its stores are.
 */
export function assignTasks(
  groups: readonly TaskGroup[],
  owners: ReadonlyMap<string, string | undefined>,
): Map<string, string> {
  const targets = new Map<string, string>();
  const totals = new Map<string, number>();
  for (const { taskIds, instances } of groups) {
    const share = Math.floor(taskIds.length / instances.length);
    const ownedCount = (id: string): number => taskIds.filter((task) => owners.get(task) === id).length;
    const hasMore = (id: string): number => Number(ownedCount(id) > share);
    const queue = instances
      .map((instance) => ({
        ...instance,
        total: totals.get(instance.id) ?? 0,
        hasMore: hasMore(instance.id),
        room: share,
      }))
      .sort((left, right) => left.total - right.total || right.hasMore - left.hasMore || (left.id < right.id ? -1 : 1));
    for (const instance of queue.slice(0, taskIds.length % instances.length)) instance.room++;
    for (const { id, total, room } of queue) totals.set(id, total + room);
    const takers = queue.filter(({ id, room }) => room > ownedCount(id));
    const preferences = [
      // An owner with too many gives up those that their taker needn't restore from the start.
      (task: string, { id }: Instance): boolean =>
        owners.get(task) === id && !takers.some(({ onDisk }) => onDisk.has(task)),
      (task: string, { id }: Instance): boolean => owners.get(task) === id,
      (task: string, { onDisk }: Instance): boolean => onDisk.has(task),
      (): boolean => true,
    ];
    for (const suits of preferences) {
      for (const task of taskIds) {
        const chosen = targets.has(task)
          ? undefined
          : queue.find((instance) => instance.room > 0 && suits(task, instance));
        if (chosen === undefined) continue;
        chosen.room--;
        targets.set(task, chosen.id);
      }
    }
  }
  return targets;
}
