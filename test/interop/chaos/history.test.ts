import { expect, test } from 'vitest';
import { makeBatch } from '../../support/batches';
import type { Delivery } from '../clients/commands';
import { type GroupHistory, type History, violationsIn } from './history';

const KEYS = ['a 0', 'b 0', 'a 1', 'b 1'];

const logOf = (keys: string[], value = 'v', baseOffset = 0) =>
  makeBatch(
    keys.map((key) => ({ key, value })),
    { baseOffset },
  );
const replicasOf = (first: Buffer, second = first) => new Map([first, second].map((log, index) => [index + 1, log]));
const readingOf = (keys: string[]) => keys.map((key, offset) => ({ partition: 0, offset, key }));

const DELIVERIES = KEYS.map((key, offset): Delivery => ({ event: 'delivery', partition: 0, key, offset }));

const streamsWith = (deliveries: Delivery[]) =>
  ['a', 'b'].map((name) => ({ name, roundCount: 2, deliveries: deliveries.filter(({ key }) => key.startsWith(name)) }));
const lastDelivery = (change: Partial<Delivery>) => ({
  streams: streamsWith(DELIVERIES.with(3, { ...DELIVERIES[3]!, ...change })),
});
const stored = (...logs: [Buffer, Buffer?]) => ({ logs: [replicasOf(...logs)] });
const groupWith = (change: Partial<GroupHistory>) => ({
  group: { consumed: readingOf(KEYS), readings: [[1, 4]], commits: [[1, 2, 4]], offsetsLogs: new Map(), ...change },
});

const SOUND: History = { value: 'v', streams: streamsWith(DELIVERIES), ...stored(logOf(KEYS)), ...groupWith({}) };

test.each<[string, Partial<History>]>([
  ['nothing amiss', {}],
  ['an acknowledgement with no offset', lastDelivery({ offset: -1 })],
  ['records that were read twice', groupWith({ consumed: [...readingOf(KEYS), ...readingOf(KEYS)] })],
  ['a late commit by a member', groupWith({ readings: [[2, 1, 4]], commits: [[2, 1, 4]] })],
])('a history with %s passes', (_, change) => {
  expect(violationsIn({ ...SOUND, ...change })).toEqual([]);
});

test.each<[string, Partial<History>]>([
  ['Partition 0: "b 1" was acknowledged and is lost', stored(logOf(KEYS.slice(0, 3)))],
  ['Partition 0: "a 1" is doubled at offset 4', stored(logOf([...KEYS, 'a 1']))],
  ['Partition 0: "a 0" is out of order at offset 2', stored(logOf(['a 1', 'b 0', 'a 0', 'b 1']))],
  ['Partition 0: nobody sent the record at offset 4', stored(logOf([...KEYS, 'a 2']))],
  ['Partition 0: nobody sent the record at offset 0', stored(logOf(KEYS, 'changed'))],
  ['Partition 0: record number 0 has offset 7', stored(logOf(KEYS, 'v', 7))],
  ['Partition 0: brokers 1 and 2 hold different records', stored(logOf(KEYS), logOf(KEYS.toReversed()))],
  ['Partition 0: "b 1" was acknowledged at offset 2 and is at 3', lastDelivery({ offset: 2 })],
  ['Partition 0: "b 1" was refused: out of sequence', lastDelivery({ error: 'out of sequence' })],
  ['Partition 0: b sent 2 records and heard of 1', { streams: streamsWith(DELIVERIES.slice(0, 3)) }],
  ['Partition 0: the group never read offset 1', groupWith({ consumed: readingOf(KEYS).toSpliced(1, 1) })],
  ['Partition 0: the group read "b 0" at offset 0, where it no longer is', groupWith({ consumed: readingOf(['b 0']) })],
  ["Partition 0: the group's offset went back from 2 to 1", groupWith({ readings: [[2, 1, 4]] })],
  ['Partition 0: the commit of offset 3 is lost', groupWith({ readings: [[1, 3, 4]] })],
  ['Partition 0: the last commit is 2, and the log ends at 4', groupWith({ commits: [[1, 2]] })],
  [
    'Offsets topic: brokers 1 and 2 hold different records',
    groupWith({ offsetsLogs: replicasOf(logOf(['x']), logOf(['y'])) }),
  ],
])('the checker reports %s', (violation, change) => {
  expect(violationsIn({ ...SOUND, ...change })).toContain(violation);
});
