/* global jest */
const { afterAll, beforeAll, expect, test } = require('@jest/globals');
const { DAY_MS, startDayCloser } = require('../src/day-closer');
const { setUp } = require('./setup');

beforeAll(() => jest.useFakeTimers());
afterAll(() => jest.useRealTimers());

test('a day is closed when it has passed', async () => {
  const today = new Date().toISOString().slice(0, 10);
  const onError = jest.fn();
  // In a worker, the brokers and the waits don't depend on this thread's timers.
  const cluster = await setUp((kafka) => startDayCloser(kafka, onError), {
    worker: true,
    // The service stamps its record with the faked time, which is a day ahead of the brokers'.
    topics: [{ topic: 'closed-days', configs: { 'message.timestamp.after.max.ms': 2 * DAY_MS } }],
  });
  expect(await cluster.read('closed-days')).toStrictEqual([]);

  jest.advanceTimersByTime(DAY_MS);

  expect(await cluster.waitForRecords('closed-days')).toStrictEqual([
    { topic: 'closed-days', partition: 0, offset: 0, timestamp: Date.now(), key: null, value: today, headers: {} },
  ]);
  expect(onError).not.toHaveBeenCalled();
});
