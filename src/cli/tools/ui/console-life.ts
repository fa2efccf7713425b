import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '../../../client/api/client';
import type { RunningConsole } from '../../../ui/server/console-server';

/** A little more than the console gives its last changes. */
const STOP_MS = 4000;

export function addressesIn(bootstrapServers = ''): string[] {
  return bootstrapServers.split(',').flatMap((address) => address.trim() || []);
}

/** A cluster that has gone away mustn't hold up the stop. */
export async function stopConsole(running: RunningConsole, client: Client): Promise<void> {
  await Promise.race([running.close(), delay(STOP_MS, undefined, { ref: false })]);
  await client.close({ timeoutMs: 0 });
}
