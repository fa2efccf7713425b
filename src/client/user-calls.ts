import type { Random } from '../ports/random';

/**
 * Tells whether the running code was called, or is awaited, by one of our calls into the user's code. A `close` from
 * there must not wait for that call to end. It reads V8's async stack trace, which unlike AsyncLocalStorage costs
 * nothing until it is asked for.
 */
export class UserCalls {
  /** Every call into the user's code that a close waits for goes through this. */
  readonly run: <Result>(call: () => Result | PromiseLike<Result>) => Promise<Result>;
  private readonly frameName: string;
  private activeCount = 0;

  constructor(random: Random) {
    this.frameName = `millraceCall${random.bytes(4).toString('hex')}`;
    this.run = async (call) => {
      this.activeCount++;
      try {
        return await call();
      } finally {
        this.activeCount--;
      }
    };
    Object.defineProperty(this.run, 'name', { value: this.frameName });
  }

  get isInside(): boolean {
    if (this.activeCount === 0) return false;
    const { stackTraceLimit } = Error;
    // Reflect, since assigning would throw where the intrinsics are frozen.
    Reflect.set(Error, 'stackTraceLimit', Infinity);
    const { stack = '' } = new Error();
    Reflect.set(Error, 'stackTraceLimit', stackTraceLimit);
    return stack.includes(this.frameName);
  }
}
