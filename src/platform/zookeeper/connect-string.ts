import { StoreError } from '../../ports/metadata-store';
import { isValidPath } from './paths';

export interface ServerAddress {
  readonly host: string;
  readonly port: number;
}

export interface Ensemble {
  readonly servers: readonly ServerAddress[];
  /** '/' when there is none. */
  readonly chroot: string;
}

const DEFAULT_PORT = 2181;
const ADDRESS = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d+))?$/i;

export function parseConnectString(text: string): Ensemble {
  const refusal = (problem: string): StoreError =>
    new StoreError('refused', `${problem} Write ZooKeeper's address like zk1:2181,zk2:2181/millrace.`);
  const slash = text.indexOf('/');
  const chroot = slash < 0 ? '/' : text.slice(slash).trim();
  const servers = (slash < 0 ? text : text.slice(0, slash)).split(',').map((address) => {
    const match = ADDRESS.exec(address.trim());
    const host = match?.[1] ?? match?.[2];
    const port = Number(match?.[3] ?? DEFAULT_PORT);
    if (host === undefined || port < 1 || port > 65_535) {
      throw refusal(`${JSON.stringify(address)} is not a host and port.`);
    }
    return { host, port };
  });
  if (!isValidPath(chroot)) throw refusal(`${JSON.stringify(chroot)} is not a valid chroot.`);
  return { servers, chroot };
}
