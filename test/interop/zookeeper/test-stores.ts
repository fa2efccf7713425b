import { randomUUID } from 'node:crypto';
import { onTestFinished } from 'vitest';
import { type ZooKeeperOptions, ZooKeeperStore } from '../../../src/platform/zookeeper/zookeeper-store';

/** Longer than any test, so that no pause of the machine ends a session. */
export const LONG_SESSION_MS = 60_000;
/** For tests that wait for a session's timeouts. */
export const SHORT_SESSION_MS = 3000;

export const newChroot = () => `/tests/${randomUUID()}`;

/** A session of a store that is closed when the test ends. */
export function openSession(connectString: string, options: Partial<ZooKeeperOptions> = {}) {
  const store = new ZooKeeperStore({ connectString, sessionTimeoutMs: LONG_SESSION_MS, ...options });
  onTestFinished(() => store.close());
  return store.openSession();
}
