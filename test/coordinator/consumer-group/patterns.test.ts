import { expect, onTestFinished, test, vi } from 'vitest';
import { PatternMatcher } from '../../../src/coordinator/consumer-group/patterns/pattern-matcher';
import { MAX_MATCHES } from '../../../src/coordinator/consumer-group/subscriptions';
import { systemRegularExpressions } from '../../../src/platform/regular-expressions';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { allow, STANDARD_AUTHORIZER } from '../../support/acls';
import { settle } from '../../support/fake-clock';
import { HEARTBEAT_MS } from '../coordinator-rig';
import { allReads, ConsumerRig, ORDERS } from './consumer-rig';

const matching = (subscribedTopicRegex: string) => ({ subscribedTopicNames: [], subscribedTopicRegex });

function haveEveryPatternMatch(names: ReadonlySet<string>) {
  const spy = vi.spyOn(PatternMatcher.prototype, 'match').mockImplementation((_source, done) => {
    setImmediate(done, names);
    return { cancel() {} };
  });
  onTestFinished(() => spy.mockRestore());
}

test('a join is answered before its pattern is matched, and the member asks again soon', async () => {
  const rig = new ConsumerRig();
  const a = rig.consumer('a', matching('ord.*'));
  expect([(await a.poll()).heartbeatIntervalMs, a.reads]).toEqual([250, []]);
  await settle();
  expect([(await a.poll()).heartbeatIntervalMs, a.reads]).toEqual([HEARTBEAT_MS, ORDERS]);
});

test('a new topic that matches is assigned, and one that does not changes nothing', async () => {
  const rig = new ConsumerRig();
  const [a] = await rig.stableConsumers(matching('orders.*'));
  const { memberEpoch } = a;
  rig.createTopic('old-orders', 1);
  await rig.converge(a);
  expect(a.memberEpoch).toBe(memberEpoch);
  rig.createTopic('orders.eu', 1);
  await rig.converge(a);
  expect(a.reads).toEqual([...ORDERS, 'orders.eu-0']);
});

test('a new coordinator matches again with no rebalance', async () => {
  const rig = new ConsumerRig();
  const members = await rig.stableConsumers(matching('ord.*'), matching('.*ers'));
  const { endOffset } = rig.log;
  await rig.restart();
  await rig.converge(...members);
  expect([allReads(...members), rig.log.endOffset]).toEqual([ORDERS, endOffset]);
});

test('a pattern matches only what its subscriber may describe, and follows the ACLs', async () => {
  const rig = new ConsumerRig({ authorizerClassName: STANDARD_AUTHORIZER });
  rig.createTopic('orders.eu', 1);
  const group = allow('ann', 'READ GROUP billing');
  rig.setAcls(group, allow('ann', 'READ TOPIC orders'));
  const [a] = await rig.stableConsumers(matching('orders.*'));
  expect(a.reads).toEqual(ORDERS);
  rig.setAcls(group, allow('ann', 'DESCRIBE TOPIC orders.eu'));
  await rig.converge(a);
  expect(a.reads).toEqual(['orders.eu-0']);
});

test("a new coordinator doesn't match a pattern by the rights of another member", async () => {
  const rig = new ConsumerRig({ authorizerClassName: STANDARD_AUTHORIZER });
  rig.createTopic('orders.eu', 1);
  rig.setAcls(allow('*', 'READ GROUP billing'), allow('ann', 'READ TOPIC orders'), allow('bob', 'READ TOPIC *'));
  const [a] = await rig.stableConsumers(matching('orders.*'));
  await rig.restart();
  rig.principal = 'User:bob';
  await rig.converge(rig.consumer('b', { subscribedTopicNames: ['payments'] }));
  rig.principal = 'User:ann';
  await rig.converge(a);
  expect(a.reads).toEqual(ORDERS);
});

test('members keep their topics if the group changes before a new coordinator has matched', async () => {
  const rig = new ConsumerRig();
  const [a] = await rig.stableConsumers(matching('ord.*'));
  await rig.restart();
  await rig.consumer('b', { subscribedTopicNames: ['payments'] }).poll();
  await a.poll();
  expect(a.reads).toEqual(ORDERS);
});

test.each(['(', '('.repeat(2000) + ')'.repeat(2000), '((a{100}){100}){100}'])(
  'a pattern that is refused (%#) changes nothing',
  async (pattern) => {
    const rig = new ConsumerRig();
    const [a] = await rig.stableConsumers({});
    const { endOffset } = rig.log;
    for (const member of [a, rig.consumer('b', { groupId: 'other' })]) {
      expect((await member.poll(matching(pattern))).errorCode).toBe(ErrorCode.INVALID_REGULAR_EXPRESSION);
    }
    expect(rig.log.endOffset).toBe(endOffset);
  },
);

test('a pattern that nobody subscribes to any more is not matched', async () => {
  const rig = new ConsumerRig();
  using compile = vi.spyOn(systemRegularExpressions, 'compile');
  const a = rig.consumer('a');
  for (const pattern of ['first', 'second', 'ord.*']) await a.poll(matching(pattern));
  compile.mockClear();
  for (let turn = 0; turn < 3; turn++) await settle();
  expect(compile.mock.calls.map(([source]) => source)).toEqual(['ord.*']);
});

test('a slow pattern holds up neither other work nor other patterns', async () => {
  const rig = new ConsumerRig();
  for (let index = 0; index < 20; index++) rig.createTopic(`topic${index}`, 1);
  let [nowMs, turnStartMs, longestTurnMs] = [0, 0, 0];
  const clock = Object.assign(Object.create(rig.clock) as typeof rig.clock, {
    monotonicMs: () => nowMs,
    nextTurn(resume: () => void) {
      longestTurnMs = Math.max(longestTurnMs, nowMs - turnStartMs);
      turnStartMs = nowMs;
      setImmediate(resume);
    },
  });
  const compile = (source: string) => () => (nowMs += source === 'slow' ? 10 : 0) >= 0;
  const matcher = new PatternMatcher(rig, { clock, regularExpressions: { compile } });
  const finished: string[] = [];
  await new Promise<void>((resolve) => {
    for (const source of ['slow', 'quick']) {
      matcher.match(source, ({ size }) => finished.push(`${source} ${size}`) === 2 && resolve());
    }
  });
  expect([finished, longestTurnMs]).toEqual([['quick 23', 'slow 23'], 10]);
});

test("a group's patterns match only so many topics together, as the assignor has to look at each", async () => {
  const rig = new ConsumerRig();
  const members = await rig.stableConsumers(matching('orders'));
  const everything = new Set(Array.from({ length: MAX_MATCHES }, (_, index) => `topic${index}`)).add('payments');
  haveEveryPatternMatch(everything);
  const greedy = rig.consumer('b', matching('.*'));
  await rig.converge(greedy);
  rig.growTopic('orders', 4);
  await rig.converge(...members, greedy);
  expect([allReads(...members), greedy.reads]).toEqual([[...ORDERS, 'orders-3'], []]);
});

test("matches are looked through again when a topic grows, but not when only its replicas' state changes", async () => {
  const rig = new ConsumerRig();
  const matches = new Set(['orders']);
  haveEveryPatternMatch(matches);
  const [a] = await rig.stableConsumers(matching('orders'));
  const reading = vi.spyOn(matches, Symbol.iterator);
  rig.growTopic('orders', 3);
  await a.poll();
  expect(reading).not.toHaveBeenCalled();
  rig.growTopic('orders', 4);
  await a.poll();
  expect(a.reads).toHaveLength(4);
});
