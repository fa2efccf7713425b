import { parseConnectString } from '../../base/zookeeper-address';
import { BROKERS } from '../../metadata/store-layout';
import { ZooKeeperStore } from '../../platform/zookeeper/zookeeper-store';
import { hasFault, type MetadataSession } from '../../ports/metadata-store';
import { hostAndPort } from '../../ports/network';
import type { Terminal } from '../shell/terminal';
import { DEFAULT_PORT } from './connection-flags';
import { addressIn, type ListenerChoice } from './registered-address';
import { retyped } from './retyped-command';

const SESSION_TIMEOUT_MS = 6000;
const CONNECTION_TIMEOUT_MS = 3000;
const MAX_CHROOTS_SEARCHED = 100;

/** The registered brokers' addresses, as a comma list. It only reads. */
export async function findBrokers(connectString: string, choice: ListenerChoice, terminal: Terminal): Promise<string> {
  const ensemble = parseConnectString(connectString);
  if ('problem' in ensemble) throw new Error(`--zookeeper ${ensemble.problem}`);
  const servers = ensemble.servers.map(({ host, port }) => hostAndPort(host, port)).join(',');
  const chroot = ensemble.chroot === '/' ? '' : ensemble.chroot;
  const brokerGuess = hostAndPort(ensemble.servers[0]?.host ?? 'localhost', DEFAULT_PORT);
  const direct = `Name a broker instead: ${retyped(terminal, '--zookeeper', ['--bootstrap-server', brokerGuess])}`;
  // A session under the chroot would create it.
  const store = new ZooKeeperStore({
    connectString: servers,
    sessionTimeoutMs: SESSION_TIMEOUT_MS,
    connectionTimeoutMs: CONNECTION_TIMEOUT_MS,
  });
  try {
    const session = await store.openSession();
    const addresses = await addressesUnder(session, chroot, choice);
    if (addresses.length > 0) return addresses.join(',');
    const other = await chrootWithBrokers(session);
    const advice = other === undefined ? direct : `Some are at --zookeeper ${servers}${other}`;
    throw new Error(`No broker is registered in ZooKeeper at ${servers}${chroot}. ${advice}`);
  } catch (cause) {
    if (hasFault(cause, 'refused')) {
      throw new Error(`ZooKeeper at ${servers}${chroot} shows its brokers only after a login. ${direct}`, { cause });
    }
    if (hasFault(cause, 'failed', 'closed'))
      throw new Error(`No ZooKeeper answered at ${servers}. ${direct}`, { cause });
    throw cause;
  } finally {
    await store.close();
  }
}

async function addressesUnder(session: MetadataSession, chroot: string, choice: ListenerChoice): Promise<string[]> {
  const folder = chroot + BROKERS;
  const addresses: string[] = [];
  for (const id of await session.children(folder)) {
    const node = await session.read(`${folder}/${id}`);
    if (node !== undefined) addresses.push(addressIn(node.data, `${folder}/${id}`, choice));
  }
  return addresses;
}

/** Only for advice: a tool never acts on a cluster that it wasn't pointed at. */
async function chrootWithBrokers(session: MetadataSession): Promise<string | undefined> {
  const childrenOf = (path: string): Promise<string[]> => session.children(path).catch(() => []);
  const names = (await childrenOf('/')).sort().slice(0, MAX_CHROOTS_SEARCHED);
  for (const chroot of ['', ...names.map((name) => `/${name}`)]) {
    if ((await childrenOf(chroot + BROKERS)).length > 0) return chroot;
  }
  return undefined;
}
