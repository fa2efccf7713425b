import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import type { Session } from '../api/session';
import { openAreas } from '../areas';
import { callRoutes } from './call-routes';
import type { Cluster } from './handler';
import { pageRoutes } from './page-routes';
import { failureOf } from './refusal';

export interface ConsoleOptions {
  readonly port: number;
  readonly isReadOnly: boolean;
  readonly assetsFolder: string;
}

export interface RunningConsole {
  readonly url: string;
  close(): Promise<void>;
}

export async function startConsole(cluster: Cluster, options: ConsoleOptions): Promise<RunningConsole> {
  const { isReadOnly } = options;
  const pages = pageRoutes(options.assetsFolder);
  const areas = openAreas(cluster);
  const app = new Hono()
    .get('/api/session', (context) => context.json({ needsLogin: false, user: null, isReadOnly } satisfies Session))
    .route('/api/calls', callRoutes(areas.handlers, isReadOnly, cluster.logger))
    .route('/api/downloads', areas.downloads)
    .route('/', pages)
    .onError((error, context) => {
      const { status, body } = failureOf(error);
      if (status === 500) cluster.logger.error('A call failed', { path: context.req.path, error: error.stack });
      return context.json(body, status);
    });
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = createServer((request, response) => void listener(request, response));
  await once(server.listen(options.port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await areas.close();
    },
  };
}
