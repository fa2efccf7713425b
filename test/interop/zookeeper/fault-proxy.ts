import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';
import { LOOPBACK } from '../peers/loopback';

// After the length, the request's id and the transaction's id.
const ERROR_CODE_POSITION = 16;

/** Stands between a client and one server, until the test ends. */
export class FaultProxy {
  address = '';
  dropsRequests = false;
  dropsReplies = false;
  hangsUpAtOnce = false;
  /** Replaces the error code of the next reply. */
  nextErrorCode: number | undefined;
  connectionCount = 0;
  requestBytes = 0;
  readonly #clients = new Set<Socket>();

  static async before(serverPort: number): Promise<FaultProxy> {
    const proxy = new FaultProxy();
    const server = createServer({ noDelay: true }, (client) => proxy.#relay(client, serverPort));
    await once(server.listen(0, LOOPBACK), 'listening');
    proxy.address = `${LOOPBACK}:${(server.address() as AddressInfo).port}`;
    onTestFinished(() => {
      server.close();
      proxy.cut();
    });
    return proxy;
  }

  get isInUse(): boolean {
    return this.#clients.size > 0;
  }

  cut(): void {
    for (const client of this.#clients) client.destroy();
  }

  /** Cuts what is open, and lets new connections work. */
  heal(): void {
    this.cut();
    this.dropsRequests = this.dropsReplies = this.hangsUpAtOnce = false;
  }

  /** From now on the client hears nothing, and the server hears nothing of it. */
  silence(): void {
    this.dropsRequests = this.dropsReplies = true;
  }

  #relay(client: Socket, serverPort: number): void {
    this.connectionCount++;
    client.on('error', () => undefined);
    if (this.hangsUpAtOnce) return void client.destroy();
    const server = connect({ port: serverPort, host: LOOPBACK, noDelay: true }).on('error', () => undefined);
    this.#clients.add(client);
    client.on('data', (chunk) => {
      this.requestBytes += chunk.length;
      if (!this.dropsRequests) server.write(chunk);
    });
    server.on('data', (chunk) => {
      if (this.nextErrorCode !== undefined) chunk.writeInt32BE(this.nextErrorCode, ERROR_CODE_POSITION);
      this.nextErrorCode = undefined;
      if (!this.dropsReplies) client.write(chunk);
    });
    server.on('close', () => this.dropsReplies || client.end());
    client.on('close', () => {
      this.#clients.delete(client);
      server.destroy();
    });
  }
}
