import { describe, expect, test } from 'vitest';
import { ABSENT_REPLICA_GRACE_MS, SILENT_REPLICA_GRACE_MS } from '../../src/controller/partitions/leader-election';
import { NO_LEADER } from '../../src/metadata/cluster-image';
import { Stage, MIN_2 } from './controller-rig';

test('the last leader, back from a crash, yields to a replica that is sure to hold every committed record', async () => {
  const stage = await Stage.with([[1, 2]], MIN_2);
  await stage.kill(2);
  await stage.kill(1);
  await stage.startAfterCrash(1);
  await stage.report(1, [0, 50]);
  await stage.office.clock.advance(SILENT_REPLICA_GRACE_MS);
  await stage.report(1, [0, 50]);
  expect(stage.partition).toMatchObject({ leader: NO_LEADER, eligible: [2], lastEligible: [1] });
  await stage.start(2);
  expect(stage.partition).toMatchObject({ leader: 2, isr: [2], lastEligible: [1] });
});

describe('when every candidate has crashed', () => {
  /** Broker 2 led last. */
  async function afterPowerCut() {
    const stage = await Stage.with([[1, 2, 3]], MIN_2);
    await stage.kill(1);
    await stage.start(1);
    await stage.propose([2, 3, 1]);
    await stage.kill(1, 2, 3);
    await stage.startAfterCrash(1, 2, 3);
    return stage;
  }

  type End = [lastBatchEpoch: number, offset: number];
  // prettier-ignore
  test.each<[string, End[], number]>([
    ['the longest log', [[1, 10], [1, 9], [1, 11]], 3],
    ['a later epoch rather than a longer log', [[0, 99], [0, 50], [1, 11]], 3],
    ['the last leader among equals', [[1, 10], [1, 10], [1, 10]], 2],
    ['another than a wiped last leader', [[1, 10], [-1, 0], [0, 3]], 1],
    ['a log that retention has emptied rather than a shorter one', [[1, 10], [1, 9], [-1, 11]], 3],
    ['the last leader if there never was a record', [[-1, 0], [-1, 0], [-1, 0]], 2],
  ])('%s is elected as soon as all have reported', async (_, ends, leader) => {
    const stage = await afterPowerCut();
    for (const [index, end] of ends.entries()) {
      expect(stage.partition.leader).toBe(NO_LEADER);
      await stage.report(index + 1, end);
    }
    expect(stage.partition).toMatchObject({ leader, isr: [leader] });
    expect(stage.warnings).toContainEqual(expect.stringContaining('may have lost records'));
  });

  test.each([
    ['down again', ABSENT_REPLICA_GRACE_MS, [3]],
    ['up but silent', SILENT_REPLICA_GRACE_MS, []],
  ])('one that is %s is waited for, within a grace', async (_, graceMs, dying) => {
    const stage = await afterPowerCut();
    await stage.kill(...dying);
    await Promise.all([stage.report(2, [1, 10]), stage.report(1, [1, 12])]);
    await stage.office.clock.advance(graceMs - 1);
    await stage.report(2, [1, 10]);
    expect(stage.partition.leader).toBe(NO_LEADER);
    await stage.office.clock.advance(1);
    await stage.report(2, [1, 10]);
    expect(stage.partition.leader).toBe(1);
  });

  test.each<[string, End | undefined]>([
    ['silent', undefined],
    ['wiped', [-1, 0]],
  ])('no grace ends the wait while the last leader is %s', async (_, end) => {
    const stage = await afterPowerCut();
    await stage.kill(3);
    if (end) await stage.report(2, end);
    await stage.report(1, [1, 12]);
    await stage.office.clock.advance(SILENT_REPLICA_GRACE_MS);
    await stage.report(1, [1, 12]);
    expect(stage.partition.leader).toBe(NO_LEADER);
  });

  test('the last to come back is heard, however long the others have waited', async () => {
    const stage = await Stage.with([[1, 2]], MIN_2);
    await stage.kill(1, 2);
    await stage.startAfterCrash(1);
    await stage.report(1, [0, 10]);
    await stage.office.clock.advance(SILENT_REPLICA_GRACE_MS);
    await stage.startAfterCrash(2);
    await stage.report(1, [0, 10]);
    await stage.report(2, [0, 20]);
    expect(stage.partition.leader).toBe(2);
  });

  test('the best log is not passed over because its broker is stopping', async () => {
    const stage = await afterPowerCut();
    await stage.controller.prepareStop(stage.identity(3));
    await Promise.all([1, 2, 3].map((id) => stage.report(id, [1, id])));
    expect(stage.partition.leader).toBe(NO_LEADER);
    await stage.start(3);
    await stage.report(3, [1, 3]);
    expect(stage.partition.leader).toBe(3);
  });

  test('a report is void once its broker has restarted, or if it answers an older epoch', async () => {
    const stage = await afterPowerCut();
    const before = stage.identity(1);
    await stage.report(1, [1, 99]);
    await stage.startAfterCrash(1);
    const { leaderEpoch } = stage.partition;
    const logEnd = { lastBatchEpoch: 1, offset: 99 };
    await stage.controller.reportReplicas(before, [{ topicId: stage.topic.id, partition: 0, leaderEpoch, logEnd }]);
    await stage.report(1, [1, 99], { leaderEpoch: leaderEpoch - 1 });
    await Promise.all([stage.report(2, [1, 10]), stage.report(3, [1, 11])]);
    expect(stage.partition.leader).toBe(NO_LEADER);
    await stage.report(1, [1, 5]);
    expect(stage.partition.leader).toBe(3);
  });

  test('a new controller knows who led last, and elects from the reports that it hears', async () => {
    const stage = await afterPowerCut();
    await stage.report(1, [1, 10]);
    await stage.failOver();
    await Promise.all([1, 2, 3].map((id) => stage.report(id, [1, 10])));
    expect(stage.partition.leader).toBe(2);
  });

  test('a wiped broker that was the whole ISR does not empty the other replicas', async () => {
    const stage = await Stage.with([[1, 2, 3]]);
    await stage.propose([1]);
    await stage.startAfterCrash(1);
    await stage.report(1, [-1, 0]);
    expect(stage.partition).toMatchObject({ leader: NO_LEADER, lastEligible: [1, 2, 3] });
    expect(stage.office.logger.entries.at(-1)).toMatchObject({
      message: expect.stringContaining('perhaps wiped'),
      fields: { examples: 'a-0 (waiting for [1,2,3])' },
    });
    await Promise.all([stage.report(2, [0, 7]), stage.report(3, [0, 8])]);
    expect(stage.partition.leader).toBe(3);
  });

  test('nor does a wiped broker replace a log that may yet be repaired', async () => {
    const stage = await Stage.with([[1, 2]], MIN_2);
    await stage.startAfterCrash(1, 2);
    await stage.report(2, null);
    await stage.report(1, [-1, 0]);
    expect(stage.partition.leader).toBe(NO_LEADER);
    await stage.report(2, [0, 5]);
    expect(stage.partition).toMatchObject({ leader: 2, offline: [] });
  });
});
