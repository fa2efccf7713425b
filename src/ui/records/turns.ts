import { Refusal } from '../server/refusal';

const MAX_WAITING = 64;

/** Bounds how many calls hold fetched records at once. The others wait in line. */
export class Turns {
  private readonly waiting: (() => void)[] = [];

  constructor(private freeCount: number) {}

  async take<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.freeCount > 0) this.freeCount--;
    else if (this.waiting.length < MAX_WAITING) await new Promise<void>((resolve) => this.waiting.push(resolve));
    else throw new Refusal('TOO_MANY_REQUESTS', 'The console is reading too much at once. Try again in a moment.');
    try {
      return await work();
    } finally {
      const next = this.waiting.shift();
      if (next === undefined) this.freeCount++;
      else next();
    }
  }
}
