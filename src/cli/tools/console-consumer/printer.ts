import { messageOf } from '../../../base/millrace-error';
import { nameOf } from '../../../client/partitions';
import type { Terminal } from '../../shell/terminal';
import type { Formatter, ShownRecord } from './default-formatter';

/** A pipe takes a write of this size whole or not at all, so it is known which records got out before it closed. */
const WHOLE_WRITE_BYTES = 4096;
const FAST_WRITE_BYTES = 256 * 1024;

interface PrinterOptions {
  readonly format: Formatter;
  readonly skipsFailures: boolean;
  /** Offsets are committed by `count`. */
  readonly isExact: boolean;
}

/** Writes records several at a time, and counts those that the system has taken. */
export class Printer {
  count = 0;
  private pieces: Buffer[] = [];
  private heldBytes = 0;
  private heldCount = 0;

  constructor(
    private readonly terminal: Terminal,
    private readonly options: PrinterOptions,
  ) {}

  /** It stops early at the signal, and throws at a record that can't be formatted. */
  async print(records: readonly ShownRecord[], signal: AbortSignal): Promise<void> {
    const writeBytes = this.options.isExact ? WHOLE_WRITE_BYTES : FAST_WRITE_BYTES;
    try {
      for (const record of records) {
        const pieces = this.piecesOf(record);
        const bytes = pieces.reduce((sum, piece) => sum + piece.length, 0);
        if (this.heldBytes + bytes > writeBytes) await this.write();
        if (signal.aborted) return;
        this.pieces.push(...pieces);
        this.heldBytes += bytes;
        this.heldCount++;
      }
    } finally {
      await this.write();
    }
  }

  private piecesOf(record: ShownRecord): Buffer[] {
    try {
      return this.options.format(record);
    } catch (cause) {
      const problem = `Can't format offset ${record.offset} of ${nameOf(record)}: ${messageOf(cause).replace(/\.$/, '')}.`;
      if (!this.options.skipsFailures) throw new Error(`${problem} --skip-message-on-error passes over it.`, { cause });
      this.terminal.warn(problem);
      return [];
    }
  }

  private async write(): Promise<void> {
    const { pieces, heldBytes, heldCount } = this;
    this.pieces = [];
    this.heldBytes = this.heldCount = 0;
    if (heldBytes === 0 || (await this.terminal.flushed(Buffer.concat(pieces, heldBytes)))) this.count += heldCount;
  }
}
