import { connect, type Socket } from 'node:net';
import type * as Library from 'node-zookeeper-client';
import type { StoreOperation } from '../../ports/metadata-store';
import { loadPackage } from '../load-package';
import type { ServerAddress } from '../../base/zookeeper-address';

// All that reaches into the private parts of node-zookeeper-client is here. They are why its version is pinned.

export interface Credentials {
  readonly username: string;
  readonly password: string;
}

/** What lets a new connection take over a session. */
export interface SessionTicket {
  readonly sessionId: Buffer;
  readonly sessionPassword: Buffer;
}

export interface DialOptions {
  readonly sessionTimeoutMs: number;
  readonly credentials?: Credentials;
  readonly ticket?: SessionTicket;
}

interface PrivateConnection {
  socket: Socket;
  setState(state: number): void;
  onSocketConnected(): void;
  onSocketData(chunk: Buffer): void;
  onSocketDrain(): void;
}

const CONNECTING_STATE = 1;
const ANY_VERSION = -1;

function library(): typeof Library {
  return loadPackage('node-zookeeper-client') as typeof Library;
}

/**
 * A client that lives as long as one socket of ours. On its own sockets the library goes on reconnecting after a close,
 * sends waiting writes ahead of the credentials, and throws out of its data listener on an error code that it lacks.
 */
export function dial(server: ServerAddress, options: DialOptions): { client: Library.Client; socket: Socket } {
  const { sessionTimeoutMs, credentials, ticket } = options;
  const client = library().createClient('unused', { sessionTimeout: sessionTimeoutMs, ...ticket });
  if (credentials) client.addAuthInfo('digest', Buffer.from(`${credentials.username}:${credentials.password}`));
  const inner = (client as unknown as { connectionManager: PrivateConnection }).connectionManager;
  const socket = connect({ ...server, noDelay: true });
  inner.socket = socket;
  inner.setState(CONNECTING_STATE);
  socket.on('connect', () => inner.onSocketConnected());
  socket.on('drain', () => inner.onSocketDrain());
  socket.on('data', (chunk: Buffer) => {
    try {
      inner.onSocketData(chunk);
    } catch (cause) {
      socket.destroy(new Error('The reply could not be understood', { cause }));
    }
  });
  return { client, socket };
}

/** `isPrivate` gives the new nodes to the connection's user alone. */
export function transactionOf(
  client: Library.Client,
  operations: readonly StoreOperation[],
  isPrivate: boolean,
): Library.Transaction {
  const { ACL, CreateMode, Id, Permission } = library();
  const acl = [new ACL(Permission.ALL, isPrivate ? new Id('auth', '') : new Id('world', 'anyone'))];
  const transaction = client.transaction();
  const { ops } = transaction as unknown as { ops: object[] };
  for (const operation of operations) {
    const { path } = operation;
    if (operation.type === 'create') {
      const mode = operation.ephemeral === true ? CreateMode.EPHEMERAL : CreateMode.PERSISTENT;
      transaction.create(path, Buffer.from(operation.data), acl, mode);
      continue;
    }
    if (operation.type === 'set') transaction.setData(path, Buffer.from(operation.data));
    else if (operation.type === 'delete') transaction.remove(path);
    else transaction.check(path);
    // Passed as an argument, version 0 would become "any version".
    ops.push({ ...ops.pop(), version: operation.version ?? ANY_VERSION });
  }
  return transaction;
}
