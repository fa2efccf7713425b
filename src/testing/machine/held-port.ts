import { required } from '../../base/assert';
import type { Listener, ListenOptions, Network, Socket, SocketEvents } from '../../ports/network';
import type { ListenerTls } from '../../ports/tls';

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
  /** Of the broker's latest run. */
  private tls: ListenerTls | undefined;

  /** 0 until it is bound. */
  get port(): number {
    return this.listener?.port ?? 0;
  }

  async bind(network: Network, options: ListenOptions): Promise<Listener> {
    this.tls = options.tls;
    const latest = (): ListenerTls => required(this.tls, "the listener's TLS");
    const tls: ListenerTls | undefined = options.tls && {
      get context() {
        return latest().context;
      },
      get clientAuth() {
        return latest().clientAuth;
      },
      principalOf: (subject) => latest().principalOf(subject),
      handshakeFailed: (peer, cause) => latest().handshakeFailed(peer, cause),
    };
    return (this.listener ??= await network.listen({ ...options, tls }, (socket) => {
      if (this.accept !== undefined) return this.accept(socket);
      socket.close();
      return DEAF;
    }));
  }

  async close(): Promise<void> {
    await this.listener?.close();
  }
}
