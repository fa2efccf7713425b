import { describe, expect, test } from 'vitest';
import { continuedId } from '../../src/base/continuity-id';
import { NO_LEADER } from '../../src/metadata/cluster-image';
import { brokerPath } from '../../src/metadata/store-layout';
import { settle } from '../support/fake-clock';
import { remove } from '../support/metadata-store-contract';
import { registering, Stage, MIN_2 } from './controller-rig';

describe('a broker that dies', () => {
  test('hands its leaderships to in-sync replicas and leaves every ISR, in one image', async () => {
    const stage = await Stage.with([[1, 2, 3], [2, 1, 3], [3, 4, 5]]); // prettier-ignore
    const untouched = stage.topic.partitions[2];
    const imageCount = stage.office.images.length;
    await stage.kill(1);
    expect(stage.topic.partitions).toMatchObject([
      { leader: 2, leaderEpoch: 1, partitionEpoch: 1, isr: [2, 3], eligible: [] },
      { leader: 2, leaderEpoch: 0, partitionEpoch: 1, isr: [2, 3] },
      {},
    ]);
    expect(stage.topic.partitions[2]).toBe(untouched);
    expect([stage.image.brokers.has(1), stage.office.images.length]).toEqual([false, imageCount + 1]);
  });

  test('is never followed by a replica that is out of sync, even the preferred one', async () => {
    const stage = await Stage.with([[1, 2, 3]]);
    await stage.kill(1);
    await stage.start(1);
    await stage.propose([2]);
    await stage.kill(2);
    expect(stage.partition).toMatchObject({ leader: NO_LEADER, isr: [], eligible: [2], leaderEpoch: 2 });
    await stage.start(1, 3);
    expect(stage.partition.leader).toBe(NO_LEADER);
    await stage.start(2);
    expect(stage.partition).toMatchObject({ leader: 2, isr: [2], eligible: [], leaderEpoch: 3 });
  });

  test('stays eligible only if it leaves the ISR under its minimum, and until that is reached again', async () => {
    const stage = await Stage.with([[1, 2, 3]], MIN_2);
    await stage.kill(3);
    expect(stage.partition).toMatchObject({ isr: [1, 2], eligible: [] });
    await stage.kill(2);
    expect(stage.partition).toMatchObject({ isr: [1], eligible: [2] });
    await stage.start(3);
    await stage.propose([1, 3]);
    expect(stage.partition).toMatchObject({ isr: [1, 3], eligible: [] });
  });

  test('is treated like the others that die with it', async () => {
    const stage = await Stage.with([[1, 2, 3]], MIN_2);
    await stage.kill(1, 2, 3);
    expect(stage.partition).toMatchObject({ leader: NO_LEADER, eligible: [1, 2, 3] });
    await stage.start(3);
    expect(stage.partition).toMatchObject({ leader: 3, isr: [3], eligible: [1, 2] });
  });

  test('while there is no controller is noticed by the next', async () => {
    const stage = await Stage.with([[1, 2], [3, 4]]); // prettier-ignore
    await stage.loseController();
    await stage.kill(1);
    await stage.startAfterCrash(3);
    await stage.newController();
    expect(stage.office.images).toHaveLength(1);
    expect(stage.topic.partitions).toMatchObject([
      { leader: 2, isr: [2] },
      { leader: 4, isr: [4] },
    ]);
  });
});

test('a new controller changes no partition if no broker has changed', async () => {
  const stage = await Stage.with([[1, 2, 3]], MIN_2);
  await stage.kill(1, 2);
  const before = stage.image;
  await stage.failOver();
  expect(stage.partition).toEqual(before.topics.get('a')!.partitions[0]);
  expect(stage.image.controllerEpoch).toBe(before.controllerEpoch + 1);
});

describe('a broker that registers again between two looks', () => {
  test('with all its records keeps its places, and leads at a new epoch', async () => {
    const stage = await Stage.with([[1, 2], [2, 1]]); // prettier-ignore
    const { epoch } = stage.identity(1);
    await stage.start(1);
    expect(stage.identity(1).epoch).toBeGreaterThan(epoch);
    expect(stage.topic.partitions).toMatchObject([
      { leader: 1, isr: [1, 2], leaderEpoch: 1, partitionEpoch: 1 },
      { leader: 2, isr: [2, 1], leaderEpoch: 0, partitionEpoch: 0 },
    ]);
  });

  test('keeps its places through clean runs that the controller never saw, but not through a restore', async () => {
    const stage = await Stage.with([[2, 1]]);
    const registerWith = async (continuityId: string) => {
      await stage.outsider.write([remove(brokerPath(1)), registering(1, { continuityId })]);
      await settle();
      return stage.partition.isr;
    };
    const backedUp = stage.image.brokers.get(1)!.continuityId;
    expect(await registerWith(continuedId(continuedId(backedUp, 'unseen'), 'later'))).toEqual([2, 1]);
    expect(await registerWith(continuedId(backedUp, 'restored'))).toEqual([2]);
  });

  test('after a crash leaves every ISR', async () => {
    const stage = await Stage.with([[1, 2], [2, 1]], MIN_2); // prettier-ignore
    await stage.startAfterCrash(1);
    const state = { leader: 2, isr: [2], eligible: [], lastEligible: [1] };
    expect(stage.topic.partitions).toMatchObject([state, state]);
  });

  test('after a crash is remembered alongside those that die in the same step', async () => {
    const stage = await Stage.with([[1, 2, 3]], MIN_2);
    await stage.loseController();
    await stage.kill(2, 3);
    await stage.startAfterCrash(1);
    await stage.newController();
    expect(stage.partition).toMatchObject({ leader: NO_LEADER, eligible: [2, 3], lastEligible: [1] });
  });

  test('after a crash leads where it is the sole replica, one epoch on and with a warning', async () => {
    const stage = await Stage.with([[1]], MIN_2);
    await stage.startAfterCrash(1);
    expect(stage.partition).toMatchObject({ leader: 1, isr: [1], lastEligible: [], leaderEpoch: 1 });
    expect(stage.warnings).toEqual([expect.stringContaining('may have lost records')]);
  });
});

describe('an offline log', () => {
  test('loses its leadership and joins no ISR until it is reported well', async () => {
    const stage = await Stage.with([[1, 2]], MIN_2);
    await stage.report(1, null);
    expect(stage.partition).toMatchObject({ leader: 2, isr: [2], offline: [1], eligible: [], lastEligible: [1] });
    expect(await stage.propose([2, 1])).toBe('refused');
    await stage.report(1, [-1, 0]);
    expect(await stage.propose([2, 1])).toBe('accepted');
    expect(stage.partition).toMatchObject({ isr: [2, 1], offline: [], lastEligible: [] });
  });

  test("of a follower raises the leader's epoch, so that the leader forgets how far it had come", async () => {
    const stage = await Stage.with([[1, 2]]);
    await stage.report(2, null);
    expect(stage.partition).toMatchObject({ leader: 1, leaderEpoch: 1, isr: [1] });
  });

  test('is eligible no more', async () => {
    const stage = await Stage.with([[1, 2]], MIN_2);
    await stage.propose([1]);
    await stage.report(2, null);
    await stage.start(2);
    await stage.kill(1);
    expect(stage.partition).toMatchObject({ leader: NO_LEADER, eligible: [1], lastEligible: [2], offline: [] });
  });

  test('of a sole replica keeps its leader, and is forgotten when the broker registers again', async () => {
    const stage = await Stage.with([[1]]);
    await stage.report(1, null);
    expect(stage.partition).toMatchObject({ leader: 1, leaderEpoch: 0, isr: [1], offline: [1] });
    await stage.startAfterCrash(1);
    expect(stage.partition).toMatchObject({ leader: 1, leaderEpoch: 1, offline: [] });
  });

  test('changes nothing if the report is stale, or about a replica that there is not', async () => {
    const stage = await Stage.with([[1, 2]]);
    const { image } = stage;
    await stage.report(1, null, { leaderEpoch: 7 });
    await stage.report(3, null);
    await stage.report(1, null, { partition: -1 });
    await stage.report(1, null, { topicId: 'unknown' });
    expect(stage.image).toBe(image);
  });
});

describe('settings', () => {
  const UNCLEAN = 'unclean.leader.election.enable';

  test('unclean election takes any live replica, and forgets who was eligible', async () => {
    const stage = await Stage.with([[1, 2, 3]], { ...MIN_2, [UNCLEAN]: true });
    await stage.propose([1, 2]);
    await stage.kill(1, 2);
    expect(stage.partition).toMatchObject({ leader: 3, isr: [3], eligible: [], lastEligible: [] });
    expect(stage.warnings).toContainEqual(expect.stringContaining('uncleanly'));
  });

  test('unclean election still prefers an eligible replica', async () => {
    const stage = await Stage.with([[1, 2, 3]], { ...MIN_2, [UNCLEAN]: true });
    await stage.propose([1, 3]);
    await stage.propose([1]);
    await stage.kill(1);
    expect(stage.partition).toMatchObject({ leader: 3, eligible: [1] });
  });

  test.each([
    { type: 'topic', name: 'a' },
    { type: 'broker', name: '' },
  ] as const)('switching unclean election on for a $type elects before the reply', async (resource) => {
    const stage = await Stage.with([[1, 2]]);
    await stage.propose([1]);
    await stage.kill(1);
    expect(await stage.set(UNCLEAN, true, resource)).toBeUndefined();
    expect(stage.partition.leader).toBe(2);
  });

  test('lowering the minimum to what the ISR has clears both lists', async () => {
    const stage = await Stage.with([[1, 2, 3]], { 'min.insync.replicas': 3 });
    await stage.kill(2);
    await stage.startAfterCrash(3);
    await stage.set('min.insync.replicas', 2);
    expect(stage.partition).toMatchObject({ eligible: [2], lastEligible: [3] });
    await stage.set('min.insync.replicas', 1);
    expect(stage.partition).toMatchObject({ eligible: [], lastEligible: [], leaderEpoch: 0 });
  });
});

test('the log has a line for each kind of event, not for each partition', async () => {
  const stage = await Stage.with(Array(1000).fill([1, 2]), MIN_2);
  const { entries } = stage.office.logger;
  entries.length = 0;
  await stage.kill(1);
  const summary = { partitions: 1000, examples: expect.stringMatching(/^a-0 \(leader 2, ISR \[2\]\).{0,200}$/) };
  expect(entries).toEqual([
    { level: 'info', message: 'A broker has gone', fields: { brokerId: 1 } },
    { level: 'info', message: 'Elected leaders', fields: summary },
    { level: 'info', message: 'ISRs have shrunk', fields: summary },
    { level: 'warn', message: expect.stringContaining('under min.insync.replicas'), fields: summary },
  ]);
});

test('the log says of a broker that returns whether it may have lost records, and of a new one only that it is new', async () => {
  const stage = await Stage.with([[1, 2, 3]]);
  await stage.kill(2);
  await stage.kill(3);
  const { entries } = stage.office.logger;
  entries.length = 0;
  await stage.start(2);
  await stage.startAfterCrash(3);
  await stage.start(9);
  expect(entries).toMatchObject([
    { message: 'A broker has registered', fields: { brokerId: 2, mayHaveLostRecords: false } },
    { message: 'A broker has registered', fields: { brokerId: 3, mayHaveLostRecords: true } },
    { message: 'A new broker has registered', fields: { brokerId: 9 } },
  ]);
});
