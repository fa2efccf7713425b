import type { Producer } from '../../client/api/producer';
import { hasCode } from '../../client/client-error';
import type { Connection } from '../connection/connect';
import { MAX_INT32 } from '../shell/options';
import type { Terminal } from '../shell/terminal';

const CHECK_INTERVAL_MS = 5000;

export interface SendCounts {
  readonly begun: number;
  readonly settled: number;
}

/** The producer retries in silence for minutes, which looks like a hang. This warns once of each stall. */
export async function warningOfStalls<Result>(
  sending: Promise<Result>,
  counts: () => SendCounts,
  { setting }: Pick<Connection, 'setting'>,
  terminal: Pick<Terminal, 'warn'>,
): Promise<Result> {
  const intervalMs = Math.min(CHECK_INTERVAL_MS + Number(setting('linger.ms') ?? 0), MAX_INT32);
  let before: SendCounts = { begun: 0, settled: 0 };
  let warnedAtCount: number | undefined;
  const timer = setInterval(() => {
    const now = counts();
    const isStalled = before.begun > now.settled && before.settled === now.settled;
    before = now;
    if (!isStalled || warnedAtCount === now.settled) return;
    warnedAtCount = now.settled;
    terminal.warn(
      `No record has been acknowledged for ${intervalMs} ms. Check the brokers. ` +
        'The sends are tried until delivery.timeout.ms has passed, or Ctrl-C is pressed twice.',
    );
  }, intervalMs);
  return sending.finally(() => clearInterval(timer));
}

/** Once a send has timed out, waiting for the later ones would take as long again. They fail with `CLOSED`. */
export function giveUpIfTimedOut(producer: Producer, outcome: unknown): void {
  if (hasCode(outcome, 'TIMED_OUT')) void producer.close({ timeoutMs: 0 });
}

/** Resolves when every send has settled, or has been given up. */
export async function settled(producer: Producer): Promise<void> {
  await producer.flush().catch((error: unknown) => {
    if (!hasCode(error, 'CLOSED')) throw error;
  });
}
