import { MAX_CLEANED_OFFSETS_PER_REQUEST, type cleanedOffsetsApi } from '../../protocol/internal/cleaned-offsets';
import type { RequestOf } from '../../protocol/schema/api';
import type { Exchange } from '../../rpc/route';
import type { LogStore } from '../../storage/log-store';

/** It needs no check of the cluster: no other has our topic ids. */
export function handleCleanedOffsets(
  { logs }: { logs: Pick<LogStore, 'get'> },
  { partitions }: RequestOf<typeof cleanedOffsetsApi>,
  exchange: Exchange<typeof cleanedOffsetsApi>,
): void {
  if (partitions.length > MAX_CLEANED_OFFSETS_PER_REQUEST) {
    exchange.hangUp(`CleanedOffsets may name ${MAX_CLEANED_OFFSETS_PER_REQUEST} partitions, not ${partitions.length}`);
    return;
  }
  const offsets = partitions.map(({ topicId, partition }) => {
    const log = logs.get(topicId, partition);
    return log === undefined || log.isOffline ? 0 : log.compaction.cleanedOffset;
  });
  exchange.reply({ offsets });
}
