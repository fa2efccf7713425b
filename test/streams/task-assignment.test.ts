import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assignTasks, type TaskGroup } from '../../src/streams/runtime/task-assignment';

const groupsOf = (sizes: number[], ids: string[], onDisk: Record<string, string[]> = {}): TaskGroup[] =>
  sizes.map((size, group) => ({
    taskIds: Array.from({ length: size }, (_, partition) => `${group}_${partition}`),
    instances: ids.map((id) => ({ id, onDisk: new Set(onDisk[id]) })),
  }));

const spread = (owners: (string | undefined)[], ids: string[]) => {
  const counts = ids.map((id) => owners.filter((owner) => owner === id).length);
  return Math.max(...counts) - Math.min(...counts);
};

test('whoever had the tasks, they are spread evenly, and the second round of a rebalance takes none away', () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1, maxLength: 4 });
  const members = fc.subarray([...'abcde'], { minLength: 1 });
  fc.assert(
    fc.property(sizes, members, fc.array(fc.nat(6), { minLength: 36 }), (sizes, ids, picks) => {
      const groups = groupsOf(sizes, ids);
      const tasks = groups.flatMap(({ taskIds }) => taskIds);
      const owners = new Map(tasks.map((task, index) => [task, ids[picks[index]!]] as const).filter(([, id]) => id));
      const targets = assignTasks(groups, owners);

      expect([...targets.keys()].sort()).toEqual(tasks.toSorted());
      expect(spread([...targets.values()], ids)).toBeLessThanOrEqual(1);
      for (const { taskIds } of groups)
        expect(
          spread(
            taskIds.map((task) => targets.get(task)),
            ids,
          ),
        ).toBeLessThanOrEqual(1);
      const kept = new Map([...targets].filter(([task, id]) => (owners.get(task) ?? id) === id));
      expect(Object.fromEntries(assignTasks(groups, kept))).toMatchObject(Object.fromEntries(kept));
    }),
    { numRuns: 500 },
  );
});

test('a free task goes where its stores are', () => {
  const targets = assignTasks(groupsOf([4], ['a', 'b'], { a: ['0_3'], b: ['0_0', '0_1'] }), new Map());
  expect(Object.fromEntries(targets)).toEqual({ '0_0': 'b', '0_1': 'b', '0_2': 'a', '0_3': 'a' });
});
