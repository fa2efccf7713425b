import { createServer, type Server } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { setTimeout as delay } from 'node:timers/promises';
import { getRequestListener } from '@hono/node-server';
import { hostAndPort } from '../../ports/network';
import { openAreas } from '../areas';
import { endsWithin } from '../overview/ends-within';
import { CallRoutes } from './call-routes';
import { consoleApp } from './console-app';
import { DEFAULT_HOST, isExposed, sendsLoginsInClear, type ConsoleOptions } from './console-options';
import type { Cluster } from './handler';
import { listen } from './listen';
import { pageRoutes } from './page-routes';
import { REPLY_HEADERS } from './reply-headers';

export type { ConsoleOptions };

export const MAX_CONNECTIONS = 256;

/** So that no connection keeps its place by being slow. */
const DEADLINES = { headersTimeout: 10_000, requestTimeout: 120_000, connectionsCheckingInterval: 5000 };
const MAX_SILENCE_MS = 300_000;
/** Longer than a page waits between two questions, and than a proxy usually keeps a connection. */
const KEEP_ALIVE_MS = 65_000;
const LAST_CHANGES_MS = 3000;
/** A cluster that doesn't answer mustn't keep the console from saying so. */
const WARM_UP_MS = 2000;

export interface RunningConsole {
  readonly url: string;
  readonly port: number;
  /** Await it before announcing the URL: the first sample of a large cluster would hold up the first page. */
  warmUp(): Promise<void>;
  /** Changes that are under way get a few seconds to end. */
  close(): Promise<void>;
}

export async function startConsole(cluster: Cluster, options: ConsoleOptions): Promise<RunningConsole> {
  const { logger } = cluster;
  if (isExposed(options) && !options.users?.length) {
    throw new Error('A console that other machines can reach needs a login.');
  }
  const pages = pageRoutes(options.assetsFolder);
  const server = boundedServer(options);
  const port = await listen(server, options);
  server.on('error', (error) => logger.warn("The console couldn't take a connection", { error: error.message }));
  if (options.port !== 0 && port !== options.port) {
    logger.warn("The console's usual port is taken, so it took a free one", { taken: options.port, port });
  }
  if (sendsLoginsInClear(options)) {
    logger.warn("The console's passwords and records travel unencrypted. Use HTTPS, or a network that you trust");
  }

  const areas = openAreas(cluster, options.pace, options.recordTimes);
  const calls = new CallRoutes(areas.handlers, options.isReadOnly, logger);
  const app = consoleApp({ calls: calls.routes, downloads: areas.downloads, pages }, options, logger);
  const answer = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  server.on('request', (request, response) => {
    for (const [name, value] of Object.entries(REPLY_HEADERS)) response.setHeader(name, value);
    void answer(request, response);
  });
  return {
    url: `${options.tls ? 'https' : 'http'}://${hostAndPort(options.host ?? DEFAULT_HOST, port)}`,
    port,
    async warmUp() {
      await pages.request('/assets/console.js', { headers: { 'Accept-Encoding': 'gzip' } });
      await endsWithin(WARM_UP_MS, areas.sample());
    },
    async close() {
      server.close();
      await Promise.race([calls.changesEnded(), delay(LAST_CHANGES_MS, undefined, { ref: false })]);
      // Their replies are written in the next turn.
      await delay(0);
      server.closeAllConnections();
      await areas.close();
    },
  };
}

function boundedServer({ tls }: ConsoleOptions): Server {
  const server = tls
    ? createSecureServer({ ...DEADLINES, ...tls, handshakeTimeout: DEADLINES.headersTimeout })
    : createServer(DEADLINES);
  server.maxConnections = MAX_CONNECTIONS;
  server.keepAliveTimeout = KEEP_ALIVE_MS;
  return server.setTimeout(MAX_SILENCE_MS);
}
