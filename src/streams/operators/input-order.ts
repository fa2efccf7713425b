import { Queue } from '../../base/queue';
import type { ConsumerRecord } from '../../client/api/common';
import type { AsyncWork, Item, Operator, OperatorContext } from '../task/operator';

const MAX_HELD_RECORDS = 10_000;

interface Held {
  readonly item: Item;
  readonly input: ConsumerRecord | null;
  readonly inputNumber: number;
}

const oldestIn = (side: Queue<Held>): number => side.first()?.inputNumber ?? Infinity;

/**
 * Gives a step with two parents their records in the order of the task's input. Otherwise one side would overtake
 * the other's async calls, and close the windows that their results belong to.
 */
export class InputOrder implements Operator, AsyncWork {
  private readonly sides = [new Queue<Held>(), new Queue<Held>()] as const;
  private ahead: readonly AsyncWork[] | undefined;

  constructor(
    private readonly step: Operator,
    private readonly stepsAhead: readonly string[],
    private readonly context: OperatorContext,
  ) {
    context.addAsyncWork(this);
  }

  get isFull(): boolean {
    return this.sides[0].length + this.sides[1].length >= MAX_HELD_RECORDS;
  }

  get isIdle(): boolean {
    return this.oldestInputNumber === Infinity;
  }

  get oldestInputNumber(): number {
    return Math.min(oldestIn(this.sides[0]), oldestIn(this.sides[1]));
  }

  process(item: Item, parentIndex: number): void {
    const inputNumber = this.context.inputNumber();
    this.sides[parentIndex]?.push({ item, input: this.context.input(), inputNumber });
    // More of this input's results may be on their way.
    this.deliverUpTo(inputNumber);
  }

  deliver(): void {
    this.deliverUpTo(Infinity);
  }

  progress(): Promise<void> {
    const busy = this.workAhead.filter(({ isIdle }) => !isIdle);
    return busy.length === 0 ? Promise.resolve() : Promise.race(busy.map((work) => work.progress()));
  }

  flush(): void {
    this.step.flush?.();
  }

  /** A task starts its steps children first, so it has none of these at first. */
  private get workAhead(): readonly AsyncWork[] {
    return (this.ahead ??= this.stepsAhead.map((name) => this.context.asyncWorkOf(name)));
  }

  private deliverUpTo(inputNumber: number): void {
    const [left, right] = this.sides;
    const last = this.workAhead.reduce((least, work) => Math.min(least, work.oldestInputNumber), inputNumber);
    for (;;) {
      const index = oldestIn(left) <= oldestIn(right) ? 0 : 1;
      const held = this.sides[index].first();
      if (held === undefined || held.inputNumber > last) return;
      this.sides[index].shift();
      this.context.guarded(held.input, () => this.step.process(held.item, index), held.inputNumber);
    }
  }
}
