import type { MillraceError } from '../../base/millrace-error';
import { invalidEntry, type SettingEntry } from '../../base/settings/setting-table';
import type { Endpoint } from '../../metadata/cluster-image';
import type { BrokerSettings, BrokerTableValues } from './broker-settings';
import { isWildcardAddress } from './listener-types';

type ListenerSettings = Pick<BrokerSettings, 'listeners' | 'advertisedListeners' | 'interBrokerListenerName'>;

/** Checks the listener settings against each other, and leaves out those of a KRaft controller. */
export function resolveListeners(
  values: BrokerTableValues,
  { controllerNames, machineName }: { controllerNames: readonly string[]; machineName: string },
  entryOf: (name: string) => SettingEntry,
): ListenerSettings {
  const invalid = (name: string, problem: string): MillraceError => invalidEntry(entryOf(name), problem);
  const isInUse = ({ listenerName }: Endpoint): boolean => !controllerNames.includes(listenerName);

  const listeners = values.listeners
    .filter(isInUse)
    .map((listener) => (isWildcardAddress(listener.host) ? { ...listener, host: '' } : listener));
  const names = listeners.map(({ listenerName }) => listenerName);
  if (names.length === 0) throw invalid('listeners', "has only the controller's listener. Add one for clients.");

  for (const [index, listener] of listeners.entries()) {
    const { listenerName, port } = listener;
    const protocol = values.listenerSecurityProtocolMap.get(listenerName);
    if (protocol === undefined) {
      const fix = `Add ${listenerName}:PLAINTEXT to listener.security.protocol.map.`;
      throw invalid('listeners', `has ${listenerName}, whose protocol is unknown. ${fix}`);
    }
    if (listeners.slice(0, index).some((earlier) => sharePort(earlier, listener))) {
      throw invalid('listeners', `has port ${port} twice. Give each listener a port of its own.`);
    }
  }

  const advertised = (values.advertisedListeners ?? []).filter(isInUse);
  for (const { listenerName, host } of advertised) {
    if (!names.includes(listenerName)) {
      throw invalid('advertised.listeners', `has ${listenerName}, but the listeners are ${names.join(', ')}.`);
    }
    if (isWildcardAddress(host)) {
      throw invalid('advertised.listeners', `has ${host}, which no client can reach. Give a host name or an address.`);
    }
  }

  const isAlone = values.zookeeperConnect === null;
  const { securityInterBrokerProtocol: interBrokerProtocol } = values;
  if (interBrokerProtocol !== null) {
    const name = 'security.inter.broker.protocol';
    if (values.interBrokerListenerName !== null) {
      throw invalid(name, 'and inter.broker.listener.name are both set. Keep one of the two.');
    }
    const isMappedToItself = values.listenerSecurityProtocolMap.get(interBrokerProtocol) === interBrokerProtocol;
    if (!names.includes(interBrokerProtocol) || !isMappedToItself) {
      const fix = `Set inter.broker.listener.name to one of ${names.join(', ')} instead.`;
      throw invalid(name, `needs a listener whose name and protocol are ${interBrokerProtocol}. ${fix}`);
    }
  }
  const interBrokerListenerName =
    values.interBrokerListenerName?.toUpperCase() ?? interBrokerProtocol ?? evidentListener(names, isAlone);
  if (interBrokerListenerName === undefined) {
    throw invalid('listeners', `has ${names.join(', ')}. Name the one for brokers in inter.broker.listener.name.`);
  }
  if (!names.includes(interBrokerListenerName)) {
    throw invalid('inter.broker.listener.name', `must be one of the listeners: ${names.join(', ')}.`);
  }

  const advertisedListeners = listeners
    .map((listener) => advertised.find(({ listenerName }) => listenerName === listener.listenerName) ?? listener)
    // The address that a client came in on says nothing about where another broker is.
    .map((endpoint) => (endpoint.host === '' && !isAlone ? { ...endpoint, host: machineName } : endpoint));
  return { listeners, advertisedListeners, interBrokerListenerName };
}

/** In a cluster, a guess between several could put the brokers' own requests on the public one. */
function evidentListener(names: readonly string[], isAlone: boolean): string | undefined {
  if (names.includes('PLAINTEXT')) return 'PLAINTEXT';
  return isAlone || names.length === 1 ? names[0] : undefined;
}

/** As in Kafka, one IPv4 address and one IPv6 address may use the same port. */
function sharePort(left: Endpoint, right: Endpoint): boolean {
  if (left.port !== right.port || left.port === 0) return false;
  const hosts = [left.host, right.host];
  return !(hosts.some((host) => /^[\d.]+$/.test(host)) && hosts.some((host) => host.includes(':')));
}
