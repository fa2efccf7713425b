import {
  refusal,
  type ControllerApi,
  type ElectionResult,
  type ElectionType,
  type PartitionName,
} from '../../controller/controller-api';
import type { ClusterImage, ImageSource } from '../../metadata/cluster-image';
import type { Clock } from '../../ports/clock';
import type { ElectLeadersRequest, ElectLeadersResponseInput } from '../../protocol/apis/elect-leaders';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { AnswersByTopic } from '../answers-by-topic';
import { withinTimeout } from '../request-timeout';

export const FIRST_VERSION_WITH_ERROR_CODE = 1;
/** By their number on the wire. */
const ELECTION_TYPES: readonly ElectionType[] = ['preferred', 'unclean'];
const ELECTED = { errorCode: ErrorCode.NONE, errorMessage: null };

interface Parts {
  readonly clock: Clock;
  readonly cluster: ImageSource;
  readonly controller: Pick<ControllerApi, 'electLeaders'>;
}

export async function handleElectLeaders(
  { clock, cluster, controller }: Parts,
  { electionType, topicPartitions, timeoutMs }: ElectLeadersRequest,
  { apiVersion }: RequestContext,
): Promise<ElectLeadersResponseInput> {
  if (topicPartitions?.length === 0) return {};
  const type = ELECTION_TYPES[electionType];
  const asked = topicPartitions?.flatMap(({ topic, partitions }) =>
    partitions.map((partition) => ({ topic, partition })),
  );
  const outcome =
    type === undefined
      ? refusal(ErrorCode.INVALID_REQUEST, `There is no election type ${electionType}.`)
      : await withinTimeout(controller.electLeaders(type, asked ?? null), timeoutMs, clock);

  const named = topicPartitions?.map(({ topic }) => topic);
  if (Array.isArray(outcome)) return { replicaElectionResults: byTopic(named ?? cluster.image.topics.keys(), outcome) };
  const hasErrorCode = apiVersion >= FIRST_VERSION_WITH_ERROR_CODE;
  // With no place for an error of the whole request, an empty list would read as success.
  const refused = asked ?? (hasErrorCode ? [] : everyPartition(cluster.image));
  const results = refused.map((name) => ({ ...name, refusal: outcome }));
  return {
    errorCode: hasErrorCode ? outcome.errorCode : ErrorCode.NONE,
    replicaElectionResults: byTopic(named ?? [], results),
  };
}

function everyPartition({ topics }: ClusterImage): PartitionName[] {
  return [...topics.values()].flatMap(({ name, partitions }) =>
    partitions.map((_state, partition) => ({ topic: name, partition })),
  );
}

/** As in Kafka, a topic with nothing to report is listed too. */
function byTopic(
  topics: Iterable<string>,
  results: readonly ElectionResult[],
): ElectLeadersResponseInput['replicaElectionResults'] {
  const answers = new AnswersByTopic<{ partitionId: number; errorCode: ErrorCode; errorMessage: string | null }>();
  for (const name of topics) answers.of({ name });
  for (const result of results)
    answers.of({ name: result.topic }).push({ partitionId: result.partition, ...(result.refusal ?? ELECTED) });
  return answers.topics.map(({ name, partitions }) => ({ topic: name, partitionResult: partitions }));
}
