import { expect, test } from 'vitest';
import type { Batch } from './checks/batches';
import { brokenTransactionIn, garbageIn, wrongValueIn } from './checks/compaction';

/** A word for each offset, all of one key and one producer. Those in brackets have been cleaned, and `resolved` was transactional. */
function logsOf(story: string): [whole: Batch[], kept: Batch[]] {
  const words = story.split(' ');
  const whole = words.map((word, offset) => {
    const name = word.replace(/[()]/g, '');
    const outcome = name === 'committed' || name === 'aborted' ? name : undefined;
    const kind = outcome ? 'marker' : name === 'transactional' || name === 'resolved' ? 'transactional' : 'plain';
    const records = [{ offset, key: 'key', value: name === 'tombstone' ? null : name }];
    return { baseOffset: offset, endOffset: offset + 1, producerId: 1, kind, outcome, records } as unknown as Batch;
  });
  const kept = whole.map(
    (batch, offset) => (words[offset] === 'resolved' ? { ...batch, kind: 'plain' } : batch) as Batch,
  );
  return [whole, kept.filter((_, offset) => !words[offset]!.startsWith('('))];
}

test.for<[string, boolean]>([
  ['(value) value', false],
  ['value (value)', true],
  ['(value) (tombstone)', false],
  ['value (tombstone)', true],
  ['(value) transactional committed', false],
  ['(value) transactional aborted', true],
  ['(value) transactional', true],
  ['value (transactional) (aborted)', false],
])('the log "%s" has a wrong value: %s', ([story, isWrong]) => {
  expect(wrongValueIn(...logsOf(story)) !== undefined).toBe(isWrong);
});

test.for<[string, boolean]>([
  ['(transactional) (aborted) transactional committed', false],
  ['transactional (aborted) transactional committed', true],
  ['transactional (committed)', true],
  ['(transactional) value', true],
  ['resolved (committed)', false],
  ['resolved aborted', true],
])('the log "%s" has a broken transaction: %s', ([story, isBroken]) => {
  expect(brokenTransactionIn(...logsOf(story)) !== undefined).toBe(isBroken);
});

test.for<[string, boolean]>([
  ['(value) transactional committed', false],
  ['value value', true],
  ['(value) tombstone', true],
  ['value transactional aborted', true],
])('the log "%s" has more to clean: %s', ([story, hasGarbage]) => {
  expect(garbageIn(...logsOf(story)) !== undefined).toBe(hasGarbage);
});
