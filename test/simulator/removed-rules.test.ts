import { expect, test } from 'vitest';
import { hasWork } from './plan';
import { REMOVED_RULES } from './removed-rules';
import { describeFailure } from './runner/report';
import { runSeeds, seedRange } from './runner/run-seeds';
import type { Outcome } from './simulation';

test.for(Object.entries(REMOVED_RULES))(
  'one of the first 200 seeds fails without the rule %s',
  async ([name, { patches, breaks, needs }]) => {
    const seeds = seedRange(1, 200).filter((seed) => hasWork(seed, needs));
    const isCaught = ({ failure }: Outcome) => failure !== undefined && breaks.includes(failure.check);
    const caught = (await runSeeds(seeds, { patches, onOutcome: isCaught })).find(isCaught);
    expect(caught).toBeDefined();
    expect(describeFailure(caught!, name)).toContain(`--seed ${caught!.seed} --trace --without ${name}`);
  },
);
