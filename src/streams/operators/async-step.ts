import { Queue } from '../../base/queue';
import type { ConsumerRecord } from '../../client/api/common';
import type { Serde } from '../../client/api/serde';
import { isBytes } from '../../client/arguments';
import { deferred, type Deferred } from '../../client/thenable';
import { serialize, toByteString } from '../state/byte-strings';
import type { AsyncWork, Item, Operator, OperatorContext } from '../task/operator';
import type { Callback } from './callbacks';
import type { Transform } from './stateless';

/** A slow call holds back the results behind it, so more records are taken in than there are calls. */
const WAITING_PER_CALL = 16;

interface AsyncPlan {
  readonly transform: Transform;
  readonly callback: Callback;
  readonly concurrency: number;
  readonly keySerde: Serde<unknown> | undefined;
}

interface Job {
  readonly item: Item;
  readonly input: ConsumerRecord | null;
  readonly inputNumber: number;
  /** Null without a key: such records have no order to keep. */
  readonly lane: string | null;
  nextInLane?: Job;
  outcome?: { readonly result: unknown } | { readonly error: unknown };
}

const withBigints = (_name: string, value: unknown): unknown => (typeof value === 'bigint' ? String(value) : value);

/**
 * Runs calls side by side, but one at a time for a key. Results leave in the order in which their records came, so
 * that a slow call can't make its record late for a window.
 */
export class AsyncStep implements Operator, AsyncWork {
  private readonly jobs = new Queue<Job>();
  private readonly startable = new Queue<Job>();
  private readonly lastInLane = new Map<string, Job>();
  private runningCount = 0;
  private waking: Deferred | undefined;
  private isClosed = false;

  constructor(
    private readonly plan: AsyncPlan,
    private readonly context: OperatorContext,
  ) {
    context.addAsyncWork(this);
  }

  get isFull(): boolean {
    return this.jobs.length >= this.plan.concurrency * WAITING_PER_CALL;
  }

  get isIdle(): boolean {
    return this.jobs.length === 0;
  }

  get oldestInputNumber(): number {
    return this.jobs.first()?.inputNumber ?? Infinity;
  }

  process(item: Item): void {
    const { context } = this;
    const job: Job = { item, input: context.input(), inputNumber: context.inputNumber(), lane: this.laneOf(item.key) };
    const ahead = job.lane === null ? undefined : this.lastInLane.get(job.lane);
    this.jobs.push(job);
    if (job.lane !== null) this.lastInLane.set(job.lane, job);
    if (ahead === undefined) this.startable.push(job);
    else ahead.nextInLane = job;
    this.startCalls();
  }

  deliver(): void {
    for (let job = this.jobs.first(); job?.outcome !== undefined; job = this.jobs.first()) {
      const { item, input, inputNumber, outcome } = job;
      this.jobs.shift();
      const emit = (): void => {
        if ('error' in outcome) throw outcome.error;
        this.plan.transform.emit(outcome.result, item, this.context.forward);
      };
      this.context.guarded(input, emit, inputNumber);
      // Only now, so that a failure that stops the task has no later call of its key run.
      if ('error' in outcome) this.release(job);
    }
  }

  progress(): Promise<void> {
    return this.jobs.first()?.outcome === undefined ? (this.waking ??= deferred()).promise : Promise.resolve();
  }

  close(): void {
    this.isClosed = true;
    this.wake();
  }

  private laneOf(key: unknown): string | null {
    if (key === null || typeof key === 'string') return key;
    if (typeof key === 'number' || typeof key === 'bigint') return String(key);
    if (isBytes(key)) return toByteString(key);
    const { keySerde } = this.plan;
    return keySerde
      ? toByteString(serialize(keySerde, key, this.context.name) ?? '')
      : JSON.stringify(key, withBigints);
  }

  private startCalls(): void {
    while (this.runningCount < this.plan.concurrency && !this.isClosed) {
      const job = this.startable.shift();
      if (job === undefined) return;
      void this.run(job);
    }
  }

  private async run(job: Job): Promise<void> {
    const { transform, callback } = this.plan;
    this.runningCount++;
    job.outcome = await new Promise((resolve) => resolve(transform.call(callback, job.item))).then(
      (result) => ({ result }),
      (error: unknown) => ({ error }),
    );
    this.runningCount--;
    if ('result' in job.outcome) this.release(job);
    else this.startCalls();
    if (job === this.jobs.first()) this.wake();
  }

  private wake(): void {
    this.waking?.resolve();
    this.waking = undefined;
  }

  private release(job: Job): void {
    if (job.nextInLane !== undefined) this.startable.push(job.nextInLane);
    else if (job.lane !== null) this.lastInLane.delete(job.lane);
    this.startCalls();
  }
}
