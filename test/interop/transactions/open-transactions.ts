import { describeProducersApi } from '../../../src/protocol/apis/describe-producers';
import { listOffsetsApi } from '../../../src/protocol/apis/list-offsets';
import { listTransactionsApi } from '../../../src/protocol/apis/list-transactions';
import { ErrorCode, errorNameOf } from '../../../src/protocol/error-codes';
import { LATEST } from '../clients/commands';
import { type BrokerCluster, type PartitionView, viewFrom } from '../peers/broker-cluster';
import type { BrokerProcess } from '../peers/broker-process';
import { askOnce } from '../peers/one-request';

const READ_UNCOMMITTED = 0;
const READ_COMMITTED = 1;
const SETTLED_STATES = ['Empty', 'CompleteCommit', 'CompleteAbort'];

function accepted<Answer extends { errorCode: number }>(answer: Answer | undefined, question: string): Answer {
  if (answer?.errorCode === ErrorCode.NONE) return answer;
  throw new Error(`${question}: ${answer ? errorNameOf(answer.errorCode) : 'no answer'}`);
}

async function signsInPartition(leader: BrokerProcess, { topic, index }: PartitionView): Promise<string[]> {
  const name = `${topic}-${index}`;
  async function endOffset(isolationLevel: number) {
    const topics = [{ name: topic, partitions: [{ partitionIndex: index, timestamp: LATEST }] }];
    const reply = await askOnce(leader, listOffsetsApi, 7, { replicaId: -1, isolationLevel, topics });
    return accepted(reply.topics[0]?.partitions[0], `The end of ${name}`).offset;
  }
  // In this order, plain writes in between can't look like an open transaction.
  const highWatermark = await endOffset(READ_UNCOMMITTED);
  const lastStableOffset = await endOffset(READ_COMMITTED);
  const reply = await askOnce(leader, describeProducersApi, 0, {
    topics: [{ name: topic, partitionIndexes: [index] }],
  });
  const { activeProducers } = accepted(reply.topics[0]?.partitions[0], `The producers of ${name}`);
  const starts = activeProducers.map((producer) => producer.currentTxnStartOffset).filter((offset) => offset >= 0);
  return [
    ...(lastStableOffset < highWatermark ? [`${name} is stable only up to offset ${lastStableOffset}`] : []),
    ...starts.map((offset) => `${name} has a transaction open since offset ${offset}`),
  ];
}

async function signsAtCoordinator(broker: BrokerProcess): Promise<string[]> {
  const reply = await askOnce(broker, listTransactionsApi, 0, { stateFilters: [], producerIdFilters: [] });
  return accepted(reply, `The transactions of broker ${broker.id}`)
    .transactionStates.filter(({ transactionState }) => !SETTLED_STATES.includes(transactionState))
    .map(({ transactionalId, transactionState }) => `${transactionalId} is ${transactionState}`);
}

/** Each sign of an unfinished transaction, as a sentence: from every partition's leader and every coordinator. */
async function signsOfOpenTransactions(cluster: BrokerCluster): Promise<string[]> {
  const signs = [];
  for (const partition of (await viewFrom(cluster.anyServing())).partitions) {
    signs.push(...(await signsInPartition(cluster.broker(partition.leader), partition)));
  }
  for (const broker of cluster.brokers) signs.push(...(await signsAtCoordinator(broker)));
  return signs;
}

/** For when the producers have stopped. What they left open must time out, and what doesn't is hanging. */
export async function untilNoTransactionIsOpen(cluster: BrokerCluster): Promise<void> {
  await cluster.until('no transaction is open', async () => {
    const signs = await signsOfOpenTransactions(cluster);
    if (signs.length > 0) throw new Error(signs.join('\n'));
    return true;
  });
}
