import { groupBy } from '../../base/group-by';
import { required } from '../../base/assert';
import { ErrorCode, isRetriable } from '../../protocol/error-codes';
import type { Outcome } from '../api/admin';
import type { TopicPartition } from '../api/common';
import { brokerError, ClientError, hasCode } from '../client-error';
import { BrokerLink } from '../cluster/broker-link';
import { timedOutError } from '../cluster/waits';
import { deferred } from '../thenable';
import type { Call } from './call';
import { aclError } from './needed-acls';

const MAX_ITEMS_PER_REQUEST = 1000;

/** Kafka calls these retriable, but to an admin they are the answer. */
const FINAL_CODES: readonly number[] = [
  ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
  ErrorCode.UNKNOWN_TOPIC_ID,
  ErrorCode.PREFERRED_LEADER_NOT_AVAILABLE,
  ErrorCode.ELIGIBLE_LEADERS_NOT_AVAILABLE,
];

/** After these, the change that was asked for may have been made. */
const DOUBTFUL_CODES = [
  'NETWORK_EXCEPTION',
  'REQUEST_TIMED_OUT',
  'NOT_CONTROLLER',
  'NOT_COORDINATOR',
  'COORDINATOR_NOT_AVAILABLE',
] as const;

export interface Refusal {
  readonly errorCode: number;
  readonly errorMessage?: string | null | undefined;
}

/** What a broker said of the item with this name. The value counts only without an error. */
export interface Reply<Value> extends Refusal {
  readonly name: string;
  readonly value?: Value;
}

/** One try at finding the broker for each item. */
export type Route<Item> = (call: Call, items: readonly Item[]) => Promise<(item: Item) => BrokerLink | Refusal>;

interface Errand<Item, Value> {
  /** Completes "Couldn't …", before the item's name. */
  readonly doing: string;
  readonly nameOf: (item: Item) => string;
  readonly route: Route<Item>;
  /** One try. An item is in doubt if an earlier try may have worked. A `ClientError` thrown is every item's. */
  readonly ask: (link: BrokerLink, items: Item[], isInDoubt: (name: string) => boolean) => Promise<Reply<Value>[]>;
}

interface Task<Item, Value> {
  readonly item: Item;
  readonly name: string;
  isInDoubt: boolean;
  lastError?: ClientError;
  outcome?: Outcome<Value>;
}

/** Takes each item to its broker until it has an outcome. A broker that is slow or dead holds up only its own items. */
class ErrandRun<Item, Value> {
  private readonly tasks: Task<Item, Value>[];
  private readonly finished = deferred();
  private openCount: number;

  constructor(
    private readonly call: Call,
    private readonly errand: Errand<Item, Value>,
    items: readonly Item[],
  ) {
    this.tasks = items.map((item) => ({ item, name: errand.nameOf(item), isInDoubt: false }));
    this.openCount = items.length;
  }

  async outcomes(): Promise<Outcome<Value>[]> {
    const { call, tasks } = this;
    try {
      await call.cluster.waits.within(this.errand.doing, call.wait, () => {
        if (call.leftMs > 0) this.dispatch(tasks, 0).catch(this.finished.reject);
        return this.finished.promise;
      });
    } catch (error) {
      if (!(error instanceof ClientError)) throw error;
      for (const task of tasks) {
        const isLate = error.code === 'TIMED_OUT' && task.outcome === undefined;
        this.fail(task, isLate ? timedOutError(this.doing(task), call.timeoutMs, task.lastError) : error, false);
      }
    }
    return tasks.map(({ outcome }) => required(outcome, 'an outcome'));
  }

  private async dispatch(tasks: Task<Item, Value>[], tryCount: number): Promise<void> {
    const routed = new Map<Task<Item, Value>, BrokerLink>();
    await this.guard(tasks, async () => {
      const items = tasks.map(({ item }) => item);
      const placeOf = await this.errand.route(this.call, items);
      for (const task of tasks) {
        const place = placeOf(task.item);
        if (place instanceof BrokerLink) routed.set(task, place);
        else this.refuse(task, place);
      }
    });
    const unrouted = tasks.filter((task) => !routed.has(task));
    this.retry(unrouted, tryCount);
    for (const [link, share] of groupBy(routed.keys(), (task) => required(routed.get(task), 'a link'))) {
      this.deliver(link, share)
        .then(() => this.retry(share, tryCount))
        .catch(this.finished.reject);
    }
  }

  private async deliver(link: BrokerLink, share: Task<Item, Value>[]): Promise<void> {
    await this.guard(share, async () => {
      await link.open();
      for (let start = 0; start < share.length && this.openCount > 0; start += MAX_ITEMS_PER_REQUEST) {
        await this.ask(link, share.slice(start, start + MAX_ITEMS_PER_REQUEST));
      }
    });
  }

  private async ask(link: BrokerLink, tasks: Task<Item, Value>[]): Promise<void> {
    const byName = new Map(tasks.map((task) => [task.name, task]));
    const items = tasks.map(({ item }) => item);
    try {
      const replies = await this.errand.ask(link, items, (name) => byName.get(name)?.isInDoubt === true);
      const answers = new Map(replies.map((reply) => [reply.name, reply]));
      for (const task of tasks) {
        const reply = answers.get(task.name);
        if (reply?.errorCode === ErrorCode.NONE) this.settle(task, { ok: true, value: reply.value as Value });
        else this.refuse(task, reply ?? { errorCode: -1, errorMessage: 'The broker left it out of its reply.' });
        task.isInDoubt ||= reply !== undefined && DOUBTFUL_CODES.some((code) => ErrorCode[code] === reply.errorCode);
      }
    } catch (error) {
      if (hasCode(error, ...DOUBTFUL_CODES)) for (const task of tasks) task.isInDoubt = true;
      throw error;
    }
  }

  private retry(tasks: Task<Item, Value>[], tryCount: number): void {
    const open = tasks.filter(({ outcome }) => outcome === undefined);
    if (open.length === 0) return;
    const { links, waits, settings } = this.call.cluster;
    const firstMs = Math.max(1, settings.retryBackoffMs);
    links.tryAnother();
    waits
      .sleep(Math.min(firstMs * 2 ** tryCount, Math.max(firstMs, settings.retryBackoffMaxMs)))
      .then(() => (this.openCount > 0 ? this.dispatch(open, tryCount + 1) : undefined))
      .catch(this.finished.reject);
  }

  private async guard(tasks: Task<Item, Value>[], step: () => Promise<void>): Promise<void> {
    try {
      await step();
    } catch (error) {
      if (!(error instanceof ClientError)) throw error;
      for (const task of tasks) this.fail(task, error, error.retriable);
    }
  }

  private refuse(task: Task<Item, Value>, { errorCode, errorMessage = null }: Refusal): void {
    const { topic, partition } = task.item as Partial<TopicPartition>;
    const retriable = isRetriable(errorCode) && !FINAL_CODES.includes(errorCode);
    const details = { topic, partition, retriable, explanation: errorMessage };
    const doing = this.doing(task);
    const error = aclError(this.call.name, errorCode, doing, details) ?? brokerError(errorCode, doing, details);
    this.fail(task, error, retriable);
  }

  private fail(task: Task<Item, Value>, error: ClientError, willRetry: boolean): void {
    if (willRetry) task.lastError = error;
    else this.settle(task, { ok: false, item: task.name, error });
  }

  private settle(task: Task<Item, Value>, outcome: Outcome<Value>): void {
    if (task.outcome !== undefined) return;
    task.outcome = outcome;
    if (--this.openCount === 0) this.finished.resolve();
  }

  private doing({ name }: Task<Item, Value>): string {
    return `${this.errand.doing} ${name}`.trimEnd();
  }
}

/** The outcomes are in the items' order. Those that are open when the call's wait ends fail with that. */
export async function runErrand<Item, Value>(
  call: Call,
  items: readonly Item[],
  errand: Errand<Item, Value>,
): Promise<Outcome<Value>[]> {
  return items.length === 0 ? [] : new ErrandRun(call, errand, items).outcomes();
}

/** For a question with one answer. `key` is what the route goes by, if anything. */
export async function askOne<Value>(
  call: Call,
  { doing, route, key = '' }: { doing: string; route: Route<string>; key?: string },
  ask: (link: BrokerLink) => Promise<Omit<Reply<Value>, 'name'>>,
): Promise<Value> {
  const [only] = await runErrand(call, [key], {
    doing,
    route,
    nameOf: () => key,
    ask: async (link) => [{ ...(await ask(link)), name: key }],
  });
  const outcome = required(only, 'an outcome');
  if (outcome.ok) return outcome.value;
  throw outcome.error;
}

/** For a change whose repeat is refused with `repeatCode` because the first try worked. */
export function unlessRepeated(errorCode: number, repeatCode: number, isInDoubt: boolean): number {
  return isInDoubt && errorCode === repeatCode ? ErrorCode.NONE : errorCode;
}
