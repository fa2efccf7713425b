import { quoted } from '../../../base/settings/quoted';
import type { Admin } from '../../../client/api/admin';
import type { PartitionTransaction } from '../../../client/api/admin-transactions';
import type { TopicPartition } from '../../../client/api/common';
import { hasCode } from '../../../client/client-error';
import { nameOf } from '../../../client/partitions';
import type { Work } from '../../connection/connect';
import type { ConnectionFlags } from '../../connection/connection-flags';
import { needed } from '../../shell/options';
import type { Terminal } from '../../shell/terminal';
import { findOwners } from './live-transactions';
import { idOf, type IdFlags } from './views';

/** An abort must work while a coordinator is away, so the look-up for a warning is given up soon. */
const OWNER_LOOK_UP = { timeoutMs: 3000 };

interface AbortFlags extends ConnectionFlags, TopicPartition {
  readonly startOffset?: number;
  readonly producerId?: number;
  readonly producerEpoch?: number;
  readonly coordinatorEpoch?: number;
}

export function abort(flags: AbortFlags, terminal: Terminal): Work {
  const { topic, partition } = flags;
  const named = flags.startOffset ?? namedInFull(flags);
  return async ({ admin }) => {
    const transaction = typeof named === 'number' ? await startingAt(admin, { topic, partition }, named) : named;
    const ownerOf = await findOwners(admin, [transaction], OWNER_LOOK_UP).catch(() => undefined);
    await admin.abortTransaction(transaction);
    const owner = ownerOf?.(transaction);
    if (owner !== undefined) {
      terminal.warn(
        `That transaction wasn't hanging: ${quoted(owner.transactionalId)} may still commit the rest of it. forceTerminateTransaction aborts all of it.`,
      );
    }
    if (flags.json) terminal.printJson([transaction]);
  };
}

function namedInFull({ topic, partition, ...flags }: AbortFlags): PartitionTransaction {
  return {
    topic,
    partition,
    producerId: needed(flags.producerId, '--start-offset, or else --producer-id', 'abort'),
    producerEpoch: needed(flags.producerEpoch, '--producer-epoch', '--producer-id'),
    coordinatorEpoch: needed(flags.coordinatorEpoch, '--coordinator-epoch', '--producer-id'),
  };
}

async function startingAt(admin: Admin, place: TopicPartition, offset: number): Promise<PartitionTransaction> {
  const producers = (await admin.describeProducers([place])).flatMap((each) => each.producers);
  const found = producers.find(({ transactionStartOffset }) => transactionStartOffset === offset);
  if (found === undefined) {
    throw new Error(
      `No open transaction starts at offset ${offset} of ${nameOf(place)}. describe-producers shows where they do.`,
    );
  }
  const { producerId, producerEpoch, coordinatorEpoch } = found;
  return { ...place, producerId, producerEpoch, coordinatorEpoch };
}

export function forceTerminate(flags: IdFlags, terminal: Terminal): Work {
  const id = idOf(flags);
  return async ({ admin }) => {
    // A fence would create the id, and hide that it was mistyped.
    const known = await admin.describeTransactions([id]).catch((error: unknown) => {
      if (!hasCode(error, 'TRANSACTIONAL_ID_NOT_FOUND')) throw error;
      terminal.warn(`There is no transactional id ${quoted(id)}, so there is nothing to abort.`);
      return [];
    });
    const fenced = await admin.fenceProducers(known.map(({ transactionalId }) => transactionalId));
    if (flags.json) terminal.printJson(fenced);
  };
}
