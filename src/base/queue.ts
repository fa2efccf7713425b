const INITIAL_CAPACITY = 4;

/** First in, first out, in constant time. The owner bounds its length. */
export class Queue<T> implements Iterable<T> {
  /** A ring whose size is a power of two. */
  private slots = new Array<T | undefined>(INITIAL_CAPACITY);
  private head = 0;
  private count = 0;

  get length(): number {
    return this.count;
  }

  push(item: T): void {
    if (this.count === this.slots.length) this.grow();
    this.slots[this.slotOf(this.count++)] = item;
  }

  first(): T | undefined {
    return this.slots[this.head];
  }

  last(): T | undefined {
    return this.count === 0 ? undefined : this.slots[this.slotOf(this.count - 1)];
  }

  shift(): T | undefined {
    if (this.count === 0) return undefined;
    const item = this.slots[this.head];
    this.slots[this.head] = undefined;
    this.head = this.slotOf(1);
    this.count--;
    return item;
  }

  *[Symbol.iterator](): Iterator<T> {
    for (let index = 0; index < this.count; index++) yield this.slots[this.slotOf(index)] as T;
  }

  private slotOf(index: number): number {
    return (this.head + index) & (this.slots.length - 1);
  }

  private grow(): void {
    const slots: (T | undefined)[] = [...this];
    slots.length = this.count * 2;
    this.slots = slots;
    this.head = 0;
  }
}
