import type { Socket as Stream } from 'node:net';
import type { TLSSocket } from 'node:tls';

/** What either end's handshake needs of the socket that it secures. */
export interface Securing {
  /** The stream takes the place of the one that it wraps. */
  adopt(stream: TLSSocket): void;
  succeed(principal?: string): void;
  /** Closes the socket. The first cause counts. */
  fail(cause: string, isRefusal?: boolean): void;
}

/** Returns what ends the wait early. */
export function startDeadline(stream: Stream, timeoutMs: number, fail: (cause: string) => void): () => void {
  const timer = setTimeout(() => fail(`the TLS handshake did not finish within ${timeoutMs} ms`), timeoutMs).unref();
  const cancel = (): void => clearTimeout(timer);
  stream.once('close', cancel);
  return cancel;
}
