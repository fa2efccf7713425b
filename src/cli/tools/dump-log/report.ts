import { printable } from '../../../platform/logger';
import { jsonText, type JsonObject } from '../../internal-records/json-text';
import type { Terminal } from '../../shell/terminal';

const MAX_PROBLEMS_SHOWN = 100;
const WRITE_CHARACTERS = 64 * 1024;

/** All that is printed about one file. Lines are gathered, since a write for each would take most of the time. */
export class Report {
  readonly stopSignal: AbortSignal;
  problemCount = 0;
  private unwritten = '';
  private readonly isEscaped: boolean;

  constructor(
    private readonly terminal: Terminal,
    readonly path: string,
    readonly isJson: boolean,
  ) {
    this.stopSignal = terminal.stopSignal();
    this.isEscaped = terminal.streams.stdout.isTTY === true;
  }

  /** Then the caller awaits `flush`, so that a slow reader holds it back. */
  get isFull(): boolean {
    return this.unwritten.length >= WRITE_CHARACTERS;
  }

  /** A line of Kafka's that the JSON has no need of. */
  say(line: string): void {
    if (!this.isJson) this.unwritten += `${this.isEscaped ? printable(line) : line}\n`;
  }

  show<Item extends JsonObject>(type: string, item: Item, lineOf: (item: Item) => string): void {
    if (this.isJson) this.showJson(type, item);
    else this.say(lineOf(item));
  }

  showJson(type: string, item: JsonObject): void {
    if (this.isJson) this.unwritten += `${printable(jsonText({ type, file: this.path, ...item }))}\n`;
  }

  /** `position` is that of the first byte of the batch or the entry. */
  damage(position: number, problem: string): void {
    if (++this.problemCount <= MAX_PROBLEMS_SHOWN) this.fail(`at position ${position}, ${problem}.`);
  }

  fail(problem: string): void {
    this.write();
    this.terminal.fail(`${this.path}: ${problem}`);
  }

  warn(remark: string): void {
    this.write();
    this.terminal.warn(`${this.path}: ${remark}`);
  }

  /** Throws the signal's reason once the tool is stopped. */
  async flush(): Promise<void> {
    this.write();
    await this.terminal.flushed();
    this.stopSignal.throwIfAborted();
  }

  async finish(): Promise<void> {
    const unshown = this.problemCount - MAX_PROBLEMS_SHOWN;
    if (unshown > 0) this.fail(`${unshown} more problems are not shown.`);
    this.write();
    await this.terminal.flushed();
  }

  private write(): void {
    if (this.unwritten !== '') this.terminal.write(this.unwritten);
    this.unwritten = '';
  }
}
