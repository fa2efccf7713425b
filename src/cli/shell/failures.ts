import type { Outcome } from '../../client/api/admin';
import { outcomesOf, successesOf } from '../../client/admin/outcomes';
import type { Terminal } from './terminal';

/** The items of an admin's call that succeeded. Each failure gets a line on stderr, and fails the command. */
export async function reportingFailures<Value>(terminal: Terminal, call: Promise<Value[]>): Promise<Value[]> {
  return reportFailures(terminal, await outcomesOf(call));
}

export function reportFailures<Value>(terminal: Terminal, outcomes: readonly Outcome<Value>[]): Value[] {
  const problems = new Set(outcomes.flatMap((outcome) => (outcome.ok ? [] : outcome.error.message)));
  for (const problem of problems) terminal.fail(problem);
  return successesOf(outcomes);
}
