import { addOffsetsToTxnApi } from '../../../protocol/apis/add-offsets-to-txn';
import { addPartitionsToTxnApi } from '../../../protocol/apis/add-partitions-to-txn';
import { endTxnApi } from '../../../protocol/apis/end-txn';
import { initProducerIdApi } from '../../../protocol/apis/init-producer-id';
import { txnOffsetCommitApi } from '../../../protocol/apis/txn-offset-commit';
import { writeTxnMarkersApi } from '../../../protocol/apis/write-txn-markers';
import { ErrorCode } from '../../../protocol/error-codes';
import { NO_PRODUCER_EPOCH } from '../../../protocol/records/batch-header';
import { FIRST_BATCHED_VERSION } from '../../handlers/add-partitions-to-txn';
import { refuseEveryOffset } from '../../known-offsets';
import type { Rights } from '../rights';
import { gate, type Gate } from './gate';

const ID_DENIED = ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED;
const CLUSTER_DENIED = ErrorCode.CLUSTER_AUTHORIZATION_FAILED;

function offsetsError(rights: Rights, request: { transactionalId: string; groupId: string }): ErrorCode | undefined {
  if (!rights.onTransactionalId('WRITE', request.transactionalId)) return ID_DENIED;
  return rights.onGroup('READ', request.groupId) ? undefined : ErrorCode.GROUP_AUTHORIZATION_FAILED;
}

function producerError(rights: Rights, transactionalId: string | null): ErrorCode | undefined {
  if (transactionalId !== null) return rights.onTransactionalId('WRITE', transactionalId) ? undefined : ID_DENIED;
  return rights.onAnyTopic('WRITE') || rights.onCluster('IDEMPOTENT_WRITE') ? undefined : CLUSTER_DENIED;
}

export const TRANSACTION_GATES: readonly Gate[] = [
  gate(initProducerIdApi, (rights, { transactionalId }) => {
    const errorCode = producerError(rights, transactionalId);
    return errorCode === undefined ? undefined : { errorCode, producerEpoch: NO_PRODUCER_EPOCH };
  }),
  gate(addPartitionsToTxnApi, (rights, request, version) => {
    if (version >= FIRST_BATCHED_VERSION) {
      return rights.onCluster('CLUSTER_ACTION') ? undefined : { errorCode: CLUSTER_DENIED };
    }
    if (rights.onTransactionalId('WRITE', request.v3AndBelowTransactionalId)) return undefined;
    return {
      resultsByTopicV3AndBelow: request.v3AndBelowTopics.map(({ name, partitions }) => ({
        name,
        resultsByPartition: partitions.map((partitionIndex) => ({ partitionIndex, partitionErrorCode: ID_DENIED })),
      })),
    };
  }),
  gate(addOffsetsToTxnApi, (rights, request) => {
    const errorCode = offsetsError(rights, request);
    return errorCode === undefined ? undefined : { errorCode };
  }),
  gate(txnOffsetCommitApi, (rights, request) => {
    const errorCode = offsetsError(rights, request);
    return errorCode === undefined ? undefined : refuseEveryOffset(request.topics, errorCode);
  }),
  gate(endTxnApi, (rights, { transactionalId }) =>
    rights.onTransactionalId('WRITE', transactionalId) ? undefined : { errorCode: ID_DENIED },
  ),
  gate(writeTxnMarkersApi, (rights, { markers }) => {
    if (rights.quietly.onCluster('CLUSTER_ACTION') || rights.onCluster('ALTER')) return undefined;
    return {
      markers: markers.map(({ producerId, topics }) => ({
        producerId,
        topics: topics.map(({ name, partitionIndexes }) => ({
          name,
          partitions: partitionIndexes.map((partitionIndex) => ({ partitionIndex, errorCode: CLUSTER_DENIED })),
        })),
      })),
    };
  }),
];
