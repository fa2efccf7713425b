import { answerInSlices } from '../../coordinator/runtime/in-slices';
import type { AddRequest } from '../../coordinator/transaction/add-partitions';
import type { TransactionCoordinator } from '../../coordinator/transaction/transaction-coordinator';
import type { ImageSource } from '../../metadata/cluster-image';
import type { Clock } from '../../ports/clock';
import type {
  AddPartitionsToTxnRequest,
  AddPartitionsToTxnResponse,
  AddPartitionsToTxnResponseInput,
} from '../../protocol/apis/add-partitions-to-txn';
import { ErrorCode } from '../../protocol/error-codes';
import { isInternalTopic } from '../../protocol/internal-topics';
import type { RequestContext } from '../../rpc/request-context';
import { AnswersByTopic } from '../answers-by-topic';
import { rightsOf, type AuthorizerPart, type Rights } from '../authorization/rights';
import { inTermsOfVersion } from '../transactions/fenced-error';

const FIRST_VERSION_WITH_FENCED = 2;
export const FIRST_BATCHED_VERSION = 4;

interface Parts extends AuthorizerPart {
  readonly cluster: ImageSource;
  readonly transactions: Pick<TransactionCoordinator, 'addPartitions'>;
  readonly clock: Clock;
}

type Addition = Omit<AddPartitionsToTxnRequest['transactions'][number], 'verifyOnly'>;
type TopicResults = AddPartitionsToTxnResponse['resultsByTopicV3AndBelow'];

export async function handleAddPartitionsToTxn(
  parts: Parts,
  request: AddPartitionsToTxnRequest,
  context: RequestContext,
): Promise<AddPartitionsToTxnResponseInput> {
  const { apiVersion } = context;
  if (apiVersion < FIRST_BATCHED_VERSION) {
    const addition = {
      transactionalId: request.v3AndBelowTransactionalId,
      producerId: request.v3AndBelowProducerId,
      producerEpoch: request.v3AndBelowProducerEpoch,
      topics: request.v3AndBelowTopics,
    };
    const denied = resultsIfDenied(parts, rightsOf(parts, context), addition.topics);
    return { resultsByTopicV3AndBelow: denied ?? (await add(parts, addition, 'add', apiVersion)) };
  }
  const resultsByTransaction = await answerInSlices(request.transactions, parts.clock, async (addition) => ({
    transactionalId: addition.transactionalId,
    topicResults: await add(parts, addition, addition.verifyOnly ? 'verify' : 'add-on-write', apiVersion),
  }));
  return { resultsByTransaction };
}

/** One topic that the producer may not write to, as nobody may to an internal one, keeps all of them out of its transaction. */
function resultsIfDenied({ cluster }: Parts, rights: Rights, topics: Addition['topics']): TopicResults | undefined {
  const named = topics.filter(({ partitions }) => partitions.length > 0);
  const denied = new Set(named.filter(({ name }) => isInternalTopic(name) || !rights.onTopic('WRITE', name)));
  if (denied.size === 0) return undefined;
  const errorOf = (topic: Addition['topics'][number], partition: number): ErrorCode => {
    if (denied.has(topic)) return ErrorCode.TOPIC_AUTHORIZATION_FAILED;
    const exists = cluster.image.topics.get(topic.name)?.partitions[partition] !== undefined;
    return exists ? ErrorCode.OPERATION_NOT_ATTEMPTED : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
  };
  return named.map((topic) => ({
    name: topic.name,
    resultsByPartition: topic.partitions.map((partitionIndex) => ({
      partitionIndex,
      partitionErrorCode: errorOf(topic, partitionIndex),
    })),
  }));
}

async function add(
  parts: Parts,
  { topics, ...producer }: Addition,
  mode: AddRequest['mode'],
  apiVersion: number,
): Promise<TopicResults> {
  const partitions = topics.flatMap(({ name, partitions: indexes }) =>
    indexes.map((partition) => ({ topic: name, partition })),
  );
  const errorCodes = await parts.transactions.addPartitions({ ...producer, partitions, mode });
  const answers = new AnswersByTopic<TopicResults[number]['resultsByPartition'][number]>();
  let next = 0;
  for (const { name, partitions: indexes } of topics) {
    if (indexes.length === 0) continue;
    const results = answers.of({ name });
    for (const partitionIndex of indexes) {
      const errorCode = errorCodes[next++] ?? ErrorCode.UNKNOWN_SERVER_ERROR;
      const partitionErrorCode = inTermsOfVersion(errorCode, apiVersion, FIRST_VERSION_WITH_FENCED);
      results.push({ partitionIndex, partitionErrorCode });
    }
  }
  return answers.topics.map(({ name, partitions: resultsByPartition }) => ({ name, resultsByPartition }));
}
