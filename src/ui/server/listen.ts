import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { DEFAULT_HOST, type ConsoleOptions } from './console-options';

/** Gives the port that it got, or rejects with the system's error. */
export async function listen(server: Server, options: ConsoleOptions): Promise<number> {
  const { host = DEFAULT_HOST } = options;
  // It counts as loopback, so it isn't left to the resolver.
  const address = host.toLowerCase() === 'localhost' ? DEFAULT_HOST : host;
  try {
    await once(server.listen(options.port, address), 'listening');
  } catch (error) {
    if (!options.mayChangePort || (error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    await once(server.listen(0, address), 'listening');
  }
  return (server.address() as AddressInfo).port;
}
