import { groupBy } from '../../base/group-by';
import type { Outcome } from '../../client/api/admin';
import { isForWantOfAcl } from '../../client/admin/needed-acls';
import { failuresOf, outcomesOf, successesOf } from '../../client/admin/outcomes';
import type { ClientError } from '../../client/client-error';
import type { Terminal } from './terminal';

/** The items of an admin's call that succeeded. Each failure gets a line on stderr, and fails the command. */
export async function reportingFailures<Value>(terminal: Terminal, call: Promise<Value[]>): Promise<Value[]> {
  return reportFailures(terminal, await outcomesOf(call));
}

/** `leadOf` gives the start of an item's line. */
export function reportFailures<Value>(
  terminal: Terminal,
  outcomes: readonly Outcome<Value>[],
  leadOf: (item: string) => string = () => '',
): Value[] {
  for (const alike of groupBy(failuresOf(outcomes), ({ error }) => causeOf(error)).values()) {
    const [first, ...others] = new Set(alike.map(({ item, error }) => leadOf(item) + error.message));
    terminal.fail(`${first}${others.length > 0 ? ` The same goes for ${others.length} more.` : ''}`);
  }
  return successesOf(outcomes);
}

/** One missing ACL can fail thousands of partitions, and gets one line. */
function causeOf({ code, message, topic }: ClientError): string {
  if (code === 'CLUSTER_AUTHORIZATION_FAILED') return code;
  if (topic === undefined || !isForWantOfAcl(code)) return message;
  return code === 'TOPIC_AUTHORIZATION_FAILED' ? `${code} ${topic}` : code;
}
