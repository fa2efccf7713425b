import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { SystemClock } from '../../src/platform/clock';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('many deadlines share one timer, and fire in order', () => {
  const clock = new SystemClock();
  const fired: number[] = [];
  for (const delayMs of [30, 10, 20]) clock.after(delayMs, () => fired.push(delayMs));
  clock.after(15, () => fired.push(15)).cancel();
  expect(vi.getTimerCount()).toBe(1);
  vi.advanceTimersByTime(20);
  expect(fired).toEqual([10, 20]);
  vi.advanceTimersByTime(10);
  expect(fired).toEqual([10, 20, 30]);
  expect(vi.getTimerCount()).toBe(0);
});

test('a delay of 2^31 ms or more waits in full, and an endless one sets no timer', () => {
  const clock = new SystemClock();
  const fired = vi.fn();
  clock.after(Infinity, fired);
  expect(vi.getTimerCount()).toBe(0);
  clock.after(2 ** 31 + 5000, fired);
  vi.advanceTimersByTime(2 ** 31 + 4999);
  expect(fired).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1);
  expect(fired).toHaveBeenCalledTimes(1);
});

test('a callback can set the next deadline', () => {
  const clock = new SystemClock();
  const second = vi.fn();
  clock.after(10, () => clock.after(10, second));
  vi.advanceTimersByTime(20);
  expect(second).toHaveBeenCalledTimes(1);
});

test('a deadline that passes during a callback gives Node no negative delay', () => {
  const clock = new SystemClock();
  const now = vi.spyOn(clock, 'monotonicMs').mockReturnValue(0);
  const overdue = vi.fn();
  clock.after(10, () => now.mockReturnValue(50));
  clock.after(20, overdue);
  const delaysMs: number[] = [];
  const fake = setTimeout;
  // Not a spy: those are restored before the next test, which would put the fake timer back in the place of the real one.
  globalThis.setTimeout = ((callback, delayMs) => {
    delaysMs.push(delayMs);
    return fake(callback, delayMs);
  }) as typeof setTimeout;
  try {
    now.mockReturnValue(10);
    vi.advanceTimersByTime(11);
  } finally {
    globalThis.setTimeout = fake;
  }
  expect(delaysMs).toEqual([0]);
  expect(overdue).toHaveBeenCalledTimes(1);
});
