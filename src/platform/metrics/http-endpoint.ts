import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { messageOf, MillraceError } from '../../base/millrace-error';
import type { Logger } from '../../ports/logger';
import type { MetricsEndpoint, MetricsSource } from '../../ports/metrics';
import { hostAndPort, type Address } from '../../ports/network';
import { CONTENT_TYPE, expose } from './exposition';
import { processMetrics } from './process-metrics';

export const MAX_CONNECTIONS = 32;
/** Each holds a whole page until its client has read it. */
export const MAX_SCRAPES = 4;
const MAX_HEADER_BYTES = 8192;
const REQUEST_TIMEOUT_MS = 5000;
/** From the accept to the reply's last byte. */
const CONNECTION_LIFE_MS = 30_000;

/** Serves /metrics, /healthz and /readyz, one request to a connection. */
export async function openEndpoint(address: Address, source: MetricsSource, logger: Logger): Promise<MetricsEndpoint> {
  const pages = new Pages(source, logger);
  const sockets = new Map<Socket, 'waiting' | 'asked'>();
  const options = {
    maxHeaderSize: MAX_HEADER_BYTES,
    requestTimeout: REQUEST_TIMEOUT_MS,
    headersTimeout: REQUEST_TIMEOUT_MS,
    connectionsCheckingInterval: REQUEST_TIMEOUT_MS / 2,
  };
  const server = createServer(options, (request, response) => {
    if (sockets.get(request.socket) !== 'waiting') {
      request.socket.destroy();
      return;
    }
    sockets.set(request.socket, 'asked');
    pages.answer(request, response);
  });
  server.on('connection', (socket: Socket) => {
    // The oldest goes and not the newest, or a few silent clients could fail the health checks and get the broker killed.
    if (sockets.size >= MAX_CONNECTIONS) {
      const [oldest] = [...sockets].find(([, stage]) => stage === 'waiting') ?? [...sockets][0] ?? [socket];
      sockets.delete(oldest);
      oldest.destroy();
    }
    sockets.set(socket, 'waiting');
    const deadline = setTimeout(() => socket.destroy(), CONNECTION_LIFE_MS).unref();
    socket.once('close', () => {
      clearTimeout(deadline);
      sockets.delete(socket);
    });
  });
  try {
    await once(server.listen({ host: address.host || undefined, port: address.port }), 'listening');
  } catch (cause) {
    const problem = `Can't listen on ${hostAndPort(address.host, address.port)} (${messageOf(cause)}). Check "millrace.metrics.listener".`;
    throw new MillraceError('LISTEN_FAILED', problem, { cause });
  }
  server.on('error', (error) => logger.warn("Can't accept a connection for metrics", { cause: error.message }));
  return {
    port: (server.address() as AddressInfo).port,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        for (const socket of sockets.keys()) socket.destroy();
      }),
  };
}

class Pages {
  private scrapeCount = 0;
  /** Scrapes that overlap share one. */
  private making: Promise<Buffer | undefined> | undefined;

  constructor(
    private readonly source: MetricsSource,
    private readonly logger: Logger,
  ) {}

  answer({ method, url = '' }: IncomingMessage, response: ServerResponse): void {
    const [path] = url.split('?', 1);
    const { isReady, state } = this.source.readiness();
    if (method !== 'GET' && method !== 'HEAD') say(response.setHeader('Allow', 'GET, HEAD'), 405, 'Use GET.');
    else if (path === '/healthz') say(response, 200, 'ok');
    else if (path === '/readyz') say(response, isReady ? 200 : 503, state);
    else if (path !== '/metrics') say(response, 404, 'There are /metrics, /healthz and /readyz.');
    else if (this.scrapeCount >= MAX_SCRAPES) say(response, 503, `${MAX_SCRAPES} scrapes are under way. Try again.`);
    else void this.scrape(response);
  }

  private async scrape(response: ServerResponse): Promise<void> {
    this.scrapeCount++;
    const closed = new Promise((resolve) => response.once('close', resolve));
    const page = await (this.making ??= this.make().finally(() => (this.making = undefined)));
    if (page === undefined) say(response, 500, "The metrics can't be collected. The broker's log says why.");
    else send(response, 200, CONTENT_TYPE, page);
    await closed;
    this.scrapeCount--;
  }

  /** Collecting only reads, so a fault in it is no reason to end the broker. */
  private async make(): Promise<Buffer | undefined> {
    try {
      return await expose([...(await this.source.collect()), ...(await processMetrics())]);
    } catch (error) {
      this.logger.error("Can't collect the metrics", { cause: messageOf(error) });
      return undefined;
    }
  }
}

function say(response: ServerResponse, status: number, line: string): void {
  send(response, status, 'text/plain; charset=utf-8', Buffer.from(`${line}\n`));
}

function send(response: ServerResponse, status: number, contentType: string, body: Buffer): void {
  response.writeHead(status, {
    'Content-Type': contentType,
    'Content-Length': body.length,
    'Cache-Control': 'no-store',
    'X-Content-Type-Options': 'nosniff',
    Connection: 'close',
  });
  response.end(body);
}
