import { recordsIn } from '../../support/batches';
import type { Delivery, Received } from '../clients/commands';

/** One producer, which sent `<name> 0`, `<name> 1` and so on to every partition. */
export interface StreamHistory {
  readonly name: string;
  readonly roundCount: number;
  readonly deliveries: readonly Delivery[];
}

/** What each replica of one partition holds on disk, by broker id. */
export type ReplicaLogs = ReadonlyMap<number, Buffer>;

export interface GroupHistory {
  /** By all members together. */
  readonly consumed: readonly Pick<Received, 'partition' | 'offset' | 'key'>[];
  /** By partition: the offsets that coordinators named during the run, in order. */
  readonly readings: readonly (readonly number[])[];
  /** By partition: the commits that the offsets topic holds at the end, in order. */
  readonly commits: readonly (readonly number[])[];
  readonly offsetsLogs: ReplicaLogs;
}

/** What the clients were told, beside what the brokers hold at the end. */
export interface History {
  /** Of every record. */
  readonly value: string;
  readonly streams: readonly StreamHistory[];
  /** By partition. */
  readonly logs: readonly ReplicaLogs[];
  readonly group: GroupHistory;
}

type Log = ReturnType<typeof recordsIn>;

/** Each broken promise, as a sentence. */
export function violationsIn({ value, streams, logs, group }: History): string[] {
  const violations = logs.flatMap((replicas, partition) => {
    const log = recordsIn([...replicas.values()][0] ?? null);
    const found = [
      ...differencesAmong(replicas),
      ...flawsIn(log, value, streams),
      ...streams.flatMap((stream) => [...brokenAcknowledgements(log, partition, stream)]),
      ...misreadings(log, partition, group),
      ...lostCommits(log, partition, group),
    ];
    return found.map((violation) => `Partition ${partition}: ${violation}`);
  });
  return [...violations, ...[...differencesAmong(group.offsetsLogs)].map((each) => `Offsets topic: ${each}`)];
}

function* differencesAmong(replicas: ReplicaLogs): Iterable<string> {
  const [first, ...others] = replicas;
  for (const [id, bytes] of others) {
    if (first && !bytes.equals(first[1])) yield `brokers ${first[0]} and ${id} hold different records`;
  }
}

function* flawsIn(log: Log, value: string, streams: readonly StreamHistory[]): Iterable<string> {
  const seen = new Set<string | null>();
  const lastRounds = new Map<StreamHistory, number>();
  for (const [position, record] of log.entries()) {
    const { key, offset } = record;
    if (offset !== position) yield `record number ${position} has offset ${offset}`;
    const [name, roundText] = String(key).split(' ');
    const round = Number(roundText);
    const stream = streams.find((each) => each.name === name && round < each.roundCount);
    if (stream === undefined || record.value !== value) yield `nobody sent the record at offset ${offset}`;
    else if (seen.has(key)) yield `"${key}" is doubled at offset ${offset}`;
    else if (round < (lastRounds.get(stream) ?? -1)) yield `"${key}" is out of order at offset ${offset}`;
    if (stream) lastRounds.set(stream, round);
    seen.add(key);
  }
}

function* brokenAcknowledgements(log: Log, partition: number, stream: StreamHistory): Iterable<string> {
  const offsets = new Map(log.toReversed().map(({ key, offset }) => [key, offset]));
  const deliveries = stream.deliveries.filter((delivery) => delivery.partition === partition);
  if (deliveries.length !== stream.roundCount) {
    yield `${stream.name} sent ${stream.roundCount} records and heard of ${deliveries.length}`;
  }
  for (const { key, offset, error } of deliveries) {
    // The producers retry for ever, so only a refusal that a broker made final can fail a send.
    if (error !== undefined) yield `"${key}" was refused: ${error}`;
    else if (!offsets.has(key)) yield `"${key}" was acknowledged and is lost`;
    else if (offset >= 0 && offsets.get(key) !== offset) {
      yield `"${key}" was acknowledged at offset ${offset} and is at ${offsets.get(key)}`;
    }
  }
}

/** A group may read a record again after a rebalance, but it misses none, and reads none that doesn't last. */
function* misreadings(log: Log, partition: number, group: GroupHistory): Iterable<string> {
  const consumed = group.consumed.filter((record) => record.partition === partition);
  for (const { offset, key } of consumed) {
    if (log[offset]?.key !== key) yield `the group read "${key}" at offset ${offset}, where it no longer is`;
  }
  const offsets = new Set(consumed.map(({ offset }) => offset));
  for (const { offset } of log) if (!offsets.has(offset)) yield `the group never read offset ${offset}`;
}

/**
 * Every offset that a coordinator named must still be in the offsets topic, and in the same order. So a group's offset
 * goes back only if a member commits a lower one, as a request that timed out and arrives late does.
 */
function* lostCommits(log: Log, partition: number, group: GroupHistory): Iterable<string> {
  const commits = group.commits[partition] ?? [];
  let position = 0;
  let previous: number | undefined;
  for (const reading of group.readings[partition] ?? []) {
    const found = commits.indexOf(reading, position);
    if (found >= 0) position = found;
    else if (previous !== undefined && reading < previous)
      yield `the group's offset went back from ${previous} to ${reading}`;
    else yield `the commit of offset ${reading} is lost`;
    previous = reading;
  }
  if (commits.at(-1) !== log.length) yield `the last commit is ${commits.at(-1)}, and the log ends at ${log.length}`;
}
