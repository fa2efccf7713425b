import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import { BROKERS_RETENTION, type NewOffset } from '../../coordinator/offsets/commit';
import { partitionOfKey } from '../../coordinator/runtime/partition-of-key';
import { isPossibleProducer } from '../../coordinator/transaction/transaction';
import type { ImageSource } from '../../metadata/cluster-image';
import { OFFSETS_TOPIC } from '../../protocol/internal-topics';
import type { TxnOffsetCommitRequest, TxnOffsetCommitResponseInput } from '../../protocol/apis/txn-offset-commit';
import { ErrorCode } from '../../protocol/error-codes';
import { NO_SEQUENCE } from '../../protocol/records/batch-header';
import type { Leaders } from '../../replication/local-replicas';
import type { RequestContext } from '../../rpc/request-context';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';
import { commitKnownOffsets } from '../known-offsets';
import { Ticket, type WriteGate } from '../transactions/write-gate';

const FIRST_VERSION_THAT_WAITS_FOR_LOADING = 2;
const FIRST_VERSION_WITH_ABORTABLE = 4;
const FIRST_VERSION_THAT_ADDS_PARTITIONS = 5;

interface Parts extends AuthorizerPart {
  readonly groups: Pick<GroupCoordinator, 'commitOffsets'>;
  readonly cluster: ImageSource;
  readonly leaders: Leaders;
  readonly writeGate: WriteGate;
}

export async function handleTxnOffsetCommit(
  parts: Parts,
  request: TxnOffsetCommitRequest,
  context: RequestContext,
): Promise<TxnOffsetCommitResponseInput> {
  const { apiVersion } = context;
  const rights = rightsOf(parts, context);
  const topics = await commitKnownOffsets(parts.cluster.image, rights, request.topics, 'by-name', async (offsets) => {
    const result = await commit(parts, request, offsets, apiVersion);
    return typeof result === 'number' ? inTermsOfProducers(result, apiVersion) : result;
  });
  return { topics };
}

async function commit(
  { groups, leaders, writeGate }: Parts,
  request: TxnOffsetCommitRequest,
  offsets: readonly NewOffset[],
  apiVersion: number,
): Promise<ErrorCode[] | ErrorCode> {
  const { transactionalId, groupId, memberId, groupInstanceId, producerId, producerEpoch } = request;
  if (groupId === '') return ErrorCode.INVALID_GROUP_ID;
  const topic = leaders.byName(OFFSETS_TOPIC);
  const leader = topic?.leader(partitionOfKey(groupId, topic.image.partitions.length));
  if (leader === undefined || typeof leader === 'number') return ErrorCode.NOT_COORDINATOR;
  if (!isPossibleProducer(request)) return ErrorCode.INVALID_PRODUCER_ID_MAPPING;

  const producer = { producerId, producerEpoch };
  const applicant = {
    ...producer,
    transactionalId,
    speaksVersion2: apiVersion >= FIRST_VERSION_THAT_ADDS_PARTITIONS,
    knowsAbortable: apiVersion >= FIRST_VERSION_WITH_ABORTABLE,
    tryAgain: ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
  };
  const ticket = new Ticket(leader, applicant, NO_SEQUENCE);
  await writeGate.answer([ticket]);
  ticket.close();
  if (leader.closedWith !== ErrorCode.NONE) return ErrorCode.NOT_COORDINATOR;
  if (ticket.errorCode !== ErrorCode.NONE) return ticket.errorCode;
  const member = { groupId, memberId, groupInstanceId, generationIdOrMemberEpoch: request.generationId };
  return groups.commitOffsets({ ...member, retentionTimeMs: BROKERS_RETENTION, producer }, offsets);
}

/** Producers know fewer of a group's errors than consumers do. */
function inTermsOfProducers(errorCode: ErrorCode, apiVersion: number): ErrorCode {
  if (errorCode === ErrorCode.GROUP_ID_NOT_FOUND || errorCode === ErrorCode.STALE_MEMBER_EPOCH) {
    return ErrorCode.ILLEGAL_GENERATION;
  }
  const isUnknown =
    errorCode === ErrorCode.COORDINATOR_LOAD_IN_PROGRESS && apiVersion < FIRST_VERSION_THAT_WAITS_FOR_LOADING;
  return isUnknown ? ErrorCode.COORDINATOR_NOT_AVAILABLE : errorCode;
}
