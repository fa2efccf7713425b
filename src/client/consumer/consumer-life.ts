import { messageOf } from '../../base/millrace-error';
import type { Timer } from '../../ports/clock';
import type { ConsumerRecord, WaitOptions } from '../api/common';
import { ClientError, closedError } from '../client-error';
import { Closing } from '../closing';
import { nameOf } from '../partitions';
import { ignore } from '../thenable';
import type { ConsumerCore } from './consumer-core';
import { Puller, type Pull } from './handing/puller';
import { Runner, type HandingParts, type Job } from './handing/runner';

/** Of a close's time, this much is kept for the last commit and for leaving. It is also all that they get. */
const LAST_STEPS = { share: 0.3, longestMs: 8000 };
/** The code that has records in hand may be the very code that awaits the close, and we can't tell. */
const LOOP_GRACE_MS = 1000;

/** How a consumer is being read, and how that ends: by a close, an error, or the processing deadline. */
export class ConsumerLife<Key, Value> {
  readonly closing: Closing;
  failure: Error | undefined;
  private runner: Runner<Key, Value> | undefined;
  private puller: Puller<Key, Value> | undefined;
  private deadlineTimer: Timer | undefined;
  private startedAtMs = 0;
  /** Joins again, after it has left because nobody was reading. */
  private comeBack: (() => void) | undefined;

  constructor(
    private readonly core: ConsumerCore,
    private readonly parts: HandingParts<Key, Value>,
    private readonly closeOthers: (wait: WaitOptions) => Promise<void>,
  ) {
    this.closing = new Closing(parts.userCalls, (wait) => this.shutDown(wait));
  }

  get isPulled(): boolean {
    return this.puller !== undefined;
  }

  /** Throws what ended the consumer, if anything has. */
  checkAlive(): void {
    if (this.closing.hasBegun) throw this.failure ?? closedError('consumer');
  }

  start(): void {
    this.checkAlive();
    if (this.core.isStarted) return;
    this.core.start();
    this.startedAtMs = this.parts.host.clock.monotonicMs();
    if (this.core.joinsGroup) this.watchDeadline();
  }

  /** Resolves when the consumer has closed. */
  async run(job: Job<Key, Value>): Promise<void> {
    this.checkAlive();
    if (this.runner !== undefined || this.isPulled) throw beingRead();
    this.runner = new Runner(job, this.parts);
    this.start();
    this.comeBack?.();
    await this.ended();
  }

  pulling(): Puller<Key, Value> {
    if (this.runner !== undefined) throw beingRead();
    if (this.puller === undefined) {
      this.start();
      this.puller = new Puller(this.parts);
      this.puller.onReturn = () => this.comeBack?.();
    }
    return this.puller;
  }

  loop<Item>(wanted: Pull, itemOf: (records: ConsumerRecord<Key, Value>[]) => Item): AsyncIterableIterator<Item> {
    this.checkAlive();
    const puller = this.pulling();
    let isOver = false;
    const iterator: AsyncIterableIterator<Item> = {
      [Symbol.asyncIterator]: () => iterator,
      next: async () => {
        const records = isOver ? [] : await puller.pull(wanted);
        if (records.length > 0) return { done: false, value: itemOf(records) };
        isOver = true;
        if (this.closing.hasBegun) await this.ended();
        return { done: true, value: undefined };
      },
      // A loop that breaks looks the same as one that throws, so its last item can't count as finished.
      return: () => {
        if (!isOver) puller.letGo();
        isOver = true;
        return Promise.resolve({ done: true, value: undefined });
      },
    };
    return iterator;
  }

  letGo(): void {
    this.puller?.letGo();
  }

  async ended(): Promise<void> {
    await this.closing.done;
    if (this.failure !== undefined) throw this.failure;
  }

  fail(error: unknown): void {
    if (this.failure !== undefined || this.core.cluster.waits.isClosed) return;
    const { settings, host } = this.parts;
    this.failure = error as Error;
    host.logger.error('The consumer stops', {
      clientId: settings.clientId,
      groupId: settings.groupId,
      cause: messageOf(error),
    });
    this.core.ownership.freeze();
    void this.closing.close();
  }

  private watchDeadline(): void {
    const { settings, host } = this.parts;
    const nowMs = host.clock.monotonicMs();
    const slowest = this.runner?.slowest;
    const awaySinceMs = this.puller === undefined ? this.startedAtMs : this.puller.awaySinceMs;
    const sinceMs = (this.runner === undefined ? awaySinceMs : slowest?.claimedAtMs) ?? nowMs;
    const leftMs = sinceMs + settings.maxPollIntervalMs - nowMs;
    if (leftMs > 0) {
      this.deadlineTimer = host.clock.after(leftMs, () => this.watchDeadline());
    } else if (slowest === undefined) {
      this.stepOut();
    } else {
      const { topic, partition, held } = slowest;
      const message = `The handler of ${nameOf(slowest)} has run for over maxPollIntervalMs, ${settings.maxPollIntervalMs} ms.`;
      const error = new ClientError('PROCESSING_TIMED_OUT', message, { topic, partition, offset: held[0]?.offset });
      // What it finished before is still committed, but nobody waits for it.
      slowest.interrupt(error);
      this.fail(error);
    }
  }

  /** As Kafka's consumer does when it isn't polled: the group goes on without it, until it is read again. */
  private stepOut(): void {
    const { core } = this;
    const gone = Promise.all([core.ownership.loseAll("it wasn't read within maxPollIntervalMs"), core.leave()]);
    this.comeBack = () => {
      this.comeBack = undefined;
      void gone.then(() => {
        if (this.closing.hasBegun) return;
        core.join();
        this.watchDeadline();
      });
    };
  }

  private async shutDown({ timeoutMs, signal }: WaitOptions & { timeoutMs: number }): Promise<void> {
    const { core, puller } = this;
    const { clock } = this.parts.host;
    const { ownership, cursors, cluster } = core;
    const lastStepsMs = Math.min(timeoutMs * LAST_STEPS.share, LAST_STEPS.longestMs);
    this.deadlineTimer?.cancel();
    ownership.freeze();
    core.conditions.check();
    puller?.stop();
    const grace = clock.after(puller?.holdsRecords ? Math.min(LOOP_GRACE_MS, timeoutMs / 2) : 0, () => puller?.letGo());
    const drain = (): Promise<void> => ownership.drain(core.isStarted);
    await cluster.waits.within('close', { timeoutMs: timeoutMs - lastStepsMs, signal }, drain).catch(ignore);
    grace.cancel();

    const endMs = clock.monotonicMs() + lastStepsMs;
    const rest = (): WaitOptions => ({ timeoutMs: Math.max(0, endMs - clock.monotonicMs()), signal });
    await core.shutDown({ timeoutMs: 0.7 * lastStepsMs, signal }, rest);
    for (const cursor of cursors.owned()) {
      cursor.abandon(closedError('consumer'));
      cursors.remove(cursor);
    }
    await this.closeOthers(rest());
  }
}

function beingRead(): ClientError {
  return new ClientError(
    'INVALID_STATE',
    'The consumer is being read already. Use either one run, or loops and polls.',
  );
}
