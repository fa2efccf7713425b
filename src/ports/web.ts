import type { TlsContext } from './tls';

export interface WebRequest {
  /** `http:`, `https:` or `file:`. */
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** Makes it a POST. */
  readonly body?: string;
  /** For the whole exchange. */
  readonly timeoutMs: number;
  readonly maxBytes: number;
  /** Without it, `https:` trusts the public authorities. */
  readonly tls?: TlsContext | undefined;
  readonly signal?: AbortSignal | undefined;
}

export interface WebReply {
  /** 200 for a file. */
  readonly status: number;
  readonly body: string;
}

export interface Web {
  /** Follows no redirect. Rejects if no whole reply comes, with a message that repeats nothing that was sent. */
  request(request: WebRequest): Promise<WebReply>;
}
