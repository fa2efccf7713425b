import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import {
  finishRequestHeader,
  readRequestHeader,
  readResponseHeader,
  writeResponseHeader,
} from '../../../src/protocol/headers';
import type { Api, RequestOf, ResponseInputOf, ResponseOf } from '../../../src/protocol/schema/api';
import { Reader } from '../../../src/protocol/wire/reader';
import { Writer } from '../../../src/protocol/wire/writer';
import { allApis } from '../../support/all-apis';

const LOOPBACK = '127.0.0.1';

interface SeenRequest<A extends Api> {
  readonly request: RequestOf<A>;
  readonly version: number;
  readonly clientId: string | null;
  readonly brokerPort: number;
  /** Counts from 1 over the proxy's life. */
  readonly connection: number;
  readonly atMs: number;
}

export interface Call<A extends Api> extends SeenRequest<A> {
  /** Later requests on the connection wait until this one is forwarded or answered. */
  forward(): Promise<ResponseOf<A>>;
}

/** Gives the reply, which may be changed, late or made up. With undefined, the request passes as it is. */
type Interceptor<A extends Api> = (
  call: Call<A>,
) => ResponseInputOf<A> | 'hang-up' | undefined | Promise<ResponseInputOf<A> | 'hang-up' | undefined>;

function onFrames(socket: Socket, take: (frame: Buffer) => void): void {
  let pending: Buffer = Buffer.alloc(0);
  socket.on('data', (chunk) => {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= 4 && pending.length >= 4 + pending.readInt32BE()) {
      const end = 4 + pending.readInt32BE();
      take(pending.subarray(0, end));
      pending = pending.subarray(end);
    }
  });
}

/** Stands before each broker of a loopback cluster, and puts its own ports in the replies that name one. */
export class KafkaProxy {
  bootstrapServers: string[] = [];
  /** New connections are closed at once. */
  isDown = false;
  connectionCount = 0;
  readonly #clients = new Set<Socket>();
  readonly #servers = new Map<number, Promise<Server>>();
  readonly #seen = new Map<number, SeenRequest<Api>[]>();
  readonly #interceptors = new Map<number, Interceptor<Api>>();

  static async before(bootstrapServers: readonly string[]): Promise<KafkaProxy> {
    const proxy = new KafkaProxy();
    const ports = await Promise.all(bootstrapServers.map((server) => proxy.#portFor(Number(server.split(':')[1]))));
    proxy.bootstrapServers = ports.map((port) => `${LOOPBACK}:${port}`);
    return proxy;
  }

  get openConnections(): number {
    return this.#clients.size;
  }

  /** Every request of this kind so far, as it arrived. */
  seen<A extends Api>(api: A): SeenRequest<A>[] {
    if (!this.#seen.has(api.key)) this.#seen.set(api.key, []);
    return this.#seen.get(api.key) as SeenRequest<A>[];
  }

  /** In the place of the last one for this API. Without one, requests pass again. */
  intercept<A extends Api>(api: A, interceptor?: Interceptor<A>): void {
    if (interceptor) this.#interceptors.set(api.key, interceptor as Interceptor<Api>);
    else this.#interceptors.delete(api.key);
  }

  cut(): void {
    for (const client of this.#clients) client.destroy();
  }

  async close(): Promise<void> {
    this.isDown = true;
    this.cut();
    for (const server of this.#servers.values()) (await server).close();
  }

  async #portFor(brokerPort: number): Promise<number> {
    if (!this.#servers.has(brokerPort)) {
      const server = createServer({ noDelay: true }, (client) => this.#relay(client, brokerPort));
      this.#servers.set(
        brokerPort,
        once(server.listen(0, LOOPBACK), 'listening').then(() => server),
      );
    }
    return ((await this.#servers.get(brokerPort)!).address() as AddressInfo | null)?.port ?? 0;
  }

  #relay(client: Socket, brokerPort: number): void {
    const connection = ++this.connectionCount;
    client.on('error', () => undefined);
    if (this.isDown) return void client.destroy();
    const broker = connect({ port: brokerPort, host: LOOPBACK, noDelay: true }).on('error', () => undefined);
    this.#clients.add(client);
    client.on('close', () => this.#clients.delete(client) && broker.end());
    broker.on('close', () => client.destroy());
    const awaited: ((frame: Buffer) => void)[] = [];
    onFrames(broker, (frame) => awaited.shift()?.(frame));

    let lastPassed: Promise<unknown> = Promise.resolve();
    let lastAnswered: Promise<unknown> = Promise.resolve();
    onFrames(client, (frame) => {
      const reader = new Reader(Infinity).reset(frame, 4);
      const { apiKey, apiVersion: version, correlationId, clientId } = readRequestHeader(reader);
      const api = allApis.find(({ key }) => key === apiKey)!;
      const codec = api.codec(version);
      finishRequestHeader(reader, codec);
      const request = codec.decodeRequest(reader);
      const seen = { request, version, clientId, brokerPort, connection, atMs: performance.now() };
      this.seen(api).push(seen);
      if (api.name === 'Produce' && request.acks === 0) return void lastPassed.then(() => broker.write(frame));

      const turn = lastPassed;
      let passed!: () => void;
      lastPassed = new Promise<void>((resolve) => (passed = resolve));
      let forwarded: Promise<ResponseOf<Api>> | undefined;
      const forward = () =>
        (forwarded ??= new Promise<Buffer>((resolve) => {
          awaited.push(resolve);
          broker.write(frame);
          passed();
        }).then((reply) => {
          const replyReader = new Reader(Infinity).reset(reply, 4);
          readResponseHeader(replyReader, codec);
          return this.#withOwnPorts(codec.decodeResponse(replyReader));
        }));
      const answer = turn.then(async () => (await this.#interceptors.get(apiKey)?.({ ...seen, forward })) ?? forward());
      void answer.then((response) => response === 'hang-up' || passed());
      lastAnswered = Promise.all([answer, lastAnswered]).then(([response]) => {
        if (response === 'hang-up') return void client.destroy();
        const writer = new Writer();
        writer.reserve(4);
        writeResponseHeader(writer, codec, correlationId);
        codec.encodeResponse(writer, response);
        writer.int32At(0, writer.length - 4);
        client.write(writer.buffer.subarray(0, writer.length));
      });
    });
  }

  async #withOwnPorts(response: ResponseOf<Api>): Promise<ResponseOf<Api>> {
    const named = [response, response.brokers, response.coordinators, response.nodeEndpoints].flat() as {
      port?: number;
    }[];
    for (const node of named) if (node?.port !== undefined && node.port > 0) node.port = await this.#portFor(node.port);
    return response;
  }
}
