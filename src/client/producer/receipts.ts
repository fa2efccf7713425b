import type { RecordMetadata } from '../api/producer';
import { deferred, type Deferred } from '../thenable';

/** Learns the outcome of each record of one call, once. `index` is the record's place in that call. */
export interface Receipt {
  succeed(metadata: RecordMetadata, index: number): void;
  fail(error: Error, index: number): void;
}

/** The calls made between two flushes. */
class Era {
  openCalls = 0;
  ended: Deferred | undefined;

  settleOne(): void {
    if (--this.openCalls === 0) this.ended?.resolve();
  }
}

/** Knows when all the calls before some moment have settled, at the cost of a counter. */
export class OpenCalls {
  private era = new Era();
  private earlierEras = Promise.resolve();

  open(): Era {
    this.era.openCalls++;
    return this.era;
  }

  allSoFar(): Promise<void> {
    if (this.era.openCalls > 0) {
      const ended = (this.era.ended = deferred());
      this.earlierEras = this.earlierEras.then(() => ended.promise);
      this.era = new Era();
    }
    return this.earlierEras;
  }
}

export class SingleReceipt implements Receipt {
  constructor(
    private readonly resolve: (metadata: RecordMetadata) => void,
    private readonly reject: (error: Error) => void,
    private readonly era: Era,
  ) {}

  succeed(metadata: RecordMetadata): void {
    this.resolve(metadata);
    this.era.settleOne();
  }

  fail(error: Error): void {
    this.reject(error);
    this.era.settleOne();
  }
}

export class ManyReceipt implements Receipt {
  private readonly results: RecordMetadata[];
  private firstError: Error | undefined;
  private firstErrorIndex = Infinity;

  constructor(
    private unsettledCount: number,
    private readonly call: Omit<Deferred<RecordMetadata[]>, 'promise'>,
    private readonly era: Era,
  ) {
    this.results = new Array<RecordMetadata>(unsettledCount);
  }

  succeed(metadata: RecordMetadata, index: number): void {
    this.results[index] = metadata;
    this.settleOne();
  }

  fail(error: Error, index: number): void {
    if (index < this.firstErrorIndex) [this.firstError, this.firstErrorIndex] = [error, index];
    this.settleOne();
  }

  private settleOne(): void {
    if (--this.unsettledCount > 0) return;
    if (this.firstError === undefined) this.call.resolve(this.results);
    else this.call.reject(this.firstError);
    this.era.settleOne();
  }
}
