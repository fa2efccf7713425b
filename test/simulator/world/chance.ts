import type { Random } from '../../../src/ports/random';

/** A small fast counter generator. The same seed gives the same stream. */
export class Chance implements Random {
  private a = 0x9e3779b9;
  private b: number;
  private c = 0x243f6a88;
  private counter = 1;

  constructor(seed: number) {
    this.b = seed | 0;
    // Neighbouring seeds need a few rounds to drift apart.
    for (let round = 0; round < 16; round++) this.next();
  }

  /** A stream of its own, so that what one part draws doesn't shift the draws of another. */
  fork() {
    return new Chance(this.next());
  }

  below(bound: number) {
    return Math.floor((this.next() / 2 ** 32) * bound);
  }

  bytes(count: number) {
    const bytes = Buffer.allocUnsafe(count);
    for (let at = 0; at < count; at++) bytes[at] = this.next();
    return bytes;
  }

  /** Both ends included. */
  between(least: number, most: number) {
    return least + this.below(most - least + 1);
  }

  /** Each order of magnitude between the two is as likely as any other. */
  spread(least: number, most: number) {
    return Math.round(least * (most / least) ** (this.next() / 2 ** 32));
  }

  oneIn(count: number) {
    return this.below(count) === 0;
  }

  pick<T>(items: readonly T[]): T {
    if (items.length === 0) throw new Error('There is nothing to pick from');
    return items[this.below(items.length)]!;
  }

  pickIfAny<T>(items: readonly T[]): T | undefined {
    return items[this.below(items.length)];
  }

  /** Weights are whole numbers, and at least one is above 0. */
  pickWeighted<T extends { readonly weight: number }>(items: readonly T[]): T {
    let rest = this.below(items.reduce((sum, { weight }) => sum + weight, 0));
    return items.find(({ weight }) => (rest -= weight) < 0)!;
  }

  shuffled<T>(items: Iterable<T>): T[] {
    const rest = [...items];
    return rest.slice().map(() => rest.splice(this.below(rest.length), 1)[0]!);
  }

  private next() {
    const result = (this.a + this.b + this.counter++) | 0;
    this.a = this.b ^ (this.b >>> 9);
    this.b = (this.c + (this.c << 3)) | 0;
    this.c = (((this.c << 21) | (this.c >>> 11)) + result) | 0;
    return result >>> 0;
  }
}
