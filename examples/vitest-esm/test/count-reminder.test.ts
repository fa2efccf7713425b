import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { REMINDER_INTERVAL_MS, startCountReminder } from '../src/count-reminder.js';
import { setUp } from './setup.js';

beforeAll(() => void vi.useFakeTimers());
afterAll(() => void vi.useRealTimers());

test('the warehouse is reminded at each interval', async () => {
  const onError = vi.fn();
  // In a worker, the brokers and the waits don't depend on this thread's timers.
  const cluster = await setUp((kafka) => startCountReminder(kafka, onError), { worker: true });

  vi.advanceTimersByTime(2 * REMINDER_INTERVAL_MS);

  const reminders = await cluster.waitForRecords('reminders', { count: 2 });
  expect(reminders.map(({ value }) => value)).toEqual(['round 1', 'round 2']);
  expect(onError).not.toHaveBeenCalled();
});
