import { createHash } from 'node:crypto';
import { crc32c } from '../../../src/platform/checksum';
import type { Logger, LogFields } from '../../../src/ports/logger';
import type { Timeline } from './timeline';

const CLIENT_LINE = /^ *[\d.]+ client /;

/** What happened in one simulation, in order. */
export class Trace {
  readonly lines: string[] = [];
  /** How often each kind of fault and work occurred. */
  readonly tally: Record<string, number> = {};
  private wireDigest = 0;

  constructor(private readonly timeline: Timeline) {}

  note(who: string, what: string) {
    this.lines.push(`${this.timeline.nowMs.toFixed(1).padStart(8)} ${who.padEnd(11)} ${what}`);
  }

  count(kind: string) {
    this.tally[kind] = (this.tally[kind] ?? 0) + 1;
  }

  /** Too many to list, but they count towards the digest. */
  noteSent(bytes: Buffer) {
    this.wireDigest = (Math.imul(this.wireDigest, 31) + crc32c(bytes) + Math.floor(this.timeline.nowMs)) | 0;
  }

  loggerFor(who: string, isHeard: () => boolean): Logger {
    const at = (level: string) => (message: string, fields?: LogFields) => {
      if (isHeard()) this.note(who, `${level}: ${message}${fields ? ` ${JSON.stringify(fields)}` : ''}`);
    };
    return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
  }

  /** The last lines, and before them as many again of all but the clients', which would drown the faults. */
  tail(lineCount: number) {
    const cut = Math.max(0, this.lines.length - lineCount);
    const earlier = this.lines.slice(0, cut).filter((line) => !CLIENT_LINE.test(line));
    return [...earlier.slice(-lineCount), ...this.lines.slice(cut)];
  }

  /** Covers every line, and every byte that went over the network. */
  digest() {
    return createHash('sha1')
      .update(`${this.wireDigest}\n${this.lines.join('\n')}`)
      .digest('hex')
      .slice(0, 16);
  }
}
