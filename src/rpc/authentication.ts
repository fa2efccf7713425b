import type { Socket } from '../ports/network';

export const ANONYMOUS = 'User:ANONYMOUS';

/** What a login may know of its connection, and do to it. */
export interface LoginChannel {
  readonly listenerName: string;
  readonly socket: Socket;
  /** Sends the bytes behind a size, with no header. */
  sendBareFrame(bytes: Buffer): void;
  hangUp(reason: string): void;
  /** As `hangUp`, but nothing is logged. */
  drop(): void;
}

/** Who is at the other end of one connection. */
export interface Authentication {
  readonly principal: string;
  /** Until it first is, frames must be small and time is short. It stays true through a later login. */
  readonly isAuthenticated: boolean;
  /** Asked as each request starts. A reason closes the connection. */
  refusalOf(apiKey: number): string | undefined;
  /** True if it took the frame as a token with no header, as they come after version 0 of SaslHandshake. */
  takeBareFrame(buffer: Buffer, start: number, end: number): boolean;
  close(): void;
}

/** For a listener without SASL. */
export function withoutLogin(principal: () => string): Authentication {
  return {
    get principal() {
      return principal();
    },
    isAuthenticated: true,
    refusalOf: () => undefined,
    takeBareFrame: () => false,
    close: () => undefined,
  };
}
