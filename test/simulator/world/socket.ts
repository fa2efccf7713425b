import { asDiskError, DiskError, type FileRegion } from '../../../src/ports/disk';
import type { Address, Socket, SocketEvents } from '../../../src/ports/network';
import type { Chance } from './chance';
import type { Pipe } from './links';
import type { Process } from './process';

const SPLIT_ODDS = 16;

interface SocketWiring {
  readonly process: Process;
  readonly remote: Address;
  readonly outgoing: Pipe;
  readonly chance: Chance;
  onSend(bytes: Buffer): void;
  onClose(): void;
}

/** One end of a connection. The system takes whatever is sent at once, so there is never a backlog. */
export class SimulatedSocket implements Socket {
  readonly backlogBytes = 0;
  readonly remoteHost: string;
  readonly remotePort: number;
  readonly localHost: string;
  isConnecting = false;
  /** Undefined until the connection has been accepted. */
  peer: SimulatedSocket | undefined;
  events: SocketEvents | undefined;
  isOpen = true;
  private hasToldPeer = false;
  /** What has arrived while reading is paused. */
  private unread: (() => void)[] | undefined;

  constructor(private readonly wiring: SocketWiring) {
    this.remoteHost = wiring.remote.host;
    this.remotePort = wiring.remote.port;
    this.localHost = wiring.process.hostName;
  }

  send(buffer: Buffer, start: number, end: number) {
    if (!this.isOpen || start === end) return;
    const bytes = Buffer.allocUnsafe(end - start);
    buffer.copy(bytes, 0, start, end);
    const { chance, outgoing } = this.wiring;
    const splitAt = chance.oneIn(SPLIT_ODDS) ? chance.below(bytes.length) : 0;
    const chunks = splitAt === 0 ? [bytes] : [bytes.subarray(0, splitAt), bytes.subarray(splitAt)];
    this.wiring.onSend(bytes);
    for (const chunk of chunks) outgoing.send(() => this.peer?.arrive(chunk));
  }

  /** The file is read only as the bytes arrive, since a kernel too may read the pages long after the call. */
  sendRegion({ file, position, length, onReadFailure }: FileRegion) {
    if (!this.isOpen || length === 0) return;
    file.retain();
    this.wiring.outgoing.send(() => {
      const bytes = Buffer.alloc(length);
      try {
        const isWhole = file.readSync(bytes, 0, length, position) === length;
        if (!isWhole) throw new DiskError('failed', `${file.path} ends before the region that was being sent`);
      } catch (error) {
        this.reset();
        this.wiring.process.deliver(() => onReadFailure?.(asDiskError(error)));
        return;
      } finally {
        file.release();
      }
      this.peer?.arrive(bytes);
    });
  }

  pauseReading() {
    this.unread ??= [];
  }

  resumeReading() {
    this.wiring.process.nextTurn(() => {
      const unread = this.unread ?? [];
      this.unread = undefined;
      for (const event of unread) this.whenReading(event);
    });
  }

  close() {
    this.shut();
    this.tellPeer();
  }

  /** Closes this end without a word to the other, which finds out only if it sends something. */
  shut(cause?: string) {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.wiring.process.nextTurn(() => {
      this.events?.closed(cause);
      this.wiring.onClose();
    });
  }

  /** Holds up what this end sends, as lost packets would. */
  stall(durationMs: number) {
    this.wiring.outgoing.stall(durationMs);
  }

  /** Both ends close, and what is on its way is lost. */
  reset() {
    for (const end of [this, this.peer]) end?.shut('the connection was reset');
  }

  private arrive(bytes: Buffer) {
    if (!this.isOpen) return this.tellPeer();
    this.wiring.process.deliver(() => this.whenReading(() => this.read(bytes)));
  }

  private read(bytes: Buffer) {
    if (!this.isOpen) return;
    this.events?.received(bytes, bytes.length);
    // A real socket reuses its buffer, so whoever kept a view must see it change.
    bytes.fill(0xdb);
  }

  private whenReading(event: () => void) {
    if (this.unread) this.unread.push(event);
    else event();
  }

  private tellPeer() {
    if (this.hasToldPeer) return;
    this.hasToldPeer = true;
    this.wiring.outgoing.send(() => {
      const { peer } = this;
      peer?.wiring.process.deliver(() => peer.whenReading(() => peer.shut()));
    });
  }
}
