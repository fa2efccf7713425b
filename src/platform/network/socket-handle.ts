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

/** On Windows there is none. */
export function descriptorOf(owner: Socket | Server): number | undefined {
  const descriptor = (owner as WithHandle)._handle?.fd;
  return typeof descriptor === 'number' && descriptor >= 0 ? descriptor : undefined;
}

/** A listening server's handle is of the same class as its sockets'. */
export function supportsDirectAccess(server: Server): boolean {
  return descriptorOf(server) !== undefined && typeof (server as WithHandle)._handle?.useUserBuffer === 'function';
}

/** Moves a connection that was accepted paused to a socket that reads straight into our buffers. */
export function takeOver(accepted: Socket, onread: DirectReads): { stream: Socket; descriptor: number } {
  const owner = accepted as WithHandle;
  const handle = owner._handle;
  owner._handle = null;
  accepted.destroy();
  return { stream: new Socket({ handle, onread } as SocketConstructorOpts), descriptor: handle?.fd as number };
}
