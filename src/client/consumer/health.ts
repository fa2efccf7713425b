import type { ConsumerHealth, PartitionHealth } from '../api/consumer';
import { comparePartitions } from '../partitions';
import type { ConsumerCore } from './consumer-core';
import type { ConsumerLife } from './consumer-life';
import type { Cursor } from './cursor';

function partitionHealthOf({ topic, partition, handedOut, finished, endOffset, isPaused }: Cursor): PartitionHealth {
  const lag = finished === undefined || endOffset === undefined ? null : Math.max(0, endOffset - finished.offset);
  return { topic, partition, position: handedOut?.offset ?? null, lag, isPaused };
}

export function healthOf<Key, Value>(core: ConsumerCore, life: ConsumerLife<Key, Value>): ConsumerHealth {
  const partitions = core.cursors.owned().sort(comparePartitions).map(partitionHealthOf);
  if (life.failure !== undefined) return { state: 'failed', error: life.failure, partitions };
  if (life.closing.hasBegun) return { state: 'closed', error: null, partitions };
  const state = life.isIdle ? 'idle' : core.isSettled ? 'running' : 'joining';
  const retried = core.cursors.owned().find(({ failureCount }) => failureCount > 0);
  return { state, error: core.trouble ?? core.commits.trouble ?? retried?.lastFailure ?? null, partitions };
}
