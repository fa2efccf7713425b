import { describe, expect, test } from 'vitest';
import { deferred } from '../../src/client/thenable';
import { silentLogger } from '../../src/ports/logger';
import { Attention, DEFAULT_PACE } from '../../src/ui/overview/attention';
import { BrokerRoster, RETIRED_AFTER_MS } from '../../src/ui/overview/broker-roster';
import { controllerOf } from '../../src/ui/overview/cluster-reader';
import type { ClusterSnapshot } from '../../src/ui/overview/cluster-snapshot';
import { ailmentOf, findingsIn } from '../../src/ui/overview/findings';
import { settingOf } from '../../src/ui/overview/overview-handlers';
import { ProblemList } from '../../src/ui/overview/problem-list';
import { Rates } from '../../src/ui/overview/rates';
import { pauseAfter, Sampler } from '../../src/ui/overview/sampler';
import { MAX_AGE_MS, MAX_POINTS, ThroughputHistory } from '../../src/ui/overview/throughput-history';

const orders = { topic: 'orders', topicId: 'first' };

describe('a rate', () => {
  const ratesAlong = (endOffsets: (number | null)[]) => {
    const rates = new Rates(500);
    return endOffsets.flatMap((endOffset, second) => rates.advance(orders, [endOffset], second * 1000));
  };

  test('needs two samples', () => expect(ratesAlong([5000, 5010, 5010])).toEqual([null, 10, 0]));

  test('spreads what a partition gained over the samples that it missed', () => {
    expect(ratesAlong([0, 10, null, null, 40])).toEqual([null, 10, null, null, 10]);
  });

  test("counts neither an end's fall nor its return", () => {
    expect(ratesAlong([9000, 0, 9010, 9020])).toEqual([null, null, null, 10]);
  });

  test('starts afresh for a topic that was created again, even if that is already longer', () => {
    const rates = new Rates(500);
    rates.advance(orders, [10], 0);
    expect(rates.advance({ ...orders, topicId: 'second' }, [9000], 1000)).toEqual([null]);
  });

  test('is not taken over a moment', () => {
    const rates = new Rates(500);
    rates.advance(orders, [0], 0);
    rates.advance(orders, [10], 1000);
    expect(rates.advance(orders, [20], 1001)).toEqual([10]);
    expect(rates.advance(orders, [20], 2000)).toEqual([10]);
  });
});

describe('the history', () => {
  const at = (offsetsPerSecond: number | null, topicId = 'first') =>
    new Map([
      ['orders', { ...orders, topicId, isInternal: false, offsetsPerSecond }],
      ['__inner', { topic: '__inner', topicId, isInternal: true, offsetsPerSecond: 1000 }],
    ]);

  test('is bounded in points and in age', () => {
    const history = new ThroughputHistory();
    for (let point = 1; point <= 2000; point++) history.add(point * 1000, at(point));
    const { timesMs, lines } = history.timelineOf();
    expect(timesMs).toHaveLength(MAX_POINTS);
    expect([lines[0]!.values[0], lines[0]!.values.at(-1)]).toEqual([2001 - MAX_POINTS, 2000]);
    history.add(2_000_000 + MAX_AGE_MS, at(7));
    expect(history.timelineOf().lines[0]!.values).toEqual([2000, 7]);
  });

  test("has a gap for a missed sample, and nothing of a topic's earlier life", () => {
    const history = new ThroughputHistory();
    [null, 1, null, 3].forEach((rate, index) => history.add(index + 1, at(rate)));
    expect(history.timelineOf('orders')).toMatchObject({ timesMs: [2, 3, 4], lines: [{ values: [1, null, 3] }] });
    history.add(5, at(4, 'second'));
    expect(history.timelineOf('orders').timesMs).toEqual([5]);
  });

  test("weighs the last minute's points by their time", () => {
    const history = new ThroughputHistory();
    history.add(1000, at(500));
    history.add(100_000, at(null));
    history.add(130_000, at(10));
    history.add(140_000, at(50));
    expect(history.recentMeans().get('orders')).toBe(20);
  });
});

describe('the pace', () => {
  test('slows when nobody looks, and in step with what a sample costs', () => {
    const pause = (costMs: number, isLooking: boolean) => pauseAfter(costMs, { isLooking, pace: DEFAULT_PACE });
    expect([pause(5, true), pause(500, true), pause(5, false), pause(500, false)]).toEqual([
      2000, 10_000, 15_000, 75_000,
    ]);
    expect(pause(1e6, true)).toBe(120_000);
  });

  test('quickens as soon as someone looks', async () => {
    const attention = new Attention({ watchedMs: 1, idleMs: Infinity });
    let count = 0;
    const sampler = new Sampler(attention, silentLogger, async () => ++count > 0);
    await sampler.refresh();
    expect(count).toBe(1);
    attention.notice();
    await expect.poll(() => count).toBeGreaterThan(3);
    await sampler.close();
  });

  test('refreshes during a sample share the next one, which a failure does not prevent', async () => {
    const first = deferred<boolean>();
    let count = 0;
    const attention = new Attention({ watchedMs: Infinity, idleMs: Infinity });
    const sampler = new Sampler(attention, silentLogger, async () => ++count > 1 || first.promise);
    const refreshes = [sampler.refresh(), sampler.refresh(), sampler.refresh()];
    first.reject(new Error('broken'));
    await Promise.all(refreshes);
    expect(count).toBe(2);
    await sampler.close();
  });
});

test('a broker that has gone is remembered for an hour, or for as long as it has replicas', () => {
  const live = (...ids: number[]) => ids.map((id) => ({ id, host: 'kafka', port: id, rack: null }));
  const roster = new BrokerRoster();
  const states = () => roster.brokers().map(({ id, state, address }) => `${id} ${state} ${address}`);
  roster.update(live(1, 2, 3), new Set([1, 2, 4]), 0);
  roster.update(live(1), new Set([1, 2, 4]), RETIRED_AFTER_MS - 1);
  expect(states()).toEqual(['1 up kafka:1', '2 down kafka:2', '3 down kafka:3', '4 down null']);
  roster.update(live(1), new Set([1, 2]), RETIRED_AFTER_MS);
  expect(states()).toEqual(['1 up kafka:1', '2 down kafka:2']);
});

test.each([
  { leader: 1, replicas: [1, 2, 3], isr: [1, 2, 3], minIsr: 2, adding: [], ailment: undefined },
  { leader: 1, replicas: [1, 2, 3], isr: [1, 2], minIsr: 2, adding: [], ailment: 'under-replicated' },
  { leader: 1, replicas: [1, 2, 3], isr: [1], minIsr: 2, adding: [], ailment: 'under-min-isr' },
  { leader: 1, replicas: [1, 2, 3], isr: [1], minIsr: null, adding: [], ailment: 'under-replicated' },
  { leader: null, replicas: [1], isr: [1], minIsr: 1, adding: [], ailment: 'offline' },
  { leader: 1, replicas: [1], isr: [1], minIsr: 2, adding: [], ailment: undefined },
  { leader: 1, replicas: [1, 2], isr: [1], minIsr: 2, adding: [2], ailment: undefined },
])('replicas $replicas with ISR $isr, a minimum of $minIsr and $adding on the way: $ailment', (given) => {
  const rest = { topic: 'orders', partition: 0, leaderEpoch: 0, elr: [], lastKnownElr: [], offlineReplicas: [] };
  expect(ailmentOf({ ...rest, ...given }, given.minIsr, given.adding)).toBe(given.ailment);
});

test('an offline folder comes before a nearly full one, and that before a reassignment', () => {
  const folder = { isOnline: true, replicaCount: 0, sizeBytes: 0, usableBytes: 10 };
  const logDirs = [
    { ...folder, path: '/roomy', fullness: 0.89 },
    { ...folder, path: '/full', fullness: 0.9 },
    { ...folder, path: '/broken', isOnline: false, usableBytes: null, fullness: null },
  ];
  const snapshot: ClusterSnapshot = {
    takenAtMs: 1,
    outage: null,
    clusterId: null,
    controllerId: null,
    brokers: [{ id: 1, state: 'up', address: null, rack: null, logDirs }],
    topics: new Map(),
    reassignments: [{ topic: 'orders', partition: 0, replicas: [1, 2], addingReplicas: [2], removingReplicas: [] }],
    gaps: [],
  };
  expect(findingsIn(snapshot)).toMatchObject([
    { kind: 'log-dir-offline', path: '/broken' },
    { kind: 'log-dir-full', path: '/full', usableBytes: 10 },
    { kind: 'reassigning', topics: [{ topic: 'orders', partitionCount: 1 }] },
  ]);
});

test('a problem keeps its start through an outage, and loses it when it ends', () => {
  const down = (brokerId: number) => ({ kind: 'broker-down', brokerId, replicaCount: 1 }) as const;
  const list = new ProblemList();
  const ages = (nowMs: number) => list.at(nowMs).map(({ lastedMs, wasSeenToStart }) => [lastedMs, wasSeenToStart]);
  list.update([down(1)], 0);
  list.update([down(1), down(2)], 10);
  list.update([{ kind: 'unreachable', reason: '' }], 20);
  list.update([down(1), down(2), down(3)], 30);
  expect(ages(40)).toEqual([
    [40, false],
    [30, true],
    [10, false],
  ]);
  list.update([], 50);
  list.update([down(1)], 60);
  expect(ages(65)).toEqual([[5, true]]);
});

test('the broker that KRaft names is not taken for the controller', () => {
  const cluster = { clusterId: 'c', controllerId: 2, brokers: [] };
  expect(controllerOf({ ...cluster, features: { 'metadata.version': 27 } })).toBeNull();
  expect(controllerOf({ ...cluster, features: {} })).toBe(2);
});

test('a secret is hidden even if its broker tells it, and documentation keeps its placeholders', () => {
  const entry = {
    name: 'a',
    value: 'told',
    source: 'static',
    isReadOnly: true,
    synonyms: [],
    documentation: null,
  } as const;
  const hidden = { value: null, isSecret: true };
  expect(settingOf({ ...entry, type: 'password', isSensitive: false })).toMatchObject(hidden);
  expect(settingOf({ ...entry, type: 'string', isSensitive: true })).toMatchObject(hidden);
  const documented = {
    ...entry,
    type: 'string',
    isSensitive: false,
    documentation: 'As <code><host></code>.',
  } as const;
  expect(settingOf(documented).documentation).toBe('As <host>.');
});
