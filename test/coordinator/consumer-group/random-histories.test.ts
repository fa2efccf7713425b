import { expect, test } from 'vitest';
import { AWAY } from '../../../src/coordinator/consumer-group/consumer-record';
import { seededRandom } from '../../support/seeded-random';
import { SESSION_MS } from '../coordinator-rig';
import { allReads, ConsumerRig } from './consumer-rig';

const SEEDS = Array.from({ length: 8 }, (_, seed) => seed);
const STEPS = 150;
const SUBSCRIPTIONS = [
  { subscribedTopicNames: ['orders'], subscribedTopicRegex: '' },
  { subscribedTopicNames: ['orders', 'payments'], subscribedTopicRegex: '' },
  { subscribedTopicNames: [], subscribedTopicRegex: 'ord.*' },
  { subscribedTopicNames: ['orders'], subscribedTopicRegex: '.*ments' },
];

test.each(SEEDS)('no partition has two readers, a load changes nothing, and all end read: seed %i', async (seed) => {
  const random = seededRandom(seed);
  const pick = <Item>(items: readonly Item[]) => items[random.below(items.length)]!;
  const rig = new ConsumerRig({ groupConsumerMigrationPolicy: 'upgrade' });
  rig.log.maxBatchBytes = 2000;
  const olds = await rig.stableClassics([[0, 1], [2]]);
  let starts = 0;
  const start = (slot: number) =>
    rig.consumer(`m${starts++}`, {
      ...pick(SUBSCRIPTIONS),
      instanceId: slot < 2 ? `i${slot}` : null,
      serverAssignor: pick([null, 'range']),
    });
  const consumers = [0, 1, 2, 3].map(start);
  await consumers[0]!.poll();
  const everyone = () => [...consumers, ...olds];

  const reload = async () => {
    const before = await rig.describeConsumers();
    if (random.below(2) === 0) rig.compact(pick(['kept', 'dropped'] as const));
    await rig.restart();
    expect(await rig.describeConsumers()).toEqual(before);
  };
  const restartOne = async () => {
    const slot = random.below(consumers.length);
    // The third way is a crash.
    const way = random.below(3);
    if (way < 2) await consumers[slot]!.leave(way === 0 && slot < 2 ? AWAY : -1);
    consumers[slot] = start(slot);
  };
  const wait = async (durationMs: number) => {
    for (const member of everyone()) await member.poll();
    await rig.clock.advance(durationMs);
  };
  const actions: (() => unknown)[] = [
    ...Array<() => unknown>(6).fill(() => pick(everyone()).poll()),
    () => pick(consumers).send(),
    () => rig.cutShort(random.below(3), () => pick(consumers).poll()),
    () => Object.assign(pick(consumers).settings, pick(SUBSCRIPTIONS)),
    () => rig.growTopic('orders', rig.image.topics.get('orders')!.partitions.length + random.below(2)),
    () => rig.createTopic('payments', 1 + random.below(3)),
    () => wait(1000),
    restartOne,
    reload,
  ];
  for (let step = 0; step < STEPS; step++) {
    await pick(actions)();
    // One that was removed reads on until it hears of that.
    const ids = await rig.consumerIds();
    const present = everyone().filter(({ memberId }) => ids.includes(memberId));
    const reads = allReads(...present);
    expect(reads, `step ${step}`).toEqual([...new Set(reads)]);
  }

  for (let round = 0; round < 4; round++) await wait(SESSION_MS / 2);
  await rig.converge(...everyone());
  expect((await rig.describeConsumers()).groupState).toBe('Stable');
  const orders = rig.image.topics.get('orders')!.partitions.map((_, index) => `orders-${index}`);
  expect(allReads(...everyone()).filter((name) => name.startsWith('orders'))).toEqual(orders.sort());
  await rig.advance(SESSION_MS);
  expect(rig.footprint.members).toBe(0);
});
