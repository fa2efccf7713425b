import { quoted } from '../../../base/settings/quoted';
import { hasCode } from '../../../client/client-error';
import { nameOf } from '../../../client/partitions';
import { systemRegularExpressions } from '../../../platform/regular-expressions';
import type { Work } from '../../connection/connect';
import type { ConnectionFlags } from '../../connection/connection-flags';
import { reportingFailures } from '../../shell/failures';
import type { Terminal } from '../../shell/terminal';
import { printRows } from './output';
import { partitionsIn, type Scope } from './scope';

const MAX_PATTERN_SIZE = 10_000;

interface ListFlags extends ConnectionFlags {
  readonly durationFilter?: number;
  readonly transactionalIdPattern?: string;
}

export interface IdFlags extends ConnectionFlags {
  readonly transactionalId: string;
}

export function list(flags: ListFlags, terminal: Terminal): Work {
  const { durationFilter = -1, transactionalIdPattern: source } = flags;
  // Matched here, since brokers before Kafka 4.1 can't.
  const matches = source ? systemRegularExpressions.compile(source, MAX_PATTERN_SIZE) : () => true;
  if (typeof matches === 'string') throw new Error(`--transactional-id-pattern can't be used: ${matches}.`);
  return async ({ admin }) => {
    const minDurationMs = durationFilter < 0 ? undefined : durationFilter;
    const rows = (await reportingFailures(terminal, admin.listTransactions({ minDurationMs })))
      .filter(({ transactionalId }) => matches(transactionalId))
      .sort((left, right) => left.coordinatorId - right.coordinatorId);
    printRows(terminal, flags, rows, {
      TransactionalId: (row) => row.transactionalId,
      Coordinator: (row) => row.coordinatorId,
      ProducerId: (row) => row.producerId,
      TransactionState: (row) => row.state,
    });
  };
}

export function idOf({ transactionalId }: IdFlags): string {
  if (transactionalId === '') throw new Error("--transactional-id can't be empty.");
  return transactionalId;
}

export function describe(flags: IdFlags, terminal: Terminal): Work {
  const id = idOf(flags);
  return async ({ admin }) => {
    const described = await admin.describeTransactions([id]).catch((cause: unknown) => {
      if (!hasCode(cause, 'TRANSACTIONAL_ID_NOT_FOUND')) throw cause;
      throw new Error(`There is no transactional id ${quoted(id)}. \`millrace transactions list\` shows them.`, {
        cause,
      });
    });
    const rows = described.map((each) => ({
      ...each,
      durationMs: each.startTimestamp === null ? null : Date.now() - each.startTimestamp,
    }));
    printRows(terminal, flags, rows, {
      CoordinatorId: (row) => row.coordinatorId,
      TransactionalId: (row) => row.transactionalId,
      ProducerId: (row) => row.producerId,
      ProducerEpoch: (row) => row.producerEpoch,
      TransactionState: (row) => row.state,
      TransactionTimeoutMs: (row) => row.timeoutMs,
      CurrentTransactionStartTimeMs: (row) => row.startTimestamp,
      TransactionDurationMs: (row) => row.durationMs,
      TopicPartitions: (row) => row.partitions.map(nameOf).join(','),
    });
  };
}

export function describeProducers(flags: ConnectionFlags & Scope, terminal: Terminal): Work {
  return async (connection) => {
    const partitions = await partitionsIn(flags, connection, terminal);
    const described = await connection.admin.describeProducers(partitions, { brokerId: flags.brokerId });
    const rows = described.flatMap(({ producers }) => producers);
    printRows(terminal, flags, rows, {
      ProducerId: (row) => row.producerId,
      ProducerEpoch: (row) => row.producerEpoch,
      LatestCoordinatorEpoch: (row) => row.coordinatorEpoch,
      LastSequence: (row) => row.lastSequence,
      LastTimestamp: (row) => row.lastTimestamp,
      CurrentTransactionStartOffset: (row) => row.transactionStartOffset,
    });
  };
}
