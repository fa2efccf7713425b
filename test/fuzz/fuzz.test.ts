import { expect, test } from 'vitest';
import type { Patch } from '../simulator/runner/bundle';
import { allApis } from '../support/all-apis';
import { fuzz, plan, replayOf } from './runner/fuzz';
import type { Job } from './runner/job';
import { TARGET_NAMES, type TargetName } from './shares';
import { CASES_PER_ROUND, type FindingKind } from './target';

test('a few thousand cases find nothing, and reach every API and both fates of every input', async () => {
  const { findings, tallies } = await fuzz(plan(5000));
  expect(findings).toEqual([]);
  const outcomesOf = (target: TargetName) => Object.keys(tallies.get(target)!.outcomes);
  const answered = outcomesOf('requests').map((outcome) => outcome.split(' ')[1]);
  expect(allApis.map(({ name }) => name).filter((name) => !answered.includes(name))).toEqual([]);
  expect(outcomesOf('sasl-server')).toHaveLength(2 * 4);
  for (const target of TARGET_NAMES) expect(outcomesOf(target).length, target).toBeGreaterThan(1);
});

const PLANTED: (Patch & { target: TargetName; kind: FindingKind; sign: string })[] = [
  {
    file: 'src/protocol/wire/reader.ts',
    from: "new MalformedMessageError('A varint runs past five bytes')",
    to: "new RangeError('An error of the wrong kind')",
    target: 'requests',
    kind: 'crash',
    sign: 'An error of the wrong kind',
  },
  {
    file: 'src/platform/compression/snappy.ts',
    from: 'const declared = declaredBytes(block);',
    to: 'const declared = declaredBytes(block); Buffer.allocUnsafe(Math.min(declared, 2 ** 28));',
    target: 'snappy',
    kind: 'allocation',
    sign: 'snappy.ts',
  },
  {
    file: 'src/base/properties.ts',
    from: "text[nameEnd] === '\\\\' ? 2 : 1",
    to: "text[nameEnd] === '\\\\' ? 0 : 1",
    target: 'properties',
    kind: 'hang',
    sign: "didn't end",
  },
  {
    file: 'src/rpc/sasl/scram-client.ts',
    from: '!crypto.isSameSecret(signature, sign(serverKey))',
    to: 'false',
    target: 'sasl-client',
    kind: 'wrong result',
    sign: 'no proof',
  },
];

test('planted faults are found, and a finding comes back from its seed', async () => {
  const jobs: Job[] = PLANTED.map(({ target, kind }) => ({
    ...{ target, firstSeed: 0, count: CASES_PER_ROUND },
    ...(kind === 'hang' && { hangMs: 500 }),
  }));
  const { findings } = await fuzz(jobs, {
    patches: PLANTED,
    onFinding: ({ target, seed }) => jobs.length === PLANTED.length && jobs.push(replayOf(target, seed)),
  });
  const expected = PLANTED.map(({ target, kind, sign }) => ({ target, kind, detail: expect.stringContaining(sign) }));
  expect(findings).toMatchObject([...expected, { ...expected[0], seed: findings[0]?.seed }]);
});
