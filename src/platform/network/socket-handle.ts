import { Socket, type Server, type SocketConstructorOpts } from 'node:net';

/*
 * The only file that touches Node's private `_handle`. An accepted socket offers neither `onread` nor its descriptor
 * without it.
 */
interface TcpHandle {
  readonly fd?: unknown;
  readonly useUserBuffer?: unknown;
}

interface WithHandle {
  _handle?: TcpHandle | null;
}

export interface DirectReads {
  /** Asked once at the start, and after each `callback`. */
  buffer(): Buffer;
  callback(length: number, buffer: Buffer): void;
}

/** A listening server's handle is of the same class as its sockets'. On Windows it has no descriptor. */
export function supportsDirectAccess(server: Server): boolean {
  const handle = (server as WithHandle)._handle;
  return typeof handle?.fd === 'number' && handle.fd >= 0 && typeof handle.useUserBuffer === 'function';
}

/** Moves a connection that was accepted paused to a socket that reads straight into our buffers. */
export function takeOver(accepted: Socket, onread: DirectReads): { stream: Socket; descriptor: number } {
  const owner = accepted as WithHandle;
  const handle = owner._handle;
  owner._handle = null;
  accepted.destroy();
  return { stream: new Socket({ handle, onread } as SocketConstructorOpts), descriptor: handle?.fd as number };
}
