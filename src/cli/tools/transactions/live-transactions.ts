import { outcomesOf } from '../../../client/admin/outcomes';
import type { Admin } from '../../../client/api/admin';
import type { PartitionTransaction, TransactionDescription } from '../../../client/api/admin-transactions';
import type { WaitOptions } from '../../../client/api/common';
import { nameOf } from '../../../client/partitions';

type OwnerOf = (transaction: PartitionTransaction) => TransactionDescription | undefined;

/** Tells which of these a coordinator knows. It rejects if one doesn't answer: its transactions would look forgotten. */
export async function findOwners(
  admin: Admin,
  open: readonly PartitionTransaction[],
  wait: WaitOptions = {},
): Promise<OwnerOf> {
  const producerIds = [...new Set(open.map(({ producerId }) => producerId))];
  const listed = await outcomesOf(admin.listTransactions({ producerIds, ...wait }));
  const ids = listed.map((outcome) => {
    if (outcome.ok) return outcome.value.transactionalId;
    throw outcome.error;
  });
  const owners = new Map<string, TransactionDescription>();
  for (const outcome of await outcomesOf(admin.describeTransactions(ids, wait))) {
    if (outcome.ok) {
      const { producerId, partitions } = outcome.value;
      for (const each of partitions) owners.set(`${producerId} ${nameOf(each)}`, outcome.value);
    } else if (outcome.error.code !== 'TRANSACTIONAL_ID_NOT_FOUND') throw outcome.error;
  }
  return (transaction) => owners.get(`${transaction.producerId} ${nameOf(transaction)}`);
}

/** A listing leaves out the ids that the ACLs hide, and their live transactions would look forgotten too. */
export async function refusePartialView(admin: Admin): Promise<void> {
  const [outcome] = await outcomesOf(admin.describeTransactions(['*']));
  if (outcome?.ok === false && outcome.error.code === 'TRANSACTIONAL_ID_AUTHORIZATION_FAILED') {
    throw new Error(
      "Can't tell hanging transactions from live ones: TRANSACTIONAL_ID_AUTHORIZATION_FAILED. The ACLs must allow this user Describe on every transactional id.",
    );
  }
}
