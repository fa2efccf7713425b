import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { BufferPool } from '../../src/base/buffer-pool';
import { DeadlineHeap, type Deadline } from '../../src/base/deadline-heap';
import { Queue } from '../../src/base/queue';

test('a queue behaves as an array that is pushed and shifted', () => {
  fc.assert(
    fc.property(fc.array(fc.option(fc.integer(), { freq: 3 }), { size: 'medium' }), (steps) => {
      const queue = new Queue<number>();
      const model: number[] = [];
      for (const step of steps) {
        if (step === null) {
          expect(queue.shift()).toBe(model.shift());
        } else {
          queue.push(step);
          model.push(step);
        }
        expect([queue.length, queue.first(), queue.last()]).toEqual([model.length, model[0], model.at(-1)]);
      }
      expect([...queue]).toEqual(model);
    }),
    { seed: 1 },
  );
});

test('deadlines come due in order, ties as they were added, and cancelled ones never', () => {
  const steps = fc.array(fc.record({ dueMs: fc.nat(30), cancels: fc.option(fc.nat()) }), { size: 'medium' });
  fc.assert(
    fc.property(steps, (plan) => {
      const heap = new DeadlineHeap();
      const live: Deadline[] = [];
      for (const { dueMs, cancels } of plan) {
        live.push(heap.add(dueMs, () => {}));
        if (cancels !== null && cancels % 2 === 0) live.splice(cancels % live.length, 1)[0]!.cancel();
      }
      const fired = [];
      for (let due = heap.takeDue(20); due; due = heap.takeDue(20)) fired.push(due.sequence);
      const expected = live.filter(({ dueMs }) => dueMs <= 20).sort((left, right) => left.dueMs - right.dueMs);
      expect(fired).toEqual(expected.map(({ sequence }) => sequence));
    }),
    { seed: 2 },
  );
});

test('a pool lends a returned buffer again, and leaves what is over its limit to the collector', () => {
  const pool = new BufferPool(100_000);
  const [first, second] = [pool.take(40_000), pool.take(40_000)];
  expect(first.length).toBe(65_536);
  pool.giveBack(first);
  pool.giveBack(second);
  expect([pool.take(65_536) === first, pool.take(65_536) === second]).toEqual([true, true]);
  pool.giveBack(first);
  pool.giveBack(second);
  const collected = vi.spyOn(WeakRef.prototype, 'deref').mockReturnValue(undefined);
  expect([pool.take(65_536) === first, pool.take(65_536) === second]).toEqual([true, false]);
  collected.mockRestore();
});
