import { expect, test } from 'vitest';
import {
  compileTopicPattern,
  matchingTopics,
  MAX_PATTERN_LENGTH,
  type TopicPattern,
} from '../../../src/coordinator/consumer-group/patterns/topic-pattern';
import { systemRegularExpressions } from '../../../src/platform/regular-expressions';
import type { Clock } from '../../../src/ports/clock';

const compile = (source: string) => compileTopicPattern(source, { regularExpressions: systemRegularExpressions });

const NAMES = ['orders', 'orders-eu', 'old.orders', 'ORDERS', 'o1'];

test.each([
  ['orders', ['orders']],
  ['orders.*', ['orders', 'orders-eu']],
  ['^orders-(eu|us)$', ['orders-eu']],
  ['orders|o1', ['orders', 'o1']],
  ['(?i)orders', ['orders', 'ORDERS']],
  ['\\pL+\\d', ['o1']],
  ['.*\\Q.\\E[[:alpha:]]+', ['old.orders']],
  ['[a-zA-Z0-9._-]{1,249}', NAMES],
  ['', []],
])('the pattern %j matches whole names', (source, matching) => {
  expect(NAMES.filter((compile(source) as TopicPattern).matches)).toEqual(matching);
});

test.each([
  ['an open bracket', '[a-', 'missing closing ]'],
  ['a back reference', '(a)\\1', 'invalid escape sequence'],
  ['a look-ahead', '(?!internal).*', 'invalid or unsupported Perl syntax'],
  ['too many characters', 'a'.repeat(MAX_PATTERN_LENGTH + 1), 'more than 4096 characters'],
  ['repetitions of repetitions', '((a{100}){100}){100}', 'invalid repeat count'],
  ['a long part repeated', `(${'abcdefghij'.repeat(100)}){1000}`, 'repetitions are written out'],
  ['many repetitions, even if they come to nothing', `(${'.{0,1000}'.repeat(10)}){0}`, 'repetitions are written out'],
  ['many Unicode classes', '\\pL'.repeat(5), 'Unicode classes'],
  ['many wide ranges to ignore case in', `(?i)${'[b-\\x{1e900}]'.repeat(3)}[b-𞤀b-\\𞤀]`, 'ranges beyond ASCII'],
])('a pattern with %s is refused, with the reason', (_fault, source, reason) => {
  expect(compile(source)).toContain(reason);
});

test.each(['(a+)+b', '(a|aa)*b', '(.*a){40}b', '(a?){200}a{200}b'])(
  'the pattern %s, which would never end with backtracking, is matched against the longest name',
  (source) => {
    const { matches } = compile(source) as TopicPattern;
    expect([matches('a'.repeat(249)), matches(`${'a'.repeat(248)}b`)]).toEqual([false, true]);
  },
);

test('matching gives other work a turn as time passes', async () => {
  let nowMs = 0;
  const turnsAtMs: number[] = [];
  const clock = {
    monotonicMs: () => nowMs,
    nextTurn(resume) {
      turnsAtMs.push(nowMs);
      resume();
    },
  } as Clock;
  const slowPattern = { matches: (name: string) => (nowMs += 2) > 0 && name.startsWith('orders') };
  expect(await matchingTopics(slowPattern, NAMES, { clock })).toEqual(['orders', 'orders-eu']);
  expect(turnsAtMs).toEqual([4, 8]);
});
