import type { Api, RequestOf, ResponseInputOf } from '../protocol/schema/api';
import type { Authentication } from './authentication';
import type { RequestContext } from './request-context';

/** One request on one connection. Its handler calls exactly one of `reply`, `skipReply` and `hangUp`, now or later. */
export interface Exchange<A extends Api = Api> extends RequestContext {
  readonly authentication: Authentication;
  /** Unless the route overlaps, the response is encoded, and its file regions retained, before this returns. */
  reply(response: ResponseInputOf<A>): void;
  skipReply(): void;
  hangUp(reason: string): void;
  /** No later request of its route can overtake its effects, so the next one may start. For routes that overlap. */
  overlap(): void;
  /** Set by a handler that waits and has no effects: called if the connection closes, to make it finish early. */
  onAbandoned: (() => void) | undefined;
}

export interface Route<A extends Api = Api> {
  readonly api: A;
  /** Its requests may start while earlier replies still wait. Those of other routes start after them. */
  readonly overlaps?: boolean;
  /** Sent in the layout of version 0. Without it, a version that we don't serve closes the connection. */
  unsupportedVersionResponse?(): ResponseInputOf<A>;
  /** The request's `records` are views of a buffer that is reused once this returns. */
  handle(request: RequestOf<A>, exchange: Exchange<A>): void;
}

/** A route whose handler returns its response, or a promise of it. */
export function simpleRoute<A extends Api>(
  api: A,
  handler: (request: RequestOf<A>, context: RequestContext) => ResponseInputOf<A> | Promise<ResponseInputOf<A>>,
): Route<A> {
  return {
    api,
    handle(request, exchange) {
      const response = handler(request, exchange);
      if (response instanceof Promise) void response.then((settled: ResponseInputOf<A>) => exchange.reply(settled));
      else exchange.reply(response);
    },
  };
}
