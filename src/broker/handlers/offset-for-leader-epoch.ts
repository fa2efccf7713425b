import type {
  OffsetForLeaderEpochRequest,
  OffsetForLeaderEpochResponseInput,
} from '../../protocol/apis/offset-for-leader-epoch';
import { ErrorCode } from '../../protocol/error-codes';
import { leaderByName, type Leaders } from '../../replication/local-replicas';
import type { RequestContext } from '../../rpc/request-context';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';

export function handleOffsetForLeaderEpoch(
  parts: AuthorizerPart & { readonly leaders: Leaders },
  request: OffsetForLeaderEpochRequest,
  context: RequestContext,
): OffsetForLeaderEpochResponseInput {
  const rights = rightsOf(parts, context);
  const isBroker = rights.quietly.onCluster('CLUSTER_ACTION');
  const denied = new Set(
    request.topics.map(({ topic }) => topic).filter((topic) => !isBroker && !rights.onTopic('DESCRIBE', topic)),
  );
  return {
    topics: request.topics.map(({ topic, partitions }) => ({
      topic,
      partitions: partitions.map(({ partition, currentLeaderEpoch, leaderEpoch }) => {
        if (denied.has(topic)) return { partition, errorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED };
        const leader = leaderByName(parts.leaders, topic, partition);
        if (typeof leader === 'number') return { partition, errorCode: leader };
        const errorCode = leader.checkEpoch(currentLeaderEpoch);
        if (errorCode !== ErrorCode.NONE) return { partition, errorCode };
        return { partition, ...leader.log.endOffsetForEpoch(leaderEpoch) };
      }),
    })),
  };
}
