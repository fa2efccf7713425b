import type { ProducerState } from '../../../client/api/admin-transactions';
import type { TopicPartition } from '../../../client/api/common';
import { nameOf } from '../../../client/partitions';
import type { Connection, Work } from '../../connection/connect';
import type { ConnectionFlags } from '../../connection/connection-flags';
import { reportingFailures } from '../../shell/failures';
import { needed } from '../../shell/options';
import type { Terminal } from '../../shell/terminal';
import { findOwners, refusePartialView } from './live-transactions';
import { printRows } from './output';
import { partitionsIn, type Scope } from './scope';

const MINUTE_MS = 60_000;

interface Flags extends ConnectionFlags, Scope {
  readonly maxTransactionTimeout: number;
}

export function findHanging(flags: Flags, terminal: Terminal): Work {
  if (flags.partition !== undefined) needed(flags.topic, '--topic', '--partition');
  return async (connection) => {
    const hanging = await search(flags, connection, terminal);
    const rows = hanging.map((each) => ({ ...each, durationMs: Date.now() - each.lastTimestamp }));
    printRows(terminal, flags, rows, {
      Topic: (row) => row.topic,
      Partition: (row) => row.partition,
      ProducerId: (row) => row.producerId,
      ProducerEpoch: (row) => row.producerEpoch,
      CoordinatorEpoch: (row) => row.coordinatorEpoch,
      StartOffset: (row) => row.transactionStartOffset,
      LastTimestamp: (row) => row.lastTimestamp,
      'Duration(min)': (row) => Math.trunc(row.durationMs / MINUTE_MS),
    });
  };
}

async function search(flags: Flags, connection: Connection, terminal: Terminal): Promise<ProducerState[]> {
  const { admin } = connection;
  const openIn = async (partitions: readonly TopicPartition[]): Promise<ProducerState[]> => {
    const found = await reportingFailures(terminal, admin.describeProducers(partitions, { brokerId: flags.brokerId }));
    return found.flatMap(({ producers }) => producers).filter((each) => each.transactionStartOffset !== null);
  };
  const open = await openIn(await partitionsIn(flags, connection, terminal));
  const cutoffMs = Date.now() - flags.maxTransactionTimeout * MINUTE_MS;
  const idle = open.filter(({ lastTimestamp }) => lastTimestamp < cutoffMs);
  if (idle.length === 0) return [];
  const ownerOf = await findOwners(admin, idle);
  const unowned = idle.filter((each) => ownerOf(each) === undefined);
  if (unowned.length > 0) await refusePartialView(admin);
  // One that ended between the two questions has no owner either, so the partitions are asked once more.
  const partitions = new Map(
    unowned.map(({ topic, partition }) => [nameOf({ topic, partition }), { topic, partition }]),
  );
  const stillOpen = new Set((await openIn([...partitions.values()])).map(startOf));
  return unowned.filter((each) => stillOpen.has(startOf(each)));
}

function startOf(transaction: ProducerState): string {
  return `${nameOf(transaction)} ${transaction.transactionStartOffset}`;
}
