import { messageOf } from '../../base/millrace-error';
import { Queue } from '../../base/queue';
import type { Producer, ProducerRecord, RecordMetadata } from '../../client/api/producer';
import { RECORD_OVERHEAD_BYTES } from '../../client/settings/producer-settings';
import type { Connection } from '../connection/connect';
import type { Terminal } from '../shell/terminal';
import { LineSplitter } from './lines';
import { giveUpIfTimedOut, settled, warningOfStalls } from './stalls';

const WINDOW_BYTES = 8 * 1024 * 1024;

/** A missing topic would otherwise take a minute to report. */
export const SENDING_DEFAULTS = { 'max.block.ms': '15000' };

export interface LineJob {
  /** They end soon after the signal. */
  readonly chunks: (signal: AbortSignal) => AsyncIterable<Buffer>;
  readonly signal: AbortSignal;
  /** How much may be unacknowledged before the reading waits. */
  readonly windowBytes: number;
  /** Undefined passes over the line. If it throws, the reading stops there. */
  readonly recordOf: (line: Buffer) => ProducerRecord | undefined;
  /** These two are called in the order of the lines. */
  readonly onSent?: (lineNumber: number, place: RecordMetadata) => void;
  /** True if it has reported the failure, and the reading goes on. */
  readonly excuses?: (lineNumber: number, error: Error) => boolean;
  /** Awaited after each chunk. */
  readonly pace?: () => Promise<unknown>;
}

interface SendReport {
  readonly sentCount: number;
  /** The last line that was read. */
  readonly lineCount: number;
  readonly isInputOver: boolean;
  /** The first that stopped the reading. Later lines may have been under way. */
  readonly failure: { readonly lineNumber: number; readonly cause: string; readonly sentBefore: number } | undefined;
}

interface Send {
  readonly lineNumber: number;
  outcome?: RecordMetadata | Error;
}

/** Within the producer's buffer, since a send that waits for room there may time out. */
export function windowOf({ setting }: Connection): number {
  return Math.min(WINDOW_BYTES, Number(setting('buffer.memory') ?? Infinity) / 2);
}

/** The producer would refuse each record, in the terms of its API. */
export function refuseTransactions({ setting }: Connection): void {
  if (setting('transactional.id') === undefined) return;
  throw new Error("This tool doesn't send in transactions. Leave transactional.id out of its settings.");
}

/** Sends a record for each line, and resolves when every send has settled. */
export function sendLines(
  producer: Producer,
  job: LineJob,
  connection: Pick<Connection, 'setting'>,
  terminal: Pick<Terminal, 'warn'>,
): Promise<SendReport> {
  const sender = new LineSender(producer, job);
  return warningOfStalls(sender.run(), () => ({ ...sender.counts }), connection, terminal);
}

class LineSender {
  readonly counts = { begun: 0, settled: 0 };
  private sentCount = 0;
  private lineCount = 0;
  private failure: SendReport['failure'];
  private readonly sends = new Queue<Send>();
  private unflushedBytes = 0;
  private readonly failing = new AbortController();

  constructor(
    private readonly producer: Producer,
    private readonly job: LineJob,
  ) {}

  async run(): Promise<SendReport> {
    let isInputOver = false;
    try {
      isInputOver = await this.readAll();
    } catch (error) {
      await this.flush();
      this.stopAt(this.lineCount + 1, error);
    }
    await this.flush();
    const { sentCount, lineCount, failure } = this;
    return { sentCount, lineCount, isInputOver, failure };
  }

  private async readAll(): Promise<boolean> {
    const signal = AbortSignal.any([this.job.signal, this.failing.signal]);
    const splitter = new LineSplitter();
    for await (const chunk of this.job.chunks(signal)) {
      await this.sendEach(splitter.linesOf(chunk));
      await this.job.pace?.();
    }
    // What is left may be only the start of a line.
    if (signal.aborted) return false;
    await this.sendEach(splitter.rest());
    return true;
  }

  private async sendEach(lines: Iterable<Buffer>): Promise<void> {
    for (const line of lines) {
      if (this.failure !== undefined) return;
      const record = this.job.recordOf(line);
      this.lineCount++;
      if (record !== undefined) this.send(record);
      this.unflushedBytes += line.length + RECORD_OVERHEAD_BYTES;
      if (this.unflushedBytes >= this.job.windowBytes) await this.flush();
    }
  }

  private send(record: ProducerRecord): void {
    const send: Send = { lineNumber: this.lineCount };
    const settle = (outcome: RecordMetadata | Error): void => {
      send.outcome = outcome;
      this.counts.settled++;
      this.reportSettled();
    };
    this.sends.push(send);
    this.counts.begun++;
    this.producer.send(record).then(settle, settle);
  }

  private reportSettled(): void {
    for (let send = this.sends.first(); send?.outcome !== undefined; send = this.sends.first()) {
      const { lineNumber, outcome } = send;
      this.sends.shift();
      if (outcome instanceof Error) {
        if (!this.job.excuses?.(lineNumber, outcome)) this.stopAt(lineNumber, outcome);
        giveUpIfTimedOut(this.producer, outcome);
      } else {
        this.sentCount++;
        this.job.onSent?.(lineNumber, outcome);
      }
    }
  }

  private stopAt(lineNumber: number, error: unknown): void {
    this.failure ??= { lineNumber, cause: messageOf(error).replace(/\.?$/, '.'), sentBefore: this.sentCount };
    this.failing.abort();
  }

  private async flush(): Promise<void> {
    this.unflushedBytes = 0;
    await settled(this.producer);
  }
}

/** One line, like `stdin:3: the cause. 2 records were sent before it.` */
export function failureOf(report: SendReport, source: string, done: 'sent' | 'imported'): Error | undefined {
  if (report.failure === undefined) return undefined;
  const { lineNumber, cause, sentBefore } = report.failure;
  const sentAfter = report.sentCount - sentBefore;
  const after = report.lineCount > lineNumber ? `, and ${sentAfter} after it, up to line ${report.lineCount}` : '';
  const before = sentBefore === 1 ? '1 record was' : `${sentBefore} records were`;
  return new Error(`${source}:${lineNumber}: ${cause} ${before} ${done} before it${after}.`);
}
