import type { ConsumerRecord } from '../../../client/api/common';
import type { Consumer } from '../../../client/api/consumer';
import { nameOf } from '../../../client/partitions';
import type { Terminal } from '../../shell/terminal';
import type { ShownRecord } from './default-formatter';
import type { Printer } from './printer';

const HEALTH_CHECK_MS = 2000;

export interface Job {
  readonly maxCount: number;
  /** The longest wait for a record. */
  readonly idleMs: number;
  readonly printer: Printer;
  readonly onPrinted: (records: readonly ConsumerRecord[]) => void;
  /** Awaited when `idleMs` ends the reading. */
  readonly onIdle: () => Promise<unknown>;
}

/** Prints until a limit or the stop signal. Only what was printed is finished, and so only that is committed. */
export async function consume(consumer: Consumer, job: Job, terminal: Terminal): Promise<void> {
  const { printer, maxCount, idleMs } = job;
  const signal = terminal.stopSignal();
  while (printer.count < maxCount && !signal.aborted) {
    const records = await nextRecords(consumer, idleMs, terminal);
    if (records.length === 0) {
      if (!terminal.stopSignal().aborted) await job.onIdle();
      return;
    }
    const countBefore = printer.count;
    try {
      await printer.print(records.slice(0, maxCount - countBefore) as ShownRecord[], signal);
    } finally {
      job.onPrinted(records.slice(0, printer.count - countBefore));
      giveBack(consumer, records.slice(printer.count - countBefore));
      // Asking for more finishes the rest, and this asks for none.
      await consumer.poll({ signal: AbortSignal.abort() });
    }
  }
}

/** None after `idleMs` or the stop signal. The consumer retries for good, so this says what it is up against. */
async function nextRecords(consumer: Consumer, idleMs: number, terminal: Terminal): Promise<ConsumerRecord[]> {
  const signal = terminal.stopSignal();
  const endMs = performance.now() + idleMs;
  let reportedCode: unknown;
  for (let leftMs = idleMs; ;) {
    const records = await consumer.poll({ timeoutMs: Math.min(leftMs, HEALTH_CHECK_MS), signal });
    if (records.length > 0 || signal.aborted) return records;
    const trouble: (Error & { code?: string }) | null = consumer.health().error;
    if (trouble && trouble.code !== reportedCode) terminal.warn(trouble.message);
    reportedCode = trouble?.code;
    leftMs = Math.ceil(endMs - performance.now());
    if (leftMs <= 0) return [];
  }
}

function giveBack(consumer: Consumer, unprinted: readonly ConsumerRecord[]): void {
  if (unprinted.length === 0) return;
  const owned = new Set(consumer.assignment().map(nameOf));
  for (const record of unprinted) {
    const { topic, partition, offset } = record;
    if (owned.delete(nameOf(record))) consumer.seek({ topic, partition }, offset);
  }
}
