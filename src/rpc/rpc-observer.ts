import type { Api, ResponseInputOf } from '../protocol/schema/api';

/** Hears of a server's traffic. It is on the path of every request. */
export interface RpcObserver {
  connectionOpened(listenerName: string): void;
  connectionClosed(listenerName: string): void;
  /** The response is undefined for a request that gets none, and holds only until this returns. */
  answered(apiKey: number, durationMs: number, requestBytes: number, response: ResponseInputOf<Api> | undefined): void;
}
