import type { Client } from '../../client/api/client';
import { ClientCore } from '../../client/client-core';
import { nodeClientHost } from '../../platform/node-client-host';
import type { Clock } from '../../ports/clock';
import type { ClientHost } from '../../ports/host';
import { silentLogger } from '../../ports/logger';
import type { Address, Socket, SocketEvents } from '../../ports/network';
import { KIT_CLIENT_ID } from '../faults/request-faults';
import { Line } from '../machine/line';
import type { Machine } from '../machine/machine';

/** A test's faults come and go in milliseconds. */
const IMPATIENT = { retryBackoffMs: 5, retryBackoffMaxMs: 50, reconnectBackoffMs: 5, reconnectBackoffMaxMs: 50 };

/** The kit's own way into its cluster, by the client. It never waits on a broker that is cut off. */
export class Observer {
  private readonly ports = new Map<Line, number>();
  private host: ClientHost | undefined;

  constructor(
    private readonly machines: readonly Machine[],
    private readonly clock: Clock,
    /** Undefined if it needn't log in. */
    private readonly password: string | undefined,
  ) {}

  /** A new client each time, which has no stale metadata and leaves no connection open. */
  async withClient<Result>(job: (client: Client) => Promise<Result>): Promise<Result> {
    const bootstrapServers = this.machines.map(({ kitPort }) => `127.0.0.1:${kitPort}`);
    const { password } = this;
    const sasl = password === undefined ? undefined : { mechanism: 'PLAIN', username: KIT_CLIENT_ID, password };
    const options = { ...IMPATIENT, bootstrapServers, clientId: KIT_CLIENT_ID, sasl };
    const client = new ClientCore(options, [], (this.host ??= this.newHost()));
    try {
      return await job(client);
    } finally {
      await client.close({ timeoutMs: 0 });
    }
  }

  /** Call it when a broker has been cut off. */
  hangUpOnIsolated(): void {
    for (const [line, port] of this.ports) {
      if (this.machines.some((machine) => machine.kitPort === port && machine.state === 'isolated')) line.close();
    }
  }

  private newHost(): ClientHost {
    const host = nodeClientHost(silentLogger);
    const connect = (address: Address, events: SocketEvents): Socket => {
      const line = new Line(false, (closed) => this.ports.delete(closed));
      line.events = events;
      line.socket = host.network.connect(address, line);
      this.ports.set(line, address.port);
      this.hangUpOnIsolated();
      return line;
    };
    return { ...host, clock: this.clock, network: { connect } };
  }
}
