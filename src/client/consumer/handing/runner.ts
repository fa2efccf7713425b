import type { ClientHost } from '../../../ports/host';
import type { ConsumerRecord } from '../../api/common';
import type { HandlerContext } from '../../api/consumer';
import { traceChannel, type Traces } from '../../channels';
import type { ConsumerSettings } from '../../settings/consumer-settings';
import { isThenable } from '../../thenable';
import type { UserCalls } from '../../user-calls';
import type { Cursor } from '../cursor';
import type { Cursors } from '../cursors';
import type { Dealer } from './dealer';
import type { Failures } from './failures';
import { Pace } from './pace';

export interface HandingParts<Key, Value> {
  readonly settings: ConsumerSettings;
  readonly host: ClientHost;
  readonly cursors: Cursors;
  readonly dealer: Dealer<Key, Value>;
  readonly failures: Failures;
  readonly userCalls: UserCalls;
}

export interface Job<Key, Value> {
  readonly concurrency: number;
  readonly maxCount: number;
  /** Gets at least one record. */
  readonly handle: (records: ConsumerRecord<Key, Value>[], context: HandlerContext) => unknown;
}

/** Calls the user's handler: for several partitions at a time, and in order within each. */
export class Runner<Key, Value> {
  private readonly working = new Set<Cursor>();
  private readonly pace: Pace;
  private readonly traces: Traces<'millrace:handle'>;

  constructor(
    private readonly job: Job<Key, Value>,
    private readonly parts: HandingParts<Key, Value>,
  ) {
    this.pace = new Pace(parts.host.clock);
    this.traces = traceChannel(parts.host.diagnostics, 'millrace:handle');
    parts.cursors.onReady = this.startWorkers;
    this.startWorkers();
  }

  /** The cursor whose handler has been running longest. */
  get slowest(): Cursor | undefined {
    let slowest: Cursor | undefined;
    for (const cursor of this.working) if (cursor.calledAtMs < (slowest?.calledAtMs ?? Infinity)) slowest = cursor;
    return slowest;
  }

  private readonly startWorkers = (): void => {
    const { cursors, userCalls } = this.parts;
    while (this.working.size < this.job.concurrency) {
      const cursor = cursors.nextReady();
      if (cursor === undefined) return;
      cursor.claim();
      this.working.add(cursor);
      void userCalls
        .run(() => this.work(cursor))
        .then(() => {
          this.working.delete(cursor);
          cursor.calledAtMs = Infinity;
          cursor.release();
          this.startWorkers();
        });
    }
  };

  /** One turn: at least one call, and more until the slice ends. Then the cursor goes to the back of the line. */
  private async work(cursor: Cursor): Promise<void> {
    const { dealer, failures, host } = this.parts;
    const { clock } = host;
    // The handler must not run inside whatever made the cursor ready, such as the user's own `resume`.
    await Promise.resolve();
    while (this.pace.isOver(clock.monotonicMs())) await this.pace.nextSlice();
    cursor.calledAtMs = clock.monotonicMs();
    const turnEndMs = this.pace.sliceEndMs;
    while (cursor.mayHandOut) {
      const dealt = dealer.deal(cursor, this.job.maxCount);
      const records = Array.isArray(dealt) ? dealt : await dealt;
      if (records.length === 0 || (records !== dealt && !cursor.keepHeld())) return;
      try {
        const result = this.traces.hasSubscribers
          ? this.traced(records, cursor)
          : this.job.handle(records, cursor.context);
        if (isThenable(result)) await result;
        cursor.finish();
      } catch (error) {
        await failures.handle(cursor, error);
      }
      cursor.calledAtMs = clock.monotonicMs();
      if (cursor.calledAtMs >= turnEndMs) return;
    }
  }

  private traced(records: ConsumerRecord<Key, Value>[], { context }: Cursor): Promise<unknown> {
    const { clientId, groupId } = this.parts.settings;
    return this.traces.tracePromise(async () => await this.job.handle(records, context), {
      clientId,
      groupId,
      records,
    });
  }
}
