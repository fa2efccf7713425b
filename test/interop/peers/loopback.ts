import { randomInt } from 'node:crypto';
import { connect, createServer } from 'node:net';

export const LOOPBACK = '127.0.0.1';

/** How many test files may run side by side. */
export const MAX_FILES_AT_ONCE = 3;

/** A port is unbound until its server starts, and again while that restarts, so none is given out twice. */
const givenPorts = new Set<number>();
/** Nor by two test files: each has the ports that leave a remainder of its own. */
const REMAINDER = Number(process.env.VITEST_POOL_ID ?? 0) % MAX_FILES_AT_ONCE;

/**
 * Below the range that systems give to outgoing connections. While a broker restarts, one of those could take its
 * port, and a client that keeps retrying could even connect to itself.
 */
export async function freePort(): Promise<number> {
  for (let attempt = 0; attempt < 100; attempt++) {
    const drawn = randomInt(20_000, 32_000);
    const port = drawn - (drawn % MAX_FILES_AT_ONCE) + REMAINDER;
    if (givenPorts.has(port)) continue;
    givenPorts.add(port);
    const isFree = await new Promise<boolean>((resolve) => {
      const server = createServer().on('error', () => resolve(false));
      server.listen(port, LOOPBACK, () => server.close(() => resolve(true)));
    });
    if (isFree) return port;
  }
  throw new Error('Found no free loopback port between 20000 and 32000.');
}

// Size, Metadata, version 1, correlation id, no client id, no topics.
const METADATA_REQUEST = Buffer.from(['0000000e', '0003', '0001', '00000001', 'ffff', '00000000'].join(''), 'hex');
const BROKER_COUNT_POSITION = 8;

/** Whether the port answers a Metadata request with at least one broker, which is when a client can start work. */
export function namesABroker(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    let reply = Buffer.alloc(0);
    const socket = connect(port, LOOPBACK, () => socket.write(METADATA_REQUEST));
    socket.setTimeout(10_000, () => socket.destroy());
    socket.on('error', () => resolve(false)).on('close', () => resolve(false));
    socket.on('data', (chunk) => {
      reply = Buffer.concat([reply, chunk]);
      if (reply.length < 4 || reply.length < 4 + reply.readInt32BE(0)) return;
      resolve(reply.readInt32BE(BROKER_COUNT_POSITION) > 0);
      socket.end();
    });
  });
}
