import type { ImageSource } from '../../metadata/cluster-image';
import { topicNameProblem } from '../../metadata/topic-name';
import type { DescribeProducersRequest, DescribeProducersResponseInput } from '../../protocol/apis/describe-producers';
import { ErrorCode } from '../../protocol/error-codes';
import type { Leader } from '../../replication/leader';
import { leaderByName, type Leaders } from '../../replication/local-replicas';

/** A reply with more would take too much memory. The partitions beyond it can be asked for in another request. */
export const MAX_DESCRIBED_PRODUCERS = 1_000_000;

export function handleDescribeProducers(
  { leaders, cluster }: { readonly leaders: Leaders; readonly cluster: ImageSource },
  request: DescribeProducersRequest,
): DescribeProducersResponseInput {
  let producerCount = 0;
  const describe = ({ log }: Leader): object => {
    if (producerCount >= MAX_DESCRIBED_PRODUCERS) {
      const errorMessage = `One request may describe ${MAX_DESCRIBED_PRODUCERS} producers. Ask for fewer partitions.`;
      return { errorCode: ErrorCode.INVALID_REQUEST, errorMessage };
    }
    const activeProducers = log.activeProducers();
    producerCount += activeProducers.length;
    return { activeProducers };
  };
  return {
    topics: request.topics.map(({ name, partitionIndexes }) => {
      const errorMessage = topicNameProblem(name);
      const partitions = partitionIndexes.map((partitionIndex) => {
        if (errorMessage !== undefined)
          return { partitionIndex, errorCode: ErrorCode.INVALID_TOPIC_EXCEPTION, errorMessage };
        const leader = leaderByName(leaders, name, partitionIndex);
        if (typeof leader !== 'number') return { partitionIndex, ...describe(leader) };
        return {
          partitionIndex,
          errorCode: leader,
          errorMessage: cluster.image.topics.has(name) ? null : 'There is no such topic.',
        };
      });
      return { name, partitions };
    }),
  };
}
