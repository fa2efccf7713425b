import { partitionOfKey } from '../../coordinator/runtime/partition-of-key';
import type { AddRequest } from '../../coordinator/transaction/add-partitions';
import type { TransactionCoordinator } from '../../coordinator/transaction/transaction-coordinator';
import { type ImageSource, NO_LEADER } from '../../metadata/cluster-image';
import { TRANSACTIONS_TOPIC } from '../../protocol/internal-topics';
import { addPartitionsToTxnApi } from '../../protocol/apis/add-partitions-to-txn';
import { ErrorCode } from '../../protocol/error-codes';
import { RpcFailure } from '../../rpc/rpc-client';
import type { Peers } from '../cluster/peers';

const VERSION = 5;
/** Twice what a coordinator waits for its own record. */
const REPLY_TIMEOUT_MS = 10_000;

interface InquiryParts {
  readonly brokerId: number;
  readonly cluster: ImageSource;
  readonly transactions: Pick<TransactionCoordinator, 'addPartitions'>;
  readonly peers: Pick<Peers, 'request'>;
}

/** Asks a transaction's coordinator, on whichever broker it is. One code for each partition. */
export async function askCoordinator(parts: InquiryParts, request: AddRequest): Promise<ErrorCode[]> {
  const { transactionalId, producerId, producerEpoch, partitions, mode } = request;
  const states = parts.cluster.image.topics.get(TRANSACTIONS_TOPIC)?.partitions;
  const coordinator = states?.[partitionOfKey(transactionalId, states.length)]?.leader ?? NO_LEADER;
  if (coordinator === NO_LEADER) return partitions.map(() => ErrorCode.COORDINATOR_NOT_AVAILABLE);
  if (coordinator === parts.brokerId) return parts.transactions.addPartitions(request);

  const topics = partitions.map(({ topic, partition }) => ({ name: topic, partitions: [partition] }));
  const transactions = [{ transactionalId, producerId, producerEpoch, verifyOnly: mode === 'verify', topics }];
  const reply = await parts.peers.request(
    coordinator,
    addPartitionsToTxnApi,
    VERSION,
    { transactions },
    REPLY_TIMEOUT_MS,
  );
  const answers = new Map<string, ErrorCode>();
  const results = reply instanceof RpcFailure ? [] : (reply.resultsByTransaction[0]?.topicResults ?? []);
  for (const { name, resultsByPartition } of results) {
    for (const { partitionIndex, partitionErrorCode } of resultsByPartition) {
      answers.set(`${partitionIndex} ${name}`, partitionErrorCode as ErrorCode);
    }
  }
  return partitions.map(({ topic, partition }) => answers.get(`${partition} ${topic}`) ?? ErrorCode.NETWORK_EXCEPTION);
}
