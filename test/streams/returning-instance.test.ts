import { expect, test } from 'vitest';
import { assignTasks } from '../../src/streams/runtime/task-assignment';

const taskIds = ['0_0', '0_1', '0_2', '0_3'];

test.each([
  ['0_0', '0_1'],
  ['0_0', '0_3'],
  ['0_2', '0_3'],
])('an instance that returns with %s and %s on disk gets those back', (...onDisk) => {
  const instances = [
    { id: 'survivor', onDisk: new Set(taskIds) },
    { id: 'returned', onDisk: new Set(onDisk) },
  ];
  const targets = assignTasks([{ taskIds, instances }], new Map(taskIds.map((task) => [task, 'survivor'])));
  expect(taskIds.filter((task) => targets.get(task) === 'returned')).toEqual(onDisk);
});

test("an even assignment stays, even if each task is on the other instance's disk", () => {
  const instances = ['a', 'b'].map((id) => ({ id, onDisk: new Set(taskIds) }));
  const owners = new Map(taskIds.map((task, index) => [task, index % 2 === 0 ? 'b' : 'a']));
  expect(assignTasks([{ taskIds, instances }], owners)).toEqual(owners);
});
