import { expect, test } from 'vitest';
import { Throttle } from '../../src/replication/throttle';
import { FakeClock } from '../support/fake-clock';

test('what was sent is waited off at the rate, and idle time earns nothing', async () => {
  const clock = new FakeClock();
  const throttle = new Throttle(() => 1000, clock);
  await clock.advance(60_000);
  expect(throttle.waitMs()).toBe(0);
  throttle.record(2500);
  await clock.advance(1000);
  expect(throttle.waitMs()).toBe(1500);
  await clock.advance(1500);
  expect(throttle.waitMs()).toBe(0);
});

test.each([
  [10_000, 100],
  [Infinity, 0],
  [0, Infinity],
])('a change of the rate to %d applies to what is owed', (newRate, waitMs) => {
  let rate = 1;
  const throttle = new Throttle(() => rate, new FakeClock());
  throttle.record(1000);
  rate = newRate;
  expect(throttle.waitMs()).toBe(waitMs);
});
