import { BufferPool } from '../../base/buffer-pool';
import type { Logger } from '../../ports/logger';
import type { Address, Network, Socket, SocketBuffers, SocketEvents } from '../../ports/network';
import type { TlsContext } from '../../ports/tls';
import { loadSystemCalls, type SystemCalls } from '../system-calls';
import { NodeSocket } from './node-socket';

const SHARED_READ_BYTES = 64 * 1024;
const MAX_IDLE_POOL_BYTES = 4 * 1024 * 1024;

/** A client's network. It only connects, and loads native code only to set a socket's buffers. */
export class OutgoingNetwork implements Pick<Network, 'connect'> {
  private readonly pool = new BufferPool(MAX_IDLE_POOL_BYTES);
  private readonly unsent = { bytes: 0 };
  private sharedReadBuffer: Buffer | undefined;
  private loaded: { systemCalls: SystemCalls | undefined } | undefined;
  private hasWarned = false;

  constructor(
    private readonly logger: Logger,
    private readonly loadCalls = loadSystemCalls,
  ) {}

  connect(address: Address, events: SocketEvents, buffers?: SocketBuffers, tls?: TlsContext): Socket {
    const sharedReadBuffer = (this.sharedReadBuffer ??= Buffer.allocUnsafeSlow(SHARED_READ_BYTES));
    const parts = { sharedReadBuffer, systemCalls: undefined, unsent: this.unsent, pool: this.pool };
    const socket = NodeSocket.connect(
      address,
      parts,
      tls,
      (descriptor) => buffers && this.setBuffers(descriptor, buffers),
    );
    socket.start(events);
    return socket;
  }

  private setBuffers(descriptor: number | undefined, { sendBufferBytes, receiveBufferBytes }: SocketBuffers): void {
    if (sendBufferBytes === -1 && receiveBufferBytes === -1) return;
    const { systemCalls } = (this.loaded ??= { systemCalls: this.loadCalls() });
    if (descriptor !== undefined && systemCalls !== undefined) {
      if (sendBufferBytes !== -1) systemCalls.setSocketBuffer(descriptor, 'send', sendBufferBytes);
      if (receiveBufferBytes !== -1) systemCalls.setSocketBuffer(descriptor, 'receive', receiveBufferBytes);
    } else if (!this.hasWarned) {
      this.hasWarned = true;
      this.logger.warn(
        'send.buffer.bytes and receive.buffer.bytes need Linux and the package koffi; the system chooses the sizes',
      );
    }
  }
}
