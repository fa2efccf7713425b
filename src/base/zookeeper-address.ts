import { MAX_PORT } from './ip-address';
import { refusal, type Refusal } from './settings/setting-types';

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
const MAX_CHROOT_CHARACTERS = 1024;
const ADDRESS = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d+))?$/i;
/** ZooKeeper itself refuses most of these. A comma or a colon means that a server was written after the chroot. */
const UNFIT_FOR_CHROOT = /[\p{Cc}\u{d800}-\u{f8ff}\u{fff0}-\u{10ffff},:]/u;
const EXAMPLE = 'Write it like zk1:2181,zk2:2181/millrace.';

/** Reads a `zookeeper.connect`. */
export function parseConnectString(text: string): Ensemble | Refusal {
  // The other messages quote a part of the text, which could be a part of the password.
  if (text.includes('@')) return { problem: `can't hold an @ or a login. ${EXAMPLE}` };
  const slash = text.indexOf('/');
  const chroot = slash < 0 ? '/' : text.slice(slash).trim();
  const servers: ServerAddress[] = [];
  for (const address of (slash < 0 ? text : text.slice(0, slash)).split(',')) {
    const [, ipv6, name, digits = DEFAULT_PORT] = ADDRESS.exec(address.trim()) ?? [];
    const host = ipv6 ?? name;
    const port = Number(digits);
    if (host === undefined || port < 1 || port > MAX_PORT) return refusal('a list of host:port', address, EXAMPLE);
    servers.push({ host, port });
  }
  if (!isValidChroot(chroot)) return refusal('a list of servers, then one valid chroot', chroot, EXAMPLE);
  return { servers, chroot };
}

function isValidChroot(chroot: string): boolean {
  if (chroot === '/') return true;
  if (chroot.length > MAX_CHROOT_CHARACTERS || UNFIT_FOR_CHROOT.test(chroot)) return false;
  const names = chroot.slice(1).split('/');
  return names[0] !== 'zookeeper' && names.every((name) => !['', '.', '..'].includes(name));
}
