import { ErrorCode } from '../../protocol/error-codes';
import type { Outcome } from '../api/admin';
import { ClientError } from '../client-error';
import type { BrokerLink } from '../cluster/broker-link';
import { backoffOf } from '../cluster/waits';
import type { Call } from './call';
import { askOne, runErrand, type Reply } from './errand';
import { failuresOf, flatOutcomes } from './outcomes';
import { toAnyBroker, toBrokers } from './routes';

/** How long a change that has been made is given to reach every broker. */
const MAX_SPREAD_MS = 5000;
const FIRST_POLL_MS = 5;
const LONGEST_POLL_MS = 100;

type Question<Value> = (link: BrokerLink, brokerId: number) => Promise<Omit<Reply<Value[]>, 'name'>>;

/** One outcome for each thing that a broker lists, and one for each broker that fails. */
export async function askBrokers<Value>(
  call: Call,
  doing: string,
  brokerIds: readonly number[],
  question: Question<Value>,
): Promise<Outcome<Value>[]> {
  const nameOf = (id: number): string => `broker ${id}`;
  const outcomes = await runErrand(call, brokerIds, {
    doing,
    nameOf,
    route: toBrokers((id: number) => id),
    ask: (link, ids) => Promise.all(ids.map(async (id) => ({ ...(await question(link, id)), name: nameOf(id) }))),
  });
  return flatOutcomes(outcomes);
}

/** When a broker leaves the cluster meanwhile, the others take over what it had, so all are asked again. */
export async function askEveryBroker<Value>(
  call: Call,
  doing: string,
  question: Question<Value>,
): Promise<Outcome<Value>[]> {
  const { links } = call.cluster;
  await askOne(call, { doing: 'find the brokers', route: toAnyBroker }, () =>
    Promise.resolve({ errorCode: ErrorCode.NONE }),
  );
  while (true) {
    const ids = [...links.brokers.keys()].sort((left, right) => left - right);
    const outcomes = await askBrokers(call, doing, ids, question);
    const failures = failuresOf(outcomes);
    const isOnlyForLeavers = failures.every(({ error }) => error.code === 'BROKER_NOT_AVAILABLE');
    if (failures.length === 0 || !isOnlyForLeavers || ids.every((id) => links.brokers.has(id))) return outcomes;
  }
}

/** Sorted by key. Two brokers may both list what is moving between them. */
export function onceEach<Value>(outcomes: Outcome<Value>[], keyOf: (value: Value) => string): Outcome<Value>[] {
  const found = new Map<string, Outcome<Value>>();
  for (const outcome of outcomes) if (outcome.ok) found.set(keyOf(outcome.value), outcome);
  const sorted = [...found].sort(([left], [right]) => (left < right ? -1 : 1));
  return [...sorted.map(([, outcome]) => outcome), ...failuresOf(outcomes)];
}

/**
 * Waits until each broker that answers shows a change, so that the next request finds it wherever that goes.
 * It never rejects: the change has been made, and the caller must hear so.
 */
export async function untilSpread(
  call: Call,
  isShownAt: (link: BrokerLink, brokerId: number) => Promise<boolean>,
): Promise<void> {
  const { links, waits } = call.cluster;
  const state = { isOver: false };
  const unlessBug = (error: unknown): void => {
    if (!(error instanceof ClientError)) throw error;
  };
  const poll = async (brokerId: number): Promise<void> => {
    const link = links.to(brokerId, 'control');
    const backoff = backoffOf(FIRST_POLL_MS, LONGEST_POLL_MS);
    while (link !== undefined && !state.isOver && !(await isShownAt(link, brokerId))) {
      await waits.sleep(backoff.nextMs());
    }
  };
  const wait = { ...call.wait, timeoutMs: Math.min(call.leftMs, MAX_SPREAD_MS) };
  const pollAll = (): Promise<unknown> =>
    Promise.all(Array.from(links.brokers.keys(), (id) => poll(id).catch(unlessBug)));
  await waits.within('see the change', wait, pollAll).catch(unlessBug);
  state.isOver = true;
}
