import type { FileRegion } from './disk';
import type { ListenerTls, TlsContext } from './tls';

export interface SocketEvents {
  /**
   * Where the next bytes should land. Returning a buffer lets the rest of a large frame arrive in place;
   * undefined leaves the choice to the socket. Asked after each `received`; a socket may ignore it.
   */
  nextReadTarget(): Buffer | undefined;
  /** The first `length` bytes of `buffer` arrived. Unless it is the read target, it is reused after this returns. */
  received(buffer: Buffer, length: number): void;
  /** A backlog has been sent in full. */
  drained(): void;
  /**
   * Called once, whichever side closed. The cause, in words for a log, is there if an error did it. `isRefusal` marks
   * an outgoing connection whose ends refused each other's certificate or TLS settings, so that trying again is no use.
   */
  closed(cause?: string, isRefusal?: boolean): void;
}

/** Sends go out in the order of the calls. After a close they are dropped. */
export interface Socket {
  readonly remoteHost: string;
  readonly remotePort: number;
  /** The address that the peer reached us on. */
  readonly localHost: string;
  /** True until an outgoing connection is made and secured, and for good if none is: the peer has then seen no send. */
  readonly isConnecting: boolean;
  /** What the listener made of the client's certificate, if it showed one. It is there before any byte is received. */
  readonly certifiedPrincipal?: string | undefined;
  /** Bytes accepted for sending that the system hasn't taken yet. */
  readonly backlogBytes: number;
  /** The memory that the backlog takes, where that differs from its length, as it does for file regions. */
  readonly bufferedBytes?: number;
  /** The caller may reuse the buffer as soon as this returns. */
  send(buffer: Buffer, start: number, end: number): void;
  /** Retains the file for as long as it needs it. A failed read closes the socket, and is reported after this returns. */
  sendRegion(region: FileRegion): void;
  pauseReading(): void;
  resumeReading(): void;
  /** Nothing more is received. Drops any backlog, except that an accepted socket gives a small one a moment to leave. */
  close(): void;
}

/** −1 leaves the system's choice. */
export interface SocketBuffers {
  readonly sendBufferBytes: number;
  readonly receiveBufferBytes: number;
}

export interface ListenOptions extends SocketBuffers {
  /** Empty for every interface. */
  readonly host: string;
  /** 0 for a free one. */
  readonly port: number;
  /** How many the system holds until they are accepted. It may allow fewer. */
  readonly maxWaitingConnections?: number;
  /** A socket is accepted before its handshake, and receives nothing until that has succeeded. */
  readonly tls?: ListenerTls | undefined;
  /** It leaves the last few descriptors to a listener that must not be locked out. */
  readonly leavesRoom?: boolean;
  /** A connection was closed unseen, for want of descriptors. */
  readonly onRefused?: () => void;
}

export interface Listener {
  readonly port: number;
  /** How its sockets move bytes, in words for the operator. */
  readonly dataPath: string;
  /** Stops accepting, and resolves once the sockets that it accepted are closed too. */
  close(): Promise<void>;
}

export interface Address {
  readonly host: string;
  readonly port: number;
}

/** `host:port`, as clients take it. */
export function hostAndPort(host: string, port: number): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

export interface Network {
  /** The socket takes sends at once. If no connection comes of it, it closes, though never inside this call. */
  connect(address: Address, events: SocketEvents, buffers?: SocketBuffers, tls?: TlsContext): Socket;
  /** Rejects with a MillraceError whose code is LISTEN_FAILED. */
  listen(options: ListenOptions, accept: (socket: Socket) => SocketEvents): Promise<Listener>;
}
