import type { Backoff } from '../../base/backoff';
import { messageOf } from '../../base/millrace-error';
import type { Timer } from '../../ports/clock';
import type { Host } from '../../ports/host';
import type { JwtKeys, JwtRules, JwtVerdict } from '../../ports/jwt';
import type { WebRequest } from '../../ports/web';

const MAX_KEY_SET_BYTES = 1024 * 1024;
/** Anyone can send a token with an unknown key, so that alone can't make us ask more often than this. */
const MIN_READ_INTERVAL_MS = 1000;

interface KeySource extends Pick<WebRequest, 'url' | 'timeoutMs' | 'tls'> {
  readonly refreshMs: number;
  readonly backoff: Backoff;
  /** Ends all reading for good. */
  readonly signal: AbortSignal;
}

/** An identity provider's keys. The last good set serves for as long as no other can be read. */
export class SigningKeys {
  private keys: JwtKeys | undefined;
  /** Of the last read. */
  private problem: string | undefined;
  private reading: Promise<void>;
  private upcoming: Promise<void> | undefined;
  private lastReadMs = -Infinity;
  private timer: Timer | undefined;

  constructor(
    private readonly source: KeySource,
    private readonly host: Pick<Host, 'clock' | 'jwt' | 'logger' | 'web'>,
  ) {
    source.signal.addEventListener('abort', () => this.timer?.cancel());
    this.reading = this.read();
  }

  /** Why the first read failed, if it did. */
  async firstProblem(): Promise<string | undefined> {
    await this.reading;
    return this.problem;
  }

  /** Undecided when the right key may be one that can't be read just now. */
  async verify(token: string, rules: () => JwtRules): Promise<JwtVerdict | { undecided: string }> {
    if (this.keys === undefined) await this.reading;
    const verdict = await this.keys?.verify(token, rules());
    if (verdict !== undefined && ('claims' in verdict || !verdict.mayBeNewKey)) return verdict;
    await this.readSoon();
    if (this.problem === undefined && this.keys !== undefined) return this.keys.verify(token, rules());
    return { undecided: `the signing keys can't be read: ${this.problem ?? ''}` };
  }

  /** Resolves after a read that began after this call. */
  private readSoon(): Promise<void> {
    const { clock } = this.host;
    return (this.upcoming ??= this.reading.then(async () => {
      const pauseMs = this.lastReadMs + MIN_READ_INTERVAL_MS - clock.monotonicMs();
      if (pauseMs > 0) await new Promise<void>((resolve) => clock.after(pauseMs, resolve));
      this.upcoming = undefined;
      await (this.reading = this.read());
    }));
  }

  private async read(): Promise<void> {
    const { clock, jwt, logger, web } = this.host;
    const { url, timeoutMs, tls, refreshMs, backoff, signal } = this.source;
    this.timer?.cancel();
    this.lastReadMs = clock.monotonicMs();
    try {
      const headers = { accept: 'application/json' };
      const { status, body } = await web.request({ url, headers, timeoutMs, tls, signal, maxBytes: MAX_KEY_SET_BYTES });
      if (status !== 200) throw new Error(`the endpoint answered with status ${status}`);
      this.keys = await jwt.readKeys(body).catch(() => Promise.reject(new Error('it is not a JSON Web Key Set')));
      if (this.problem !== undefined) logger.info('Read the OAuth signing keys again', { from: placeOf(url) });
      this.problem = undefined;
      backoff.reset();
    } catch (error) {
      const isNews = this.problem === undefined && !signal.aborted;
      this.problem = messageOf(error);
      if (isNews) logger.warn("Can't read the OAuth signing keys", { from: placeOf(url), cause: this.problem });
    }
    if (signal.aborted) return;
    this.timer = clock.after(this.problem === undefined ? refreshMs : backoff.nextMs(), () => void this.readSoon());
  }
}

/** Without the query, which can hold a key. */
function placeOf(url: string): string {
  return url.replace(/[?#].*/s, '');
}
