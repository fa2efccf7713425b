import type { FileRegion } from '../../ports/disk';
import type { Socket, SocketEvents } from '../../ports/network';

/** Stands between a broker and one of its sockets. Once it is cut, no byte passes either way. */
export class Line implements Socket, SocketEvents {
  /** Undefined in a line that was cut before it could connect. */
  socket: Socket | undefined;
  /** The broker's end. Undefined once that has heard of the close, or has crashed. */
  events: SocketEvents | undefined;

  constructor(
    public isCut: boolean,
    private readonly onClosed: (line: Line) => void,
  ) {}

  get remoteHost(): string {
    return this.socket?.remoteHost ?? '';
  }

  get remotePort(): number {
    return this.socket?.remotePort ?? 0;
  }

  get localHost(): string {
    return this.socket?.localHost ?? '';
  }

  get isConnecting(): boolean {
    return this.socket?.isConnecting ?? true;
  }

  get certifiedPrincipal(): string | undefined {
    return this.socket?.certifiedPrincipal;
  }

  get backlogBytes(): number {
    return this.socket?.backlogBytes ?? 0;
  }

  get bufferedBytes(): number | undefined {
    return this.socket?.bufferedBytes;
  }

  send(buffer: Buffer, start: number, end: number): void {
    if (!this.isCut) this.socket?.send(buffer, start, end);
  }

  sendRegion(region: FileRegion): void {
    if (!this.isCut) this.socket?.sendRegion(region);
  }

  pauseReading(): void {
    this.socket?.pauseReading();
  }

  resumeReading(): void {
    this.socket?.resumeReading();
  }

  close(): void {
    if (this.socket === undefined) queueMicrotask(() => this.closed('the broker was cut off'));
    else this.socket.close();
  }

  nextReadTarget(): Buffer | undefined {
    return this.events?.nextReadTarget();
  }

  received(buffer: Buffer, length: number): void {
    if (!this.isCut) this.events?.received(buffer, length);
  }

  drained(): void {
    this.events?.drained();
  }

  closed(cause?: string, isRefusal?: boolean): void {
    const { events } = this;
    this.events = undefined;
    this.onClosed(this);
    events?.closed(cause, isRefusal);
  }
}
