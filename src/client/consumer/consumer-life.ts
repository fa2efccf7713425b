import { messageOf } from '../../base/millrace-error';
import type { Timer } from '../../ports/clock';
import type { ConsumerRecord, WaitOptions } from '../api/common';
import { ClientError, closedError } from '../client-error';
import { Closing } from '../closing';
import { nameOf } from '../partitions';
import { ignore } from '../thenable';
import { CloseDeadlines, lastStepsMsOf } from './close-deadlines';
import type { ConsumerCore } from './consumer-core';
import type { Cursor } from './cursor';
import { beingRead, Puller, type Pull } from './handing/puller';
import { Runner, type HandingParts, type Job } from './handing/runner';

/** The code that has records in hand may be the very code that awaits the close, and we can't tell. */
const LOOP_GRACE_MS = 1000;

/** How a consumer is being read, and how that ends: by a close, an error, or the processing deadline. */
export class ConsumerLife<Key, Value> {
  readonly closing: Closing;
  failure: Error | undefined;
  private runner: Runner<Key, Value> | undefined;
  private puller: Puller<Key, Value> | undefined;
  private deadlineTimer: Timer | undefined;
  private readonly closeDeadlines: CloseDeadlines;
  private startedAtMs = 0;
  /** Joins again, after it has left because nobody was reading. */
  private comeBack: (() => void) | undefined;

  constructor(
    private readonly core: ConsumerCore,
    private readonly parts: HandingParts<Key, Value>,
    private readonly closeOthers: (wait: WaitOptions) => Promise<void>,
  ) {
    this.closeDeadlines = new CloseDeadlines(parts.host.clock);
    const hurry = (wait: WaitOptions): void => this.closeDeadlines.add(wait);
    this.closing = new Closing(parts.userCalls, (wait) => this.shutDown(wait), hurry);
  }

  /** It hasn't started, or has left its group because nobody was reading. */
  get isIdle(): boolean {
    return !this.core.isStarted || this.comeBack !== undefined;
  }

  get isPulled(): boolean {
    return this.puller !== undefined;
  }

  get inHand(): readonly Cursor[] {
    return this.puller?.inHand ?? [];
  }

  /** Throws what ended the consumer, if anything has. */
  checkAlive(): void {
    if (this.closing.hasBegun) throw this.failure ?? closedError('consumer');
  }

  start(): void {
    this.checkAlive();
    this.comeBack?.();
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
    await this.ended();
  }

  pulling(): Puller<Key, Value> {
    if (this.puller === undefined) {
      this.checkAlive();
      if (this.runner !== undefined) throw beingRead();
      this.start();
      this.puller = new Puller(this.parts, () => this.comeBack?.());
    }
    return this.puller;
  }

  loop<Item>(wanted: Pull, itemOf: (records: ConsumerRecord<Key, Value>[]) => Item): AsyncIterableIterator<Item> {
    this.checkAlive();
    const puller = this.pulling();
    wanted.loop = 'open';
    const iterator: AsyncIterableIterator<Item> = {
      [Symbol.asyncIterator]: () => iterator,
      next: async () => {
        const records = wanted.loop === 'over' ? [] : await puller.pull(wanted);
        if (records.length > 0) return { done: false, value: itemOf(records) };
        puller.endLoop(wanted);
        if (this.closing.hasBegun) await this.ended();
        return { done: true, value: undefined };
      },
      return: () => {
        puller.endLoop(wanted);
        return Promise.resolve({ done: true, value: undefined });
      },
    };
    return iterator;
  }

  letGoOf(cursors: readonly Cursor[]): void {
    this.puller?.letGoOf(cursors);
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

  /** Undefined while the user waits for us. */
  private get awaySinceMs(): number | undefined {
    const sinceMs = this.puller === undefined ? 0 : this.puller.awaySinceMs;
    return sinceMs === undefined || this.core.conditions.isAwaited ? undefined : Math.max(this.startedAtMs, sinceMs);
  }

  private watchDeadline(): void {
    const { settings, host } = this.parts;
    const nowMs = host.clock.monotonicMs();
    const slowest = (this.runner ?? this.puller)?.slowest;
    const sinceMs = slowest?.calledAtMs ?? (this.runner === undefined ? this.awaySinceMs : undefined) ?? nowMs;
    const leftMs = sinceMs + settings.maxPollIntervalMs - nowMs;
    if (leftMs > 0) {
      this.deadlineTimer = host.clock.after(leftMs, () => this.watchDeadline());
    } else if (slowest === undefined) {
      this.stepOut();
    } else {
      const { topic, partition, held } = slowest;
      const message = `The handler or deserializer of ${nameOf(slowest)} has run for over maxPollIntervalMs, ${settings.maxPollIntervalMs} ms.`;
      const error = new ClientError('PROCESSING_TIMED_OUT', message, { topic, partition, offset: held[0]?.offset });
      // What it finished before is still committed, but nobody waits for it.
      slowest.interrupt(error);
      this.fail(error);
      this.puller?.interrupt();
    }
  }

  /** As Kafka's consumer does when it isn't polled: the group goes on without it, until it is read again. */
  private stepOut(): void {
    const { core } = this;
    const gone = Promise.all([core.ownership.loseAll("it wasn't read within maxPollIntervalMs"), core.leave()]);
    this.comeBack = () => {
      this.comeBack = undefined;
      this.puller?.letGo();
      void gone.then(() => {
        if (this.closing.hasBegun) return;
        core.join();
        this.startedAtMs = this.parts.host.clock.monotonicMs();
        this.watchDeadline();
      });
    };
  }

  private async shutDown(wait: WaitOptions & { timeoutMs: number }): Promise<void> {
    const { core, puller, closeDeadlines } = this;
    const { clock } = this.parts.host;
    const { ownership, cursors, cluster } = core;
    closeDeadlines.add(wait);
    this.deadlineTimer?.cancel();
    ownership.freeze();
    core.conditions.check();
    puller?.stop();
    const graceMs = puller?.holdsRecords ? Math.min(LOOP_GRACE_MS, wait.timeoutMs / 2) : 0;
    const grace = clock.after(graceMs, () => puller?.letGo());
    const drain = (): Promise<void> => ownership.drain(core.isStarted);
    await cluster.waits
      .within('close', { timeoutMs: Infinity, signal: closeDeadlines.forHandlers }, drain)
      .catch(ignore);
    grace.cancel();
    puller?.interrupt();

    const lastStepsMs = lastStepsMsOf(wait.timeoutMs);
    closeDeadlines.add({ timeoutMs: lastStepsMs });
    const rest = { timeoutMs: Infinity, signal: closeDeadlines.forAll };
    const lastSteps = core.shutDown({ ...rest, timeoutMs: 0.7 * lastStepsMs }, () => rest);
    await cluster.waits.within('close', rest, () => lastSteps).catch(ignore);
    cluster.close();
    for (const cursor of cursors.owned()) {
      cursor.abandon(closedError('consumer'));
      cursors.remove(cursor);
    }
    await this.closeOthers(rest);
    closeDeadlines.release();
  }
}
