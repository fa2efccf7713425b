import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

const SASL_HANDSHAKE = 17;
const CLIENT_ID_POSITION = 12;

interface WatchedConnection {
  clientId: string;
  mechanism: string;
  loginCount: number;
}

/** Stands before a SASL_PLAINTEXT listener and counts each connection's logins, which tells a new login from a new connection. */
export async function startLoginWatch(brokerPort: number) {
  const connections: WatchedConnection[] = [];
  const sockets = new Set<Socket>();
  const server = createServer((client) => {
    const broker = connect(brokerPort, '127.0.0.1');
    for (const [from, to] of [
      [client, broker],
      [broker, client],
    ] as const) {
      sockets.add(from.setNoDelay());
      from.on('error', () => to.destroy()).on('close', () => sockets.delete(from));
      from.pipe(to);
    }
    const seen = { clientId: '', mechanism: '', loginCount: 0 };
    connections.push(seen);
    let unread = Buffer.alloc(0);
    client.on('data', (chunk: Buffer) => {
      unread = Buffer.concat([unread, chunk]);
      while (unread.length >= 4 && unread.length >= 4 + unread.readInt32BE(0)) {
        const frame = unread.subarray(0, 4 + unread.readInt32BE(0));
        unread = unread.subarray(frame.length);
        if (frame.readInt16BE(4) !== SASL_HANDSHAKE) continue;
        const clientIdEnd = CLIENT_ID_POSITION + 2 + frame.readInt16BE(CLIENT_ID_POSITION);
        seen.clientId = frame.toString('utf8', CLIENT_ID_POSITION + 2, clientIdEnd);
        seen.mechanism = frame.toString('utf8', clientIdEnd + 2);
        seen.loginCount++;
      }
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    connections: connections as readonly WatchedConnection[],
    async close() {
      for (const socket of sockets) socket.destroy();
      await once(server.close(), 'close');
    },
  };
}
