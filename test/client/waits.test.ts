import { getEventListeners } from 'node:events';
import { expect, test } from 'vitest';
import { ClientError } from '../../src/client/client-error';
import { Waits } from '../../src/client/cluster/waits';
import type { ConnectionSettings } from '../../src/client/settings/connection-settings';
import { FakeClock } from '../support/fake-clock';

const SETTINGS = { retryBackoffMs: 100, retryBackoffMaxMs: 100, defaultApiTimeoutMs: 60_000 } as ConnectionSettings;

test('calls that share a signal put one listener on it, and it ends those that are left', async () => {
  const waits = new Waits('admin', SETTINGS, new FakeClock());
  const controller = new AbortController();
  const { signal } = controller;
  await waits.within('go before', { signal }, () => Promise.resolve());
  const calls = Array.from({ length: 20 }, () => waits.within('wait', { signal }, () => new Promise(() => undefined)));
  await waits.within('go between', { signal }, () => Promise.resolve());
  expect(getEventListeners(signal, 'abort')).toHaveLength(1);

  controller.abort();

  expect(await Promise.allSettled(calls)).toMatchObject(calls.map(() => ({ reason: { code: 'ABORTED' } })));
  expect(getEventListeners(signal, 'abort')).toEqual([]);
});

test.each([
  [1000, 'found'],
  [3000, 'UNKNOWN_TOPIC_OR_PARTITION'],
])('after an outage, a topic that is unknown for %i ms ends as %s', async (unknownMs, expected) => {
  const clock = new FakeClock();
  const outageMs = 5000;
  const step = async () => {
    if (clock.monotonicMs() >= outageMs + unknownMs) return 'found';
    const code = clock.monotonicMs() < outageMs ? 'NETWORK_EXCEPTION' : 'UNKNOWN_TOPIC_OR_PARTITION';
    throw new ClientError(code, 'Not now.', { retriable: true });
  };
  const outcome = new Waits('consumer', SETTINGS, clock).retry('look', {}, step).catch(({ code }) => code);

  await clock.advance(10_000);

  expect(await outcome).toBe(expected);
});
