import type { Incoming, Session, TransactionalClient } from '../commands';
import { type Attempt, ENTRIES, entriesOf, RECEIPTS, receiptsOf, TELLERS, transferIn, TRANSFERS } from './books';

const SOURCE = { group: TELLERS, topic: TRANSFERS, maxRecords: 20, protocol: 'classic' } as const;
const TRANSACTION_TIMEOUT_MS = 10_000;

/**
 * After a `crash` the same transactional id starts again, and fences the open transaction. A teller that is to `vanish`
 * goes on under another id, and leaves the transaction to time out.
 */
type Fate = 'commit' | 'abort' | 'crash' | 'vanish';

function fateOf(attemptNumber: number): Fate {
  if (attemptNumber % 200 === 3) return 'vanish';
  if (attemptNumber % 200 === 8) return 'crash';
  return attemptNumber % 5 === 1 ? 'abort' : 'commit';
}

/** Turns transfers into entries, exactly once, with one client library. After any error it starts a new session. */
export class Teller {
  readonly attempts: Attempt[] = [];
  /** Each with its time. */
  readonly errors: string[] = [];
  #vanishedCount = 0;
  #isStopped = false;
  readonly #working: Promise<void>;

  constructor(
    readonly name: string,
    private readonly client: TransactionalClient,
  ) {
    // Only the end of the client's program gets this far.
    this.#working = this.#work().catch((error: unknown) => this.#note(error));
  }

  get commitCount(): number {
    return this.attempts.filter(({ outcome }) => outcome === 'committed').length;
  }

  /** Resolves once its last transaction has ended, or has been left. */
  stop(): Promise<void> {
    this.#isStopped = true;
    return this.#working;
  }

  async #work(): Promise<void> {
    while (!this.#isStopped) {
      const transactionalId = `${this.name}-${this.#vanishedCount}`;
      const plan = { transactionalId, timeoutMs: TRANSACTION_TIMEOUT_MS, source: SOURCE, isImpatient: true } as const;
      const session = await this.client.open(plan);
      await this.#serve(session).catch((error: unknown) => this.#note(error));
      await session.call('close').catch((error: unknown) => this.#note(error));
    }
  }

  async #serve(session: Session): Promise<void> {
    await session.call('init');
    while (!this.#isStopped) {
      const taken = await session.call('take');
      if (taken.length === 0) continue;
      const fate = fateOf(this.attempts.length);
      await this.#attempt(session, taken, fate);
      if (fate === 'vanish') this.#vanishedCount++;
      if (fate === 'vanish' || fate === 'crash') return;
    }
  }

  async #attempt(session: Session, taken: readonly Incoming[], fate: Fate): Promise<void> {
    const id = `${this.name}/${this.attempts.length}`;
    const attempt: Attempt = { id, teller: this.name, transfers: taken.map(transferIn), outcome: 'unended' };
    this.attempts.push(attempt);
    await session.call('begin');
    await session.call('send', { topic: ENTRIES, records: entriesOf(attempt) });
    await session.call('send', { topic: RECEIPTS, records: receiptsOf(attempt) });
    // With offsets pending, the whole group would wait for the timeout.
    if (fate === 'vanish') return;
    await session.call('sendOffsets');
    if (fate === 'abort') {
      attempt.outcome = 'aborted';
      await session.call('abort');
    } else if (fate === 'commit') {
      attempt.outcome = 'unknown';
      attempt.outcome = (await session.call('commit')) ? 'committed' : 'aborted';
    }
  }

  #note(error: unknown): void {
    this.errors.push(`${new Date().toISOString()} ${this.attempts.at(-1)?.id}: ${String(error)}`);
  }
}
