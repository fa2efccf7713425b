import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '../../../../src/client/api/client';
import type { ProducerRecord } from '../../../../src/client/api/producer';

const TICK_MS = 20;
const MAX_RECORDS_PER_SEND = 10_000;

/**
 * Sends at a rate that may change with the seconds since the start, and catches up after a delay. The function that it
 * gives stops it, and rejects if a send has failed.
 */
export function keepSending(
  client: Client,
  recordAt: (index: number) => ProducerRecord,
  perSecondAt: (seconds: number) => number,
): () => Promise<void> {
  const producer = client.producer({ compressionType: 'lz4' });
  let isStopped = false;
  async function send(): Promise<void> {
    const startMs = performance.now();
    for (let sent = 0, due = 0, lastSeconds = 0; !isStopped;) {
      if (due - sent < MAX_RECORDS_PER_SEND) await delay(TICK_MS);
      const seconds = (performance.now() - startMs) / 1000;
      due += perSecondAt(seconds) * (seconds - lastSeconds);
      lastSeconds = seconds;
      const length = Math.min(Math.floor(due - sent), MAX_RECORDS_PER_SEND);
      await producer.sendBatch(Array.from({ length }, () => recordAt(sent++)));
    }
  }
  const sending = send().finally(() => producer.close());
  sending.catch(() => undefined);
  return () => {
    isStopped = true;
    return sending;
  };
}
