import type { Outgoing } from '../commands';

/** The input. Its values are `<from> <to> <amount>`. */
export const TRANSFERS = 'transfers';
/** A debit and a credit for each transfer, in the partitions of their accounts. */
export const ENTRIES = 'entries';
/** Compacted: for each teller and account, the attempt that last credited it. A debit deletes the key. */
export const RECEIPTS = 'receipts';
export const TELLERS = 'tellers';

export const PARTITIONS = [0, 1, 2];
export const ACCOUNT_COUNT = 20;

export interface Transfer {
  readonly id: string;
  readonly from: number;
  readonly to: number;
  readonly amount: number;
}

/** One transaction, with the outcome that its teller was told. */
export interface Attempt {
  readonly id: string;
  readonly teller: string;
  readonly transfers: readonly Transfer[];
  /** `unended`: the teller never asked for a commit or an abort. `unknown`: its commit failed. */
  outcome: 'committed' | 'aborted' | 'unended' | 'unknown';
}

export const inputFor = ({ id, from, to, amount }: Transfer) => ({ key: id, value: `${from} ${to} ${amount}` });

export function transferIn({ key, value }: Outgoing): Transfer {
  const [from = NaN, to = NaN, amount = NaN] = String(value).split(' ').map(Number);
  return { id: key, from, to, amount };
}

const partitionOf = (account: number) => account % PARTITIONS.length;

export function entriesOf({ id: attempt, transfers }: Attempt): Outgoing[] {
  const entry = (key: string, account: number, change: number) => ({
    partition: partitionOf(account),
    key,
    value: `${attempt} ${account} ${change}`,
  });
  return transfers.flatMap(({ id, from, to, amount }) => [
    entry(`${id} debit`, from, -amount),
    entry(`${id} credit`, to, amount),
  ]);
}

export function entryIn(value: string | null) {
  const [attempt = '', account, change] = String(value).split(' ');
  return { attempt, account: Number(account), change: Number(change) };
}

export function receiptsOf({ id, teller, transfers }: Attempt): Outgoing[] {
  const receipt = (account: number, value: string | null) => ({
    partition: partitionOf(account),
    key: `${teller} ${account}`,
    value,
  });
  return transfers.flatMap(({ from, to }) => [receipt(from, null), receipt(to, id)]);
}
