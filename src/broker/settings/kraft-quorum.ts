import { quoted } from '../../base/settings/quoted';
import { invalidEntry, parseEntry, type SettingEntry } from '../../base/settings/setting-table';
import { anyText, listOf, splitList } from '../../base/settings/setting-types';
import type { Endpoint } from '../../metadata/cluster-image';
import { isLoopback, isWildcardAddress } from './listener-types';
import { unsupportedEntry } from './unsupported-settings';

const NO_QUORUM =
  "Millrace can't join a KRaft quorum. Set zookeeper.connect to form a cluster, or remove this setting to run alone.";

interface LocalNode {
  readonly id: number;
  readonly machineName: string;
  readonly usesZooKeeper: boolean;
  /** Bound and advertised, the controller's included. */
  readonly endpoints: readonly Endpoint[];
}

type Entries = ReadonlyMap<string, SettingEntry>;

function itemsOf(entry: SettingEntry | undefined): string[] {
  return entry ? [...new Set(splitList(parseEntry(anyText, entry).value))].filter((item) => item !== '') : [];
}

export function controllerListenerNames(entries: Entries): string[] {
  return itemsOf(entries.get('controller.listener.names')).map((name) => name.toUpperCase());
}

/**
 * KRaft settings may be ignored only where ZooKeeper joins the nodes instead, or where they describe a node that is its
 * own, sole controller. Otherwise each node would start alone, and take writes that the others never see.
 */
export function refuseSharedQuorum(entries: Entries, node: LocalNode): void {
  const rolesEntry = entries.get('process.roles');
  const roles = rolesEntry ? parseEntry(listOf('broker', 'controller'), rolesEntry).value : [];
  if (rolesEntry && roles.length === 1 && roles.includes('controller')) {
    const problem = 'makes this node a controller only, and Millrace is always a broker. Set it to broker,controller.';
    throw unsupportedEntry(rolesEntry, problem);
  }
  if (node.usesZooKeeper) return;
  if (rolesEntry && roles.length === 1)
    throw unsupportedEntry(rolesEntry, `leaves the controller to another node. ${NO_QUORUM}`);

  const controllerNames = controllerListenerNames(entries);
  const isOwnVoter = (voter: string): boolean | undefined => {
    const [, id] = /^(\d+)@.+:\d+$/.exec(voter) ?? [];
    return id === undefined ? undefined : Number(id) === node.id;
  };
  const isOwnAddress = (address: string): boolean | undefined => {
    const [, host, port] = /^\[?([^[\]]*)\]?:(\d+)$/.exec(address.toLowerCase()) ?? [];
    if (host === undefined) return undefined;
    const ownHosts = [node.machineName, ...node.endpoints.map((endpoint) => endpoint.host)];
    return (
      (host === '' ||
        isWildcardAddress(host) ||
        isLoopback(host) ||
        ownHosts.some((own) => own.toLowerCase() === host)) &&
      node.endpoints.some((own) => controllerNames.includes(own.listenerName) && own.port === Number(port))
    );
  };
  requireOnlySelf(entries.get('controller.quorum.voters'), 'id@host:port', isOwnVoter);
  requireOnlySelf(entries.get('controller.quorum.bootstrap.servers'), 'host:port', isOwnAddress);
}

/** `isSelf` gives undefined for an item that isn't in the right form. */
function requireOnlySelf(
  entry: SettingEntry | undefined,
  form: string,
  isSelf: (item: string) => boolean | undefined,
): void {
  const [first, ...others] = itemsOf(entry);
  if (entry === undefined || first === undefined) return;
  if (others.length > 0) throw unsupportedEntry(entry, `names ${others.length + 1} controllers. ${NO_QUORUM}`);
  const verdict = isSelf(first);
  if (verdict === undefined) throw invalidEntry(entry, `must be a list of ${form}, got ${quoted(first)}.`);
  if (!verdict) throw unsupportedEntry(entry, `names a controller on another node. ${NO_QUORUM}`);
}
