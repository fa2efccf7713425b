import type { Outcome } from '../simulation';

/** The end of the trace, what was broken, and how to see it again. */
export function describeFailure({ seed, failure, trace }: Outcome, removedRule?: string) {
  const replay = `npm run simulate -- --seed ${seed} --trace${removedRule ? ` --without ${removedRule}` : ''}`;
  return [...trace, `Seed ${seed} failed "${failure!.check}": ${failure!.detail}`, `Replay it: ${replay}`].join('\n');
}

/** How often each kind of fault and work occurred in all the runs. */
export function totalTally(outcomes: readonly Outcome[]) {
  const total = new Map<string, number>();
  for (const { tally } of outcomes) {
    for (const [kind, count] of Object.entries(tally)) total.set(kind, (total.get(kind) ?? 0) + count);
  }
  return total;
}
