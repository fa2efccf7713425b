import { describe, expect, test } from 'vitest';
import type { GroupDescription } from '../../src/client/api/admin-groups';
import { GroupProgress } from '../../src/ui/groups/group-progress';
import { KnownGroup } from '../../src/ui/groups/known-group';
import { LagHistory } from '../../src/ui/groups/lag-history';
import type { Ahead } from '../../src/ui/groups/look-ahead';
import type { PartitionSample } from '../../src/ui/groups/partition-progress';
import { groupsForRound, groupsThatFit } from '../../src/ui/groups/sampling-order';
import { partitionsIn, rangesOf } from '../../src/ui/web/groups/partition-ranges';
import { targetOf } from '../../src/ui/web/groups/reset-target';

const OWNER = { memberId: 'm-1', instanceId: null, clientId: 'worker', clientHost: '/10.0.0.1' };
const LISTING = { type: 'classic', state: 'Stable', protocolType: 'consumer', coordinatorId: 1 } as const;

/** One partition, sampled every 2 s as the watch does it. */
function followed(assignor = 'range') {
  const progress = new GroupProgress();
  const description = { ...LISTING, assignor, members: [] } as unknown as GroupDescription;
  let nowMs = 0;
  /** Gives the verdict at each sample. */
  const pass = (seconds: number, given: Partial<PartitionSample> = {}, ahead?: Ahead) =>
    Array.from({ length: seconds / 2 }, () => {
      const sample = { topic: 'orders', partition: 0, committedOffset: 5, endOffset: 100, owner: OWNER, ...given };
      progress.take({ description, partitions: [sample] }, (nowMs += 2000));
      const partition = progress.partitions.get('orders-0')!;
      if (partition.needsLookAhead(progress.stuckAfterMs)) {
        partition.found(ahead ?? { kind: 'record', offset: partition.nextOffset });
      }
      return partition.verdict(progress.stuckAfterMs);
    });
  return { progress, pass };
}

describe('a partition is stuck', () => {
  test('after 15 s with lag, an owner and no commit, and until the commit moves', () => {
    const { pass } = followed();
    expect(pass(16)).not.toContain('stuck');
    expect(pass(2)).toEqual(['stuck']);
    expect(pass(2, { committedOffset: 6 })).toEqual(['behind']);
  });

  test.each([
    ['without lag', { endOffset: 5 }, 'caught-up'],
    ['without an owner', { owner: 'none' }, 'no-owner'],
    ['without a leader', { endOffset: null }, 'unknown'],
    ['without a commit', { committedOffset: null }, 'no-commit'],
  ] as const)('not %s, and that time never counts', (_, given, verdict) => {
    const { pass } = followed();
    expect(new Set(pass(60, given))).toEqual(new Set([verdict]));
    expect(new Set(pass(14))).toEqual(new Set(['behind']));
  });

  test('though its owners crash and are replaced', () => {
    const { pass } = followed();
    pass(8);
    pass(4, { owner: 'unknown' });
    expect(pass(6, { owner: { ...OWNER, memberId: 'm-2' } }).at(-1)).toBe('stuck');
  });

  test('not at a trailing marker, nor as soon as a record follows that', () => {
    const { pass } = followed();
    expect(pass(60, { endOffset: 6 }, { kind: 'nothing', offset: 6 }).slice(5)).toEqual(Array(25).fill('caught-up'));
    expect(pass(14, { endOffset: 7 })).not.toContain('stuck');
    expect(pass(4, { endOffset: 7 })).toContain('stuck');
  });

  test('not behind an open transaction, nor as soon as that commits', () => {
    const { pass } = followed();
    expect(pass(60, {}, { kind: 'open-transaction', offset: 5 }).at(-1)).toBe('open-transaction');
    expect(pass(16)).not.toContain('stuck');
    expect(pass(14)).toContain('stuck');
  });

  test('later in a group that has been seen to commit seldom, until it commits often again', () => {
    const { pass, progress } = followed();
    pass(60);
    for (const committedOffset of [10, 20, 30]) expect(pass(60, { committedOffset })).not.toContain('stuck');
    expect(pass(32, { committedOffset: 30 })).toContain('stuck');
    for (let committedOffset = 40; committedOffset < 50; committedOffset++) pass(4, { committedOffset });
    expect(progress.stuckAfterMs).toBe(15_000);
  });

  test('as soon as ever after a long incident', () => {
    const { pass } = followed();
    pass(600);
    expect(pass(18, { committedOffset: 6 })).toContain('stuck');
  });

  test.each(['stream', 'millrace-streams'])('not within the 30 s between the commits of %s', (assignor) => {
    expect(followed(assignor).pass(40)).not.toContain('stuck');
  });
});

test('lag keeps its last value while the end is unknown, and the rates follow both offsets', () => {
  const { pass, progress } = followed();
  pass(2);
  pass(2, { committedOffset: 25, endOffset: 300 });
  expect([progress.rateOf('committed'), progress.rateOf('written')]).toEqual([10, 100]);
  pass(2, { committedOffset: 25, endOffset: null });
  expect(progress.history.timelineOf(['orders-0']).lines[0]!.values).toEqual([95, 275, 275]);
});

test('a history holds half an hour in a bounded number of samples, however often it is fed', () => {
  const history = new LagHistory();
  const endMs = 40 * 60_000;
  for (let timeMs = 0; timeMs <= endMs; timeMs += 500) history.add(timeMs, new Map([['a', timeMs]]));
  const { timesMs, lines } = history.timelineOf(['a']);
  expect(timesMs.length).toBeLessThanOrEqual(235);
  expect(Math.round((endMs - timesMs[0]!) / 60_000)).toBe(30);
  expect(timesMs.at(-1)).toBe(endMs);
  expect(lines[0]!.values).toEqual(timesMs);
});

describe('a round', () => {
  const groupsOf = (count: number) =>
    Array.from({ length: count }, (_, index) => new KnownGroup({ ...LISTING, groupId: `g${index}` }, 0));

  test('takes the group that someone looks at, then lagging ones, and still gets to all the others', () => {
    const groups = groupsOf(200);
    const lagging = followed();
    lagging.pass(2);
    for (const group of groups.slice(100)) group.progress = lagging.progress;
    groups[99]!.lookedAtMs = 0;
    for (let round = 0; round < 5; round++) {
      const due = groupsForRound(groups, round);
      expect(due).toHaveLength(50);
      expect(due[0]!.id).toBe('g99');
      expect(due.slice(1, 30).every(({ progress }) => progress !== undefined)).toBe(true);
      for (const group of due) group.triedAtMs = round;
    }
    expect(groups.filter(({ triedAtMs }) => triedAtMs < 0)).toEqual([]);
  });

  test('leaves out the groups beyond 50,000 partitions, unless someone looks at them', () => {
    const groups = groupsOf(4).map((group) => Object.assign(group, { partitionCount: 20_000 }));
    groups[3]!.lookedAtMs = 0;
    expect(groupsThatFit(groups, 1).map(({ id }) => id)).toEqual(['g0', 'g1', 'g3']);
  });
});

test('partitions are typed and shown as ranges', () => {
  expect(partitionsIn(' 7, 0 - 2 1,9–10 ')).toEqual([0, 1, 2, 7, 9, 10]);
  expect(rangesOf([0, 1, 2, 7, 9, 10])).toBe('0–2, 7, 9–10');
  for (const text of ['a', '-1', '3-1', '1.5', ',', '0-999999999']) expect(partitionsIn(text), text).toBeUndefined();
});

test('a reset takes only a real time or a whole number', () => {
  const timestamp = Date.UTC(2026, 2, 1, 13, 5);
  expect(targetOf('time', '2026-03-01T14:05+01:00')).toEqual({ timestamp });
  expect(targetOf('time', `${timestamp}`)).toEqual({ timestamp });
  expect(targetOf('time', '2026-03-01 14:05:09.120')).toEqual({ timestamp: +new Date(2026, 2, 1, 14, 5, 9, 120) });
  expect(targetOf('time', '2026-03-01')).toEqual({ timestamp: +new Date(2026, 2, 1) });
  for (const text of ['', '5', 'noon', '2026-02-30', '2026-03-01 25:00', '1960-01-01']) {
    expect(targetOf('time', text), text).toBeUndefined();
  }
  expect(targetOf('shift', '-10')).toEqual({ shiftBy: -10 });
  for (const text of ['', '-1', '1e3', '1.5', '9'.repeat(20)]) expect(targetOf('offset', text), text).toBeUndefined();
});
