/** What a handler may know about a request, beyond its body. */
export interface RequestContext {
  readonly apiVersion: number;
  /** Empty when the client sent none. */
  readonly clientId: string;
  readonly clientHost: string;
  /** Like `User:billing`. */
  readonly principal: string;
  readonly listenerName: string;
  /** The address that the client reached us on. */
  readonly localHost: string;
}
