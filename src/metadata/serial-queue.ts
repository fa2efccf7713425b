/** Runs async jobs one at a time, in the order given. The owner bounds how many wait. */
export class SerialQueue {
  private tail: Promise<unknown> = Promise.resolve();

  run<T>(job: () => T | Promise<T>): Promise<T> {
    const result = this.tail.then(job);
    this.tail = result.catch(() => undefined);
    // A promise of its own, so that a rejection which the caller ignores is still reported as unhandled.
    return result.then((value) => value);
  }

  /** Resolves when the jobs given so far have finished. */
  async drained(): Promise<void> {
    await this.tail;
  }
}
