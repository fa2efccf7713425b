import { once } from 'node:events';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { LOOPBACK } from '../peers/loopback';

/** A broker by its id, or all of ZooKeeper. */
type Site = number | 'zookeeper';

// After the size, the API key, the version and the correlation id.
const CLIENT_ID_POSITION = 12;

/** One direction of one connection. */
interface Flow {
  readonly route: string;
  readonly destination: Socket;
  readonly held: (Buffer | 'end')[];
}

const routeOf = (from: Site, to: Site) => `${from}>${to}`;

/** Undefined until enough of the first request has come. */
function senderOf(request: Buffer): number | undefined {
  const start = CLIENT_ID_POSITION + 2;
  if (request.length < start) return undefined;
  const end = start + request.readInt16BE(CLIENT_ID_POSITION);
  if (request.length < end) return undefined;
  const clientId = request.toString('utf8', start, end);
  const id = /^millrace-broker-(\d+)$/.exec(clientId)?.[1];
  if (id === undefined) throw new Error(`"${clientId}" is no broker, but came to a broker's private listener.`);
  return Number(id);
}

/**
 * Loopback proxies for all that the brokers say to each other and to ZooKeeper. A cut acts as it does under TCP: neither
 * end is told, and once it heals, what was sent meanwhile arrives late and in order.
 */
export class Network {
  /** All the bytes that cuts have held back. */
  heldBytes = 0;
  readonly #cutRoutes = new Set<string>();
  readonly #flows = new Set<Flow>();
  readonly #sockets = new Set<Socket>();
  readonly #servers: Server[] = [];

  /** Makes `port` lead to a broker's private listener. Each connection's client id tells where it comes from. */
  relayToBroker(port: number, broker: { id: number; port: number }): Promise<void> {
    return this.#listen(port, (caller) => {
      let first = Buffer.alloc(0);
      const identify = (chunk: Buffer) => {
        first = Buffer.concat([first, chunk]);
        const sender = senderOf(first);
        if (sender === undefined) return;
        caller.off('data', identify);
        this.#pass(this.#join(caller, sender, broker.id, broker.port), first);
      };
      caller.on('data', identify);
    });
  }

  /** Makes `port` lead to a ZooKeeper server, for one broker alone. */
  relayToZooKeeper(port: number, brokerId: number, serverPort: number): Promise<void> {
    return this.#listen(port, (caller) => this.#join(caller, brokerId, 'zookeeper', serverPort));
  }

  /** Holds back requests and replies alike, whichever end made the connection. */
  cutOneWay(from: Site, to: Site): void {
    this.#cutRoutes.add(routeOf(from, to));
  }

  cut(site: Site, others: readonly Site[]): void {
    for (const other of others) {
      this.cutOneWay(site, other);
      this.cutOneWay(other, site);
    }
  }

  heal(): void {
    this.#cutRoutes.clear();
    for (const flow of this.#flows) for (const item of flow.held.splice(0)) this.#pass(flow, item);
  }

  /** Breaks every connection, and loses what cuts held back. Gives the number of sockets. */
  reset(): number {
    const count = this.#sockets.size;
    for (const socket of this.#sockets) socket.destroy();
    return count;
  }

  close(): void {
    for (const server of this.#servers) server.close();
    this.reset();
  }

  async #listen(port: number, accept: (caller: Socket) => void): Promise<void> {
    const server = createServer({ noDelay: true }, (caller) => accept(this.#own(caller)));
    this.#servers.push(server);
    await once(server.listen(port, LOOPBACK), 'listening');
  }

  #own(socket: Socket): Socket {
    this.#sockets.add(socket);
    // 'close' follows every error.
    return socket.on('error', () => undefined).on('close', () => this.#sockets.delete(socket));
  }

  /** Gives the flow of requests. */
  #join(caller: Socket, from: Site, to: Site, port: number): Flow {
    const callee = this.#own(connect({ port, host: LOOPBACK, noDelay: true }));
    this.#openFlow(callee, caller, routeOf(to, from));
    return this.#openFlow(caller, callee, routeOf(from, to));
  }

  #openFlow(source: Socket, destination: Socket, route: string): Flow {
    const flow: Flow = { route, destination, held: [] };
    this.#flows.add(flow);
    source.on('data', (chunk) => this.#pass(flow, chunk)).on('close', () => this.#pass(flow, 'end'));
    destination.on('close', () => this.#flows.delete(flow));
    return flow;
  }

  #pass(flow: Flow, item: Buffer | 'end'): void {
    if (this.#cutRoutes.has(flow.route)) {
      flow.held.push(item);
      if (item !== 'end') this.heldBytes += item.length;
    } else if (item === 'end') flow.destination.end();
    else flow.destination.write(item);
  }
}
