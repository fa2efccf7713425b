import { partitionOfKey } from '../../coordinator/runtime/partition-of-key';
import type { TransactionCoordinator } from '../../coordinator/transaction/transaction-coordinator';
import type { ImageSource } from '../../metadata/cluster-image';
import { OFFSETS_TOPIC } from '../../protocol/internal-topics';
import type { AddOffsetsToTxnRequest, AddOffsetsToTxnResponseInput } from '../../protocol/apis/add-offsets-to-txn';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import type { TopicAutoCreation } from '../topic-auto-creation';
import { inTermsOfVersion } from '../transactions/fenced-error';

const FIRST_VERSION_WITH_FENCED = 2;

interface Parts {
  readonly cluster: ImageSource;
  readonly autoCreation: TopicAutoCreation;
  readonly transactions: Pick<TransactionCoordinator, 'addPartitions'>;
}

/** Adds the group's partition of the offsets topic. A producer may ask before anyone has looked for a group. */
export async function handleAddOffsetsToTxn(
  { cluster, autoCreation, transactions }: Parts,
  { groupId, ...producer }: AddOffsetsToTxnRequest,
  { apiVersion }: RequestContext,
): Promise<AddOffsetsToTxnResponseInput> {
  if (!cluster.image.topics.has(OFFSETS_TOPIC)) await autoCreation.create([OFFSETS_TOPIC]);
  const partitionCount = cluster.image.topics.get(OFFSETS_TOPIC)?.partitions.length;
  if (partitionCount === undefined) return { errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE };
  const partitions = [{ topic: OFFSETS_TOPIC, partition: partitionOfKey(groupId, partitionCount) }];
  const [errorCode] = await transactions.addPartitions({ ...producer, partitions, mode: 'add' });
  return {
    errorCode: inTermsOfVersion(errorCode ?? ErrorCode.UNKNOWN_SERVER_ERROR, apiVersion, FIRST_VERSION_WITH_FENCED),
  };
}
