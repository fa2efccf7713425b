import { Socket, type Server, type SocketConstructorOpts } from 'node:net';
import type { TLSSocket } from 'node:tls';

/*
 * The only file that touches Node's private `_handle`. An accepted socket offers neither `onread` nor its descriptor
 * without it, and one that we secure ourselves no verdict on the client's certificate.
 */
interface TcpHandle {
  readonly fd?: unknown;
  readonly useUserBuffer?: (buffer: Buffer) => void;
  readonly verifyError?: () => NodeJS.ErrnoException | null;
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

/**
 * Node ignores `onread` for a TLS socket that wraps another, so this sets the fields that the option would. It does
 * nothing where they aren't as expected, and the stream then emits 'data'. `onRead` returns false to stop reading.
 */
export function decryptInto(stream: TLSSocket, buffer: Buffer, onRead: (length: number) => boolean): void {
  const fields = stream as unknown as Record<symbol, unknown>;
  const unsetKeys = Object.getOwnPropertySymbols(stream).filter((key) => fields[key] === null);
  const bufferKey = unsetKeys.find(({ description }) => description === 'kBuffer');
  const callbackKey = unsetKeys.find(({ description }) => description === 'kBufferCb');
  const handle = (stream as WithHandle)._handle;
  if (bufferKey === undefined || callbackKey === undefined || typeof handle?.useUserBuffer !== 'function') return;
  fields[bufferKey] = buffer;
  fields[callbackKey] = onRead;
  handle.useUserBuffer(buffer);
}

/** Undefined only if OpenSSL has verified the peer's chain. */
export function chainErrorOf(stream: TLSSocket): NodeJS.ErrnoException | undefined {
  const handle = (stream as WithHandle)._handle;
  if (handle?.verifyError === undefined) return new Error("this version of Node can't verify it");
  return handle.verifyError() ?? undefined;
}

/** A TLS socket that no tls.Server made emits no 'error' for a bad record, and stays open. */
export function onTlsError(stream: TLSSocket, listener: (error: Error) => void): void {
  stream.on('_tlsError', listener).on('error', listener);
}
