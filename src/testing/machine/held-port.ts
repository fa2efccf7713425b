import type { Listener, ListenOptions, Network, Socket, SocketEvents } from '../../ports/network';

const ignore = (): undefined => undefined;
const DEAF: SocketEvents = { nextReadTarget: ignore, received: ignore, drained: ignore, closed: ignore };

/**
 * A broker's port, which stays bound while the broker is down and then hangs up on every caller.
 * Were it freed, another test's cluster or connection could take it before the restart.
 */
export class HeldPort {
  /** Undefined while the broker is down. */
  accept: ((socket: Socket) => SocketEvents) | undefined;
  private listener: Listener | undefined;

  /** 0 until it is bound. */
  get port(): number {
    return this.listener?.port ?? 0;
  }

  async bind(network: Network, options: ListenOptions): Promise<Listener> {
    return (this.listener ??= await network.listen(options, (socket) => {
      if (this.accept !== undefined) return this.accept(socket);
      socket.close();
      return DEAF;
    }));
  }

  async close(): Promise<void> {
    await this.listener?.close();
  }
}
