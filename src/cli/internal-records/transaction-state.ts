import { valueFields } from '../../coordinator/transaction/transaction-record-format';
import { NO_PRODUCER_EPOCH, NO_PRODUCER_ID } from '../../protocol/records/batch-header';
import { int16, int64, string } from '../../protocol/schema/fields';
import { decoderOf, keyLayout } from './internal-record';
import { JsonLayout } from './json-layout';

/** In the order of Kafka's JSON. Only Kafka writes the next producer. */
const transactionValue = {
  producerId: valueFields.producerId,
  previousProducerId: valueFields.previousProducerId,
  nextProducerId: int64({ tag: 1, default: NO_PRODUCER_ID }),
  producerEpoch: valueFields.producerEpoch,
  nextProducerEpoch: int16({ tag: 3, default: NO_PRODUCER_EPOCH }),
  transactionTimeoutMs: valueFields.timeoutMs,
  transactionStatus: valueFields.status,
  transactionPartitions: valueFields.topics,
  transactionLastUpdateTimestampMs: valueFields.updatedAtMs,
  transactionStartTimestampMs: valueFields.startedAtMs,
  clientTransactionVersion: valueFields.version,
};

const VERSIONS = { newest: 1, firstFlexible: 1 };

/** For records of `__transaction_state`. */
export const decodeTransactionStateRecord = decoderOf({
  0: [
    keyLayout({ transactionalId: string() }),
    new JsonLayout('TransactionLogValue', transactionValue, VERSIONS, { partitions: 'partitionIds' }),
  ],
});
