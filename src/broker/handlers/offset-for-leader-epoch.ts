import type {
  OffsetForLeaderEpochRequest,
  OffsetForLeaderEpochResponseInput,
} from '../../protocol/apis/offset-for-leader-epoch';
import { ErrorCode } from '../../protocol/error-codes';
import { leaderByName, type Leaders } from '../../replication/local-replicas';

export function handleOffsetForLeaderEpoch(
  { leaders }: { readonly leaders: Leaders },
  request: OffsetForLeaderEpochRequest,
): OffsetForLeaderEpochResponseInput {
  return {
    topics: request.topics.map(({ topic, partitions }) => ({
      topic,
      partitions: partitions.map(({ partition, currentLeaderEpoch, leaderEpoch }) => {
        const leader = leaderByName(leaders, topic, partition);
        if (typeof leader === 'number') return { partition, errorCode: leader };
        const errorCode = leader.checkEpoch(currentLeaderEpoch);
        if (errorCode !== ErrorCode.NONE) return { partition, errorCode };
        return { partition, ...leader.log.endOffsetForEpoch(leaderEpoch) };
      }),
    })),
  };
}
