import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { PROJECT_ROOT } from '../../scripts/bundle';
import { wholeNumberIn } from '../support/whole-number-in';
import { FAULTS } from './faults/storm';
import { REMOVED_RULES } from './removed-rules';
import { patched } from './runner/bundle';
import { describeFailure, totalTally } from './runner/report';
import { runSeeds, seedRange } from './runner/run-seeds';
import type { Outcome } from './simulation';
import { ADMIN_TASKS } from './workload/admin';
import { MOMENTS } from './faults/moments';

/** Fewer may well miss the rarest faults, which about one seed in 25 has. */
const FULL_COUNT = 200;
const SEEDS = seedRange(wholeNumberIn('SIMULATOR_FROM', 1, 0), wholeNumberIn('SIMULATOR_SEEDS', FULL_COUNT, 10));
const REPEATED_SEEDS = SEEDS.slice(-Math.floor(SEEDS.length / 10)).reverse();
/** Only for a machine that is very busy. */
const timeout = 900_000;

describe(`seeds ${SEEDS[0]} to ${SEEDS.at(-1)}`, () => {
  let outcomes: Outcome[];
  let again: Outcome[];
  beforeAll(async () => {
    [outcomes, again] = await Promise.all([runSeeds(SEEDS), runSeeds(REPEATED_SEEDS, { processCount: 1 })]);
  }, timeout);

  test('pass every check', () => {
    const failures = outcomes.filter(({ failure }) => failure).map((outcome) => describeFailure(outcome));
    expect(failures.join('\n\n')).toBe('');
    expect(outcomes.map(({ seed }) => seed)).toEqual(SEEDS);
  });

  test('each have a trace of their own', () => {
    expect(new Set(outcomes.map(({ digest }) => digest)).size).toBe(SEEDS.length);
  });

  test('give the same traces again, in another process and another order', () => {
    const some = outcomes.slice(-REPEATED_SEEDS.length).reverse();
    expect(again.map(({ digest }) => digest)).toEqual(some.map(({ digest }) => digest));
  });

  test.runIf(SEEDS.length >= FULL_COUNT)('go through every kind of fault and work', () => {
    const kinds = [
      ...FAULTS.map(({ name }) => name),
      ...MOMENTS.map((moment) => `fault as a broker ${moment}`),
      ...ADMIN_TASKS.map(({ name }) => name),
      ...['write with acks=all', 'write with acks=1', 'retried write', 'offset commit', 'offset fetch'],
      ...['batch read', 'rewind', 'skip of deleted records', 'end offset look-up'],
      ...['election from the ISR', 'election of an eligible replica', 'election by log end', 'election of an outsider'],
      ...['commit in protocol 1', 'abort in protocol 1', 'commit in protocol 2', 'abort in protocol 2'],
      ...['zombie producer', 'fenced producer', 'abandoned transaction', 'late Produce', 'late EndTxn'],
      ...['offset in a transaction', 'unstable offset', "member's transaction"],
      ...['batch read as committed', 'batch read as aborted', 'skip of cleaned records'],
      ...['join in the classic protocol', 'join in the consumer protocol', 'classic join of a consumer group'],
      ...['static member', 'revocation', 'expelled member', "member's commit", 'commit of a former owner'],
    ];
    const tally = totalTally(outcomes);
    expect(kinds.filter((kind) => !tally.has(kind))).toEqual([]);
  });
});

test('the patch of every removed rule still applies', async () => {
  for (const { patches } of Object.values(REMOVED_RULES)) {
    for (const patch of patches) {
      const source = await readFile(join(PROJECT_ROOT, patch.file), 'utf8');
      expect(patched(source, patch)).not.toBe(source);
    }
  }
});

test.for([
  ['text that is gone', { file: 'src/base/assert.ts', from: 'no such text', to: '' }],
  ['text that occurs twice', { file: 'src/base/assert.ts', from: 'export function', to: '' }],
  ['a file that is gone', { file: 'src/base/no-such-file.ts', from: 'text', to: '' }],
] as const)('a patch of %s is an error', async ([, patch]) => {
  await expect(runSeeds([1], { patches: [patch] })).rejects.toThrow('A patch no longer applies');
});
