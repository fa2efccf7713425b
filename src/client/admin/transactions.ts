import { describeProducersApi } from '../../protocol/apis/describe-producers';
import { describeTransactionsApi } from '../../protocol/apis/describe-transactions';
import { initProducerIdApi } from '../../protocol/apis/init-producer-id';
import { listTransactionsApi } from '../../protocol/apis/list-transactions';
import { writeTxnMarkersApi } from '../../protocol/apis/write-txn-markers';
import { ErrorCode } from '../../protocol/error-codes';
import type { ResponseOf } from '../../protocol/schema/api';
import type { PartitionSelection } from '../api/admin-topics';
import type {
  FencedProducer,
  PartitionProducers,
  PartitionTransaction,
  TransactionDescription,
  TransactionListing,
  TransactionState,
} from '../api/admin-transactions';
import type { Optional, TopicPartition } from '../api/common';
import { checkChoice, checkPartition, checkWhole, MAX_INT32 } from '../arguments';
import type { BrokerLink } from '../cluster/broker-link';
import { byTopic, nameOf } from '../partitions';
import { checkFilter, checkIds, MAX_INT16 } from './admin-arguments';
import type { Call } from './call';
import { runErrand } from './errand';
import { askEveryBroker, onceEach } from './every-broker';
import { continueWith, valuesOf } from './outcomes';
import { brokerIdAt, leaderCode, toBrokers, toCoordinators, toLeaders } from './routes';
import { flatPartitions, orNull, partitionReply, select } from './selection';

const STATES: readonly TransactionState[] = [
  'Empty',
  'Ongoing',
  'PrepareCommit',
  'PrepareAbort',
  'CompleteCommit',
  'CompleteAbort',
  'PrepareEpochFence',
  'Dead',
];
/** No transaction runs under a fence, but Kafka gives its own replicated write of the fence only this long. */
const FENCE_TRANSACTION_TIMEOUT_MS = 30_000;

export async function listTransactions(
  call: Call,
  filter: Optional<{ states: readonly TransactionState[]; producerIds: readonly number[]; minDurationMs: number }>,
): Promise<TransactionListing[]> {
  const { name } = call;
  const request = {
    stateFilters: checkFilter(name, 'states', filter.states, (state) => checkChoice(name, 'a state', state, STATES)),
    producerIdFilters: checkFilter(name, 'producerIds', filter.producerIds, (id) =>
      checkWhole(name, 'a producer id', id),
    ),
    durationFilter: filter.minDurationMs === undefined ? -1 : checkWhole(name, 'minDurationMs', filter.minDurationMs),
  };
  const outcomes = await askEveryBroker(call, 'list the transactions of', async (link, coordinatorId) => {
    const { errorCode, transactionStates } = await link.request(listTransactionsApi, request);
    const value = transactionStates.map(({ transactionalId, transactionState, producerId }) => ({
      transactionalId,
      state: transactionState as TransactionState,
      producerId,
      coordinatorId,
    }));
    return { errorCode, value };
  });
  return valuesOf(onceEach(outcomes, ({ transactionalId }) => transactionalId));
}

export async function describeTransactions(call: Call, ids: readonly string[]): Promise<TransactionDescription[]> {
  const outcomes = await runErrand<string, TransactionDescription>(call, checkIds(call.name, 'transactionalIds', ids), {
    doing: 'describe the transaction of',
    nameOf: String,
    route: toCoordinators('transaction'),
    async ask(link, transactionalIds) {
      const coordinatorId = brokerIdAt(call, link);
      const reply = await link.request(describeTransactionsApi, { transactionalIds });
      return reply.transactionStates.map(({ transactionalId, errorCode, ...told }) => ({
        name: transactionalId,
        errorCode,
        value: {
          transactionalId,
          state: told.transactionState as TransactionState,
          producerId: told.producerId,
          coordinatorId,
          producerEpoch: told.producerEpoch,
          timeoutMs: told.transactionTimeoutMs,
          startTimestamp: orNull(told.transactionStartTimeMs),
          partitions: flatPartitions(told.topics),
        },
      }));
    },
  });
  return valuesOf(outcomes);
}

export async function describeProducers(
  call: Call,
  selection: PartitionSelection,
  brokerId: number | undefined,
): Promise<PartitionProducers[]> {
  if (brokerId !== undefined) checkWhole(call.name, 'brokerId', brokerId, 0, MAX_INT32);
  const outcomes = await continueWith(await select(call, selection), (selected) =>
    runErrand<TopicPartition, PartitionProducers>(call, selected, {
      doing: 'describe the producers of',
      nameOf,
      route: brokerId === undefined ? toLeaders() : toBrokers(() => brokerId),
      async ask(link, led) {
        const topics = byTopic(led, ({ partition }) => partition).map(({ name, partitions }) => ({
          name,
          partitionIndexes: partitions,
        }));
        const reply = await link.request(describeProducersApi, { topics });
        return reply.topics.flatMap(({ name: topic, partitions }) =>
          partitions.map(({ partitionIndex: partition, errorCode, errorMessage, activeProducers }) => {
            const producers = activeProducers.map(({ currentTxnStartOffset, ...state }) => ({
              topic,
              partition,
              ...state,
              transactionStartOffset: orNull(currentTxnStartOffset),
            }));
            producers.sort((left, right) => left.producerId - right.producerId);
            return partitionReply(topic, partition, { errorCode: leaderCode(errorCode), errorMessage }, { producers });
          }),
        );
      },
    }),
  );
  return valuesOf(outcomes);
}

export async function abortTransaction(call: Call, given: PartitionTransaction): Promise<void> {
  const { topic, partition } = checkPartition(call.name, given);
  const marker = {
    producerId: checkWhole(call.name, 'producerId', given.producerId),
    producerEpoch: checkWhole(call.name, 'producerEpoch', given.producerEpoch, 0, MAX_INT16),
    // The partition keeps this epoch, and −1 would say that it has had no marker.
    coordinatorEpoch: Math.max(0, checkWhole(call.name, 'coordinatorEpoch', given.coordinatorEpoch, -1, MAX_INT32)),
    transactionResult: false,
    topics: [{ name: topic, partitionIndexes: [partition] }],
  };
  const [outcome] = await runErrand<TopicPartition, TopicPartition>(call, [{ topic, partition }], {
    doing: 'abort the transaction in',
    nameOf,
    route: toLeaders('data'),
    async ask(link) {
      const reply = await link.request(writeTxnMarkersApi, { markers: [marker] });
      const results = reply.markers.flatMap(({ topics }) => topics).flatMap(({ partitions }) => partitions);
      return results.map(({ errorCode }) => partitionReply(topic, partition, { errorCode: leaderCode(errorCode) }, {}));
    },
  });
  if (outcome?.ok === false) throw outcome.error;
}

export async function fenceProducers(call: Call, ids: readonly string[]): Promise<FencedProducer[]> {
  const outcomes = await runErrand<string, FencedProducer>(call, checkIds(call.name, 'transactionalIds', ids), {
    doing: 'fence the producer of',
    nameOf: String,
    route: toCoordinators('transaction'),
    ask: (link, asked) =>
      Promise.all(
        asked.map(async (transactionalId) => {
          const { errorCode, producerId, producerEpoch } = await fenceAt(link, transactionalId);
          return { name: transactionalId, errorCode, value: { transactionalId, producerId, producerEpoch } };
        }),
      ),
  });
  return valuesOf(outcomes);
}

/** The broker may allow only a shorter timeout, and doesn't say how short. */
async function fenceAt(
  link: BrokerLink,
  transactionalId: string,
  transactionTimeoutMs = FENCE_TRANSACTION_TIMEOUT_MS,
): Promise<ResponseOf<typeof initProducerIdApi>> {
  const reply = await link.request(initProducerIdApi, { transactionalId, transactionTimeoutMs });
  const isTooLong = reply.errorCode === ErrorCode.INVALID_TRANSACTION_TIMEOUT && transactionTimeoutMs > 1;
  return isTooLong ? fenceAt(link, transactionalId, Math.floor(transactionTimeoutMs / 2)) : reply;
}
