import type { Readable, Writable } from 'node:stream';
import { formatFields, printable } from '../../platform/logger';
import type { LogFields, Logger } from '../../ports/logger';

type Screen = Writable & { readonly isTTY?: boolean; readonly columns?: number };

/** What a command has of its process. Tests give it their own. */
export interface Streams {
  readonly stdin: Readable & { readonly isTTY?: boolean };
  readonly stdout: Screen;
  readonly stderr: Screen;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** From then on, Ctrl-C and SIGTERM call `stop` and don't end the process. */
  onInterrupt(stop: () => void): void;
}

/** The reader has gone, as `head` does. That is no failure. */
const CLOSED_BY_READER = ['EPIPE', 'ECONNRESET', 'ERR_STREAM_DESTROYED'];

/** After Ctrl-C, a reader that has stalled mustn't keep the command from committing and ending. */
const STALLED_OUTPUT_MS = 2000;

/** A client that lacks an ACL warns of its last commit, and then fails for the same cause. That is said once. */
const MISSING_ACL = /\w+_AUTHORIZATION_FAILED/;
const HELD_WARNING_MS = 2000;

/** A command's input, output and exit code. */
export class Terminal {
  exitCode = 0;
  /** Once true, what is written is dropped. */
  isOutputClosed = false;
  /** For a client. Its warnings go to stderr. */
  readonly logger: Logger;
  private readonly stopping = new AbortController();
  private heldWarning: { readonly text: string; readonly code: string; readonly timer: NodeJS.Timeout } | undefined;
  private hearsInterrupts = false;
  private openedStdout: Screen | undefined;
  private openedStderr: Screen | undefined;

  /** `args` start with the command's name. */
  constructor(
    readonly streams: Streams,
    readonly args: readonly string[],
  ) {
    const warn = (message: string, fields: LogFields = {}): void => this.warnForClient(message + formatFields(fields));
    // An error that a client logs is also thrown, and would be printed twice.
    this.logger = { debug: () => undefined, info: () => undefined, warn, error: () => undefined };
  }

  /** One line on stdout. Control characters other than tabs are escaped, since names come from users. */
  print(line = ''): void {
    this.write(`${printableLine(line)}\n`);
  }

  /** One line, for `--json`. */
  printJson(value: unknown): void {
    this.print(JSON.stringify(value));
  }

  /** Unescaped, for the contents of records. Whoever writes much also awaits `flushed`. */
  write(data: string | Uint8Array): void {
    if (!this.isOutputClosed) this.stdout.write(data, this.afterWrite);
  }

  /** Resolves once the system has all that was written so far and then `last`, or to false if it never will. */
  flushed(last: string | Uint8Array = ''): Promise<boolean> {
    if (this.isOutputClosed) return Promise.resolve(false);
    return new Promise((resolve) => {
      const { signal } = this.stopping;
      let timer: NodeJS.Timeout | undefined;
      const settle = (error: Error | null | undefined): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', limitWait);
        this.afterWrite(error);
        resolve(!this.isOutputClosed);
      };
      const limitWait = (): void => {
        const problem = `its reader was still stalled ${STALLED_OUTPUT_MS} ms after the signal to stop`;
        timer = setTimeout(() => settle(new Error(problem)), STALLED_OUTPUT_MS);
      };
      if (signal.aborted) limitWait();
      else signal.addEventListener('abort', limitWait);
      this.stdout.write(last, settle);
    });
  }

  /** One line on stderr. */
  note(line: string): void {
    this.stderr.write(`${printableLine(line)}\n`);
  }

  warn(problem: string): void {
    this.note(`millrace: warning: ${problem}`);
  }

  /** For a failure after which the command goes on. To stop, throw. */
  fail(problem: string): void {
    this.releaseWarning(problem);
    this.exitCode = 1;
    this.note(`millrace: ${problem}`);
  }

  /** For a command that runs until stopped. It aborts at Ctrl-C, SIGTERM or a closed stdout, and the command then ends itself. */
  stopSignal(): AbortSignal {
    if (!this.hearsInterrupts) this.streams.onInterrupt(() => this.stopping.abort());
    this.hearsInterrupts = true;
    return this.stopping.signal;
  }

  /** So that a failure of the last write shows in the exit code. */
  async finish(): Promise<void> {
    this.releaseWarning();
    if (this.openedStdout !== undefined) await this.flushed();
  }

  private warnForClient(text: string): void {
    this.releaseWarning();
    const [code] = MISSING_ACL.exec(text) ?? [];
    if (code === undefined) this.warn(text);
    else this.heldWarning = { text, code, timer: setTimeout(() => this.releaseWarning(), HELD_WARNING_MS) };
  }

  private releaseWarning(failure = ''): void {
    const held = this.heldWarning;
    if (held === undefined) return;
    this.heldWarning = undefined;
    clearTimeout(held.timer);
    if (!failure.includes(held.code)) this.warn(held.text);
  }

  private get stdout(): Screen {
    return (this.openedStdout ??= this.streams.stdout.on('error', this.afterWrite));
  }

  private get stderr(): Screen {
    return (this.openedStderr ??= this.streams.stderr.on('error', () => undefined));
  }

  private readonly afterWrite = (error: NodeJS.ErrnoException | null | undefined): void => {
    if (!error || this.isOutputClosed) return;
    this.isOutputClosed = true;
    if (!CLOSED_BY_READER.includes(error.code ?? '')) this.fail(`Can't write the output: ${error.message}.`);
    this.stopping.abort();
  };
}

function printableLine(line: string): string {
  return line.split('\t').map(printable).join('\t');
}
