import type * as V8 from 'node:v8';
import { loadPackage } from '../../platform/load-package';

const COMPACTION_INTERVAL_MS = 60_000;
/** The pause grows with what is moved. In a larger heap, a few MB of gaps aren't worth it. */
const MAX_COMPACTED_BYTES = 64 * 1024 * 1024;

/** A registry that nothing refers to is collected itself, and never calls back. */
const awaited = new Set<FinalizationRegistry<undefined>>();

/**
 * V8 picks the pages to compact when they are full of garbage, so it seldom finds any. What lives long then ends up strewn over
 * all of them, the gaps get too small to use, and the heap gains a page every few collections while what is in use stays level.
 * This has one full collection in each interval compact every page. It causes no collection, so an idle broker stays idle.
 */
export function compactHeapRegularly(intervalMs = COMPACTION_INTERVAL_MS, maxBytes = MAX_COMPACTED_BYTES): void {
  const v8 = loadPackage('node:v8') as typeof V8;
  const wait = (): void => void setTimeout(ask, intervalMs).unref();
  // Only a full collection finalizes.
  const collections = new FinalizationRegistry<undefined>(() => {
    v8.setFlagsFromString('--no-compact-on-every-full-gc');
    wait();
  });
  function ask(): void {
    const oldSpace = v8.getHeapSpaceStatistics().find((space) => space.space_name === 'old_space');
    if (oldSpace === undefined || oldSpace.space_used_size > maxBytes) {
      wait();
      return;
    }
    v8.setFlagsFromString('--compact-on-every-full-gc');
    collections.register({}, undefined);
  }
  awaited.add(collections);
  wait();
}
