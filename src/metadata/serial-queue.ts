/** Runs async jobs one at a time, in the order given. The owner bounds its length. */
export class SerialQueue {
  private tail: Promise<unknown> = Promise.resolve();
  private unfinished = 0;

  get length(): number {
    return this.unfinished;
  }

  run<T>(job: () => T | Promise<T>): Promise<T> {
    this.unfinished++;
    const result = this.tail.then(job).finally(() => this.unfinished--);
    this.tail = result.catch(() => undefined);
    // A promise of its own, so that a rejection which the caller ignores is still reported as unhandled.
    return result.then((value) => value);
  }

  /** Resolves when the jobs given so far have finished. */
  async drained(): Promise<void> {
    await this.tail;
  }
}
