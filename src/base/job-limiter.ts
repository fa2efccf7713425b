import { Queue } from './queue';

/** Runs a few jobs at a time, in the order that they came. The owner bounds how many can wait. */
export class JobLimiter {
  private readonly waiting = new Queue<() => void>();

  constructor(private freeSlots: number) {}

  async run<T>(job: () => Promise<T>): Promise<T> {
    if (this.freeSlots > 0) this.freeSlots--;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    try {
      return await job();
    } finally {
      const startNext = this.waiting.shift();
      if (startNext === undefined) this.freeSlots++;
      else startNext();
    }
  }
}
