import type { Log } from '../../storage/log';

/** The leader's newest epoch that isn't above the follower's last, and where it ends in the leader's log. */
interface DivergingEpoch {
  readonly epoch: number;
  readonly endOffset: number;
}

/**
 * From here on the follower's records can't be the leader's: in one of the two logs they belong to later epochs. What is
 * left may end in an epoch that the leader never saw, so the next fetch compares again. The high watermark plays no
 * part, since a follower's lags, and committed records lie above it.
 */
export function truncationOffset(log: Pick<Log, 'endOffsetForEpoch'>, { epoch, endOffset }: DivergingEpoch): number {
  return Math.min(endOffset, log.endOffsetForEpoch(epoch).endOffset);
}
