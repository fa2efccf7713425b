import { isDeepStrictEqual } from 'node:util';
import type { Incoming } from '../commands';
import type { ReplicaFiles } from '../replica-files';
import { abortedRangesIn, type StoredRecord, tableOf, transactionsIn } from '../stored-transactions';
import { type Attempt, ENTRIES, entriesOf, entryIn, RECEIPTS, receiptsOf, type Transfer } from './books';

/** What one `read_committed` consumer got. */
export interface Reading {
  readonly reader: string;
  readonly records: readonly Incoming[];
}

/** What the tellers and the readers were told, beside what the brokers hold at the end. */
export interface BankHistory {
  readonly transfers: readonly Transfer[];
  /** Each teller's are in order. */
  readonly attempts: readonly Attempt[];
  /** By partition. */
  readonly entries: readonly (readonly ReplicaFiles[])[];
  readonly receipts: readonly (readonly ReplicaFiles[])[];
  readonly entryReadings: readonly Reading[];
  readonly receiptReadings: readonly Reading[];
}

type Entries = readonly StoredRecord[];

function tally<Key>(pairs: Iterable<readonly [Key, number]>): Map<Key, number> {
  const sums = new Map<Key, number>();
  for (const [key, amount] of pairs) sums.set(key, (sums.get(key) ?? 0) + amount);
  return sums;
}

/** Each broken promise, as a sentence. */
export function violationsInBank(history: BankHistory): string[] {
  const committed = history.entries.map(([replica]) => transactionsIn(replica!.log).committed);
  const entries = committed.flat();
  const entryCounts = tally(entries.map(({ value }) => [entryIn(value).attempt, 1]));
  const tookEffect = history.attempts.filter(({ id }) => entryCounts.has(id));
  return [
    ...wrongBalances(history.transfers, entries),
    ...wrongOutcomes(history.attempts, entryCounts),
    ...history.entries.flatMap((replicas, index) => [...flawsInFiles(`${ENTRIES}-${index}`, replicas)]),
    ...history.entryReadings.flatMap((reading) => committed.flatMap((log, index) => misreading(reading, log, index))),
    ...wrongReceipts(history, tookEffect),
  ];
}

function* wrongBalances(transfers: readonly Transfer[], entries: Entries): Iterable<string> {
  const balances = tally(entries.map(({ value }) => entryIn(value)).map(({ account, change }) => [account, change]));
  const total = [...balances.values()].reduce((sum, balance) => sum + balance, 0);
  if (total !== 0) yield `the total has changed by ${total}`;

  const debits = transfers.map(({ from, amount }) => [from, -amount] as const);
  for (const [account, due] of tally([...debits, ...transfers.map(({ to, amount }) => [to, amount] as const)])) {
    const balance = balances.get(account) ?? 0;
    if (balance !== due) yield `account ${account} holds ${balance}, not ${due}`;
  }

  const counts = tally(entries.map(({ key }) => [key, 1]));
  for (const key of transfers.flatMap(({ id }) => [`${id} debit`, `${id} credit`])) {
    if (counts.get(key) !== 1) yield `"${key}" is committed ${counts.get(key) ?? 0} times`;
  }
}

function* wrongOutcomes(attempts: readonly Attempt[], entryCounts: ReadonlyMap<string, number>): Iterable<string> {
  for (const attempt of attempts) {
    const { id, outcome } = attempt;
    const [count, whole] = [entryCounts.get(id) ?? 0, entriesOf(attempt).length];
    const allowed = { committed: [whole], aborted: [0], unended: [0], unknown: [0, whole] }[outcome];
    if (!allowed.includes(count)) yield `${id} was ${outcome}, and ${count} of its ${whole} entries are committed`;
  }
}

function* flawsInFiles(name: string, replicas: readonly ReplicaFiles[]): Iterable<string> {
  for (const { brokerId, log, abortIndex } of replicas) {
    const { aborted, undecided } = transactionsIn(log);
    const where = `${name} on broker ${brokerId}`;
    if (!log.equals(replicas[0]!.log)) yield `${where} differs from broker ${replicas[0]!.brokerId}'s`;
    if (undecided[0]) yield `${where} has no marker for offset ${undecided[0].offset}`;
    if (!isDeepStrictEqual(abortedRangesIn(abortIndex), aborted)) yield `${where} has a wrong index of aborts`;
  }
}

/** The first place where a reader of entries strayed from the committed ones. */
function misreading({ reader, records }: Reading, committed: Entries, index: number): string[] {
  const describe = ({ offset, key, value }: StoredRecord) => `"${key}: ${value}" at ${offset}`;
  const read = records.filter(({ partition }) => partition === index).map(describe);
  const due = committed.map(describe);
  const position = (read.length > due.length ? read : due).findIndex((_, each) => read[each] !== due[each]);
  if (position < 0) return [];
  return [`${reader} read ${read[position] ?? 'nothing'} of ${ENTRIES}-${index}, not ${due[position] ?? 'nothing'}`];
}

/** Replicas are cleaned at different times, so their bytes differ. The tables that they make must not. */
function* wrongReceipts({ receipts, receiptReadings }: BankHistory, tookEffect: readonly Attempt[]): Iterable<string> {
  const written = tookEffect.flatMap(receiptsOf);
  for (const [index, replicas] of receipts.entries()) {
    const isInPartition = ({ partition }: { partition: number }) => partition === index;
    const due = tableOf(written.filter(isInPartition));
    const tables = receiptReadings.map(
      ({ reader, records }) => [reader, tableOf(records.filter(isInPartition))] as const,
    );
    for (const { brokerId, log } of replicas) {
      const { committed, undecided } = transactionsIn(log);
      if (undecided[0])
        yield `${RECEIPTS}-${index} on broker ${brokerId} has no marker for offset ${undecided[0].offset}`;
      tables.push([`broker ${brokerId}`, tableOf(committed)]);
    }
    for (const [holder, table] of tables) {
      for (const key of new Set([...due.keys(), ...table.keys()])) {
        const [found, expected] = [table.get(key) ?? 'nothing', due.get(key) ?? 'nothing'];
        if (found !== expected) yield `${holder} has ${found} for the receipt "${key}", not ${expected}`;
      }
    }
  }
}
