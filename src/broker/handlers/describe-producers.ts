import type { ImageSource } from '../../metadata/cluster-image';
import { topicNameProblem } from '../../protocol/topic-name';
import { type Clock, yieldTurn } from '../../ports/clock';
import type { DescribeProducersRequest, DescribeProducersResponseInput } from '../../protocol/apis/describe-producers';
import { ErrorCode } from '../../protocol/error-codes';
import { leaderByName, type Leaders } from '../../replication/local-replicas';
import type { RequestContext } from '../../rpc/request-context';
import type { ActiveProducer } from '../../storage/producer-states';
import { topicDenial } from '../authorization/denials';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';

/** A reply with more would take too much memory. The partitions beyond it can be asked for in another request. */
export const MAX_DESCRIBED_PRODUCERS = 1_000_000;
const PRODUCERS_PER_TURN = 10_000;
const TOO_MANY = {
  errorCode: ErrorCode.INVALID_REQUEST,
  errorMessage: `One request may describe ${MAX_DESCRIBED_PRODUCERS} producers. Ask for fewer partitions.`,
};

interface Parts extends AuthorizerPart {
  readonly leaders: Leaders;
  readonly cluster: ImageSource;
  readonly clock: Clock;
}

interface Description {
  readonly errorCode?: ErrorCode;
  readonly errorMessage?: string | null;
  readonly activeProducers?: ActiveProducer[];
}

export async function handleDescribeProducers(
  parts: Parts,
  request: DescribeProducersRequest,
  context: RequestContext,
): Promise<DescribeProducersResponseInput> {
  const rights = rightsOf(parts, context);
  const topics = [];
  let producerCount = 0;
  let yieldAtCount = PRODUCERS_PER_TURN;
  for (const [name, indexes] of distinctPartitions(request)) {
    const denial: Description | undefined = rights.onTopic('READ', name) ? undefined : topicDenial('READ');
    const partitions = [];
    for (const partitionIndex of indexes) {
      const description = denial ?? describe(parts, name, partitionIndex, producerCount < MAX_DESCRIBED_PRODUCERS);
      partitions.push({ partitionIndex, ...description });
      producerCount += description.activeProducers?.length ?? 0;
      if (producerCount < yieldAtCount) continue;
      yieldAtCount = producerCount + PRODUCERS_PER_TURN;
      await yieldTurn(parts.clock);
    }
    topics.push({ name, partitions });
  }
  return { topics };
}

/** Or a small request could ask for a huge reply. */
function distinctPartitions({ topics }: DescribeProducersRequest): Map<string, Set<number>> {
  const byTopic = new Map<string, Set<number>>();
  for (const { name, partitionIndexes } of topics) {
    const indexes = byTopic.get(name) ?? new Set<number>();
    for (const index of partitionIndexes) indexes.add(index);
    byTopic.set(name, indexes);
  }
  return byTopic;
}

function describe({ leaders, cluster }: Parts, name: string, partition: number, hasRoom: boolean): Description {
  const errorMessage = topicNameProblem(name);
  if (errorMessage !== undefined) return { errorCode: ErrorCode.INVALID_TOPIC_EXCEPTION, errorMessage };
  const leader = leaderByName(leaders, name, partition);
  // A follower answers too: the search for hanging transactions asks one broker about all of its replicas.
  const log = typeof leader === 'number' ? (leaders.byName(name)?.followedLog(partition) ?? leader) : leader.log;
  if (typeof log !== 'number') return hasRoom ? { activeProducers: log.activeProducers() } : TOO_MANY;
  return { errorCode: log, errorMessage: cluster.image.topics.has(name) ? null : 'There is no such topic.' };
}
