import { describe, expect, test } from 'vitest';
import type { ElectionResult, ElectionType } from '../../src/controller/controller-api';
import { NO_LEADER } from '../../src/metadata/cluster-image';
import { ErrorCode } from '../../src/protocol/error-codes';
import { clusterOf, codes, Stage } from './controller-rig';

const { NONE, ELECTION_NOT_NEEDED, UNKNOWN_TOPIC_OR_PARTITION } = ErrorCode;

async function elect(stage: Stage, type: ElectionType, indexes: number[] | null) {
  const names = indexes && indexes.map((partition) => ({ topic: 'a', partition }));
  const results = (await stage.controller.electLeaders(type, names)) as ElectionResult[];
  return results.map(({ partition, refusal }) => [partition, ...codes([refusal])]);
}

const leadersOf = (stage: Stage) => stage.topic.partitions.map(({ leader }) => leader);

/** Broker 1 restarts, and catches up in the given partitions, whose leader is then broker 2. */
async function restartFirst(stage: Stage, caughtUp: number[]) {
  await stage.kill(1);
  await stage.start(1);
  for (const partition of caughtUp) await stage.propose([2, 1], { partition });
}

describe('a preferred election', () => {
  async function displaced() {
    const stage = await Stage.with([[1, 2], [1, 2], [2, 1]]); // prettier-ignore
    await restartFirst(stage, [0]);
    return stage;
  }

  test('takes the first replica if it is in sync, and says why not otherwise', async () => {
    const stage = await displaced();
    expect(await elect(stage, 'preferred', [0, 0, 1, 2, 3])).toEqual([
      [0, NONE],
      [0, ELECTION_NOT_NEEDED],
      [1, ErrorCode.PREFERRED_LEADER_NOT_AVAILABLE],
      [2, ELECTION_NOT_NEEDED],
      [3, UNKNOWN_TOPIC_OR_PARTITION],
    ]);
    expect(leadersOf(stage)).toEqual([1, 2, 2]);
    expect(stage.partition).toMatchObject({ leaderEpoch: 2, isr: [2, 1] });
    expect(await stage.controller.electLeaders('preferred', [{ topic: 'b', partition: 0 }])).toMatchObject([
      { topic: 'b', refusal: { errorCode: UNKNOWN_TOPIC_OR_PARTITION } },
    ]);
  });

  test('of all partitions leaves out those that need none', async () => {
    expect(await elect(await displaced(), 'preferred', null)).toEqual([
      [0, NONE],
      [1, ErrorCode.PREFERRED_LEADER_NOT_AVAILABLE],
    ]);
  });
});

describe('an unclean election', () => {
  test('takes any live replica of a partition with no leader, whatever the topic says', async () => {
    const stage = await Stage.with([[1, 2], [1, 3], [2, 1]]); // prettier-ignore
    await stage.propose([1]);
    await stage.kill(1, 3);
    expect(await elect(stage, 'unclean', [0, 1, 2])).toEqual([
      [0, NONE],
      [1, ErrorCode.ELIGIBLE_LEADERS_NOT_AVAILABLE],
      [2, ELECTION_NOT_NEEDED],
    ]);
    expect(leadersOf(stage)).toEqual([2, NO_LEADER, 2]);
    expect(stage.partition).toMatchObject({ isr: [2], eligible: [] });
  });

  test('takes the longest log that was reported, and never an offline one', async () => {
    const stage = await Stage.with([[1, 2, 3, 4]], { 'min.insync.replicas': 2 });
    await stage.kill(1, 2, 3, 4);
    await stage.startAfterCrash(1, 2, 3);
    await stage.report(1, null);
    await Promise.all([stage.report(2, [0, 5]), stage.report(3, [0, 6])]);
    await elect(stage, 'unclean', null);
    expect(stage.partition).toMatchObject({ leader: 3, eligible: [], lastEligible: [] });
  });
});

describe('automatic rebalancing', () => {
  const rebalance = { intervalMs: 1000, imbalancePercentage: 10 };

  test('gives a broker its partitions back once others lead more than the percentage of them', async () => {
    const stage = await Stage.with(Array(10).fill([1, 2]), {}, { rebalance });
    const { clock } = stage.office;
    await restartFirst(stage, [0, 1, 2, 3, 4, 5, 6, 7, 8]);
    await clock.advance(999);
    expect(leadersOf(stage)).toEqual(Array(10).fill(2));
    await clock.advance(1);
    expect(leadersOf(stage)).toEqual([...Array(9).fill(1), 2]);

    await stage.propose([2, 1], { partition: 9 });
    await clock.advance(1000);
    expect(leadersOf(stage).at(-1)).toBe(2);
    await stage.reassign([2, 1]);
    await clock.advance(1000);
    expect(leadersOf(stage)).toEqual([2, ...Array(9).fill(1)]);

    await stage.controller.close();
    expect(clock.pendingTimers).toBe(0);
  });

  test('leaves a partition alone while it is being moved', async () => {
    const stage = await Stage.with([[1, 2]], {}, { rebalance });
    await stage.reassign([2, 3]);
    await stage.office.clock.advance(1000);
    expect(stage.partition).toMatchObject({ replicas: [2, 3, 1], leader: 1 });
  });

  test('sets no timer when it is off, or on a lone broker', async () => {
    const clusters = [await clusterOf(2), await clusterOf(1, { rebalance }), await clusterOf(2, { rebalance })];
    expect(clusters.map(({ clock }) => clock.pendingTimers)).toEqual([0, 0, 1]);
  });
});
