import { required } from '../../base/assert';
import { MillraceError } from '../../base/millrace-error';
import type { ClientHost } from '../../ports/host';
import type { TlsContext } from '../../ports/tls';
import { tlsOptionsOf } from '../../ports/tls-settings';
import type { ClientMechanism } from '../../rpc/sasl/client-mechanism';
import { configuredMechanism, MECHANISMS } from '../../rpc/sasl/configured-mechanism';
import type { SecurityOptions } from '../api/security';
import type { CONNECTION_SETTINGS } from '../settings/connection-settings';
import {
  asSettingErrors,
  checkListenerNames,
  invalidSetting,
  type GivenSetting,
  type ReadSettings,
} from '../settings/read-settings';
import { SECURITY_SETTINGS, type Security } from '../settings/security-settings';
import { mechanismOf } from './sasl-option';
import { storesOf } from './ssl-option';

type Read = ReadSettings<typeof CONNECTION_SETTINGS & typeof SECURITY_SETTINGS>;

const PROTOCOL = 'security.protocol';

/** The settings that a client hands down. Its stores are read here, once. The signal ends a request for a token. */
export function withSecurity(
  caller: string,
  read: Read,
  options: SecurityOptions,
  host: ClientHost,
  signal: AbortSignal,
): GivenSetting[] {
  const security: Security = {
    tls: isOn('ssl', caller, read, options, host) ? contextOf(caller, read, options, host) : undefined,
    login: isOn('sasl', caller, read, options, host) ? loginOf(caller, read, options, host, signal) : undefined,
  };
  const others = read.given.filter(({ name }) => !Object.hasOwn(SECURITY_SETTINGS, name));
  const addresses = others.findLast(({ name }) => name === 'bootstrap.servers');
  checkListenerNames(required(addresses, 'the addresses'), security);
  return [...others, { name: PROTOCOL, shownName: PROTOCOL, value: '', origin: caller, security }];
}

/** The option in code wins over a file's protocol. */
function isOn(part: 'ssl' | 'sasl', caller: string, read: Read, options: SecurityOptions, host: ClientHost): boolean {
  const { securityProtocol } = read.values;
  const isStated = securityProtocol.includes(part.toUpperCase());
  if (options[part] !== undefined) {
    const isWanted = options[part] !== false;
    if (isWanted === isStated || !read.isOwn(PROTOCOL)) return isWanted;
    throw read.refuse(PROTOCOL, `is ${securityProtocol}, which the option ${part} contradicts. Leave it out.`);
  }
  const idle = read.isGiven(PROTOCOL) ? undefined : read.given.findLast(({ name }) => name.startsWith(`${part}.`));
  if (idle?.origin === caller) {
    throw invalidSetting(caller, `${idle.shownName} has no effect without securityProtocol. Set that too.`);
  }
  if (idle !== undefined) {
    host.logger.warn('A setting has no effect without security.protocol', { name: idle.name, origin: idle.origin });
  }
  return isStated;
}

function contextOf(caller: string, { values, given }: Read, { ssl }: SecurityOptions, host: ClientHost): TlsContext {
  const stores = asSettingErrors(() => storesOf(caller, ssl));
  for (const [store, prefix] of [
    [stores.trustStore, 'ssl.truststore.'],
    [stores.keyStore, 'ssl.key'],
  ] as const) {
    const clash = given.find(({ name, origin }) => origin === caller && name.startsWith(prefix));
    if (store && clash) throw invalidSetting(caller, `ssl and ${clash.shownName} both give that store. Keep one.`);
  }
  const shownNameOf = (wanted: string): string => given.findLast(({ name }) => name === wanted)?.shownName ?? wanted;
  const handshakeTimeoutMs = values.socketConnectionSetupTimeoutMs;
  return readingStores(caller, () =>
    host.tls.load({ ...tlsOptionsOf(values, shownNameOf), ...stores, handshakeTimeoutMs }),
  );
}

function readingStores<Result>(caller: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw error instanceof MillraceError ? invalidSetting(caller, error.message) : error;
  }
}

function loginOf(
  caller: string,
  { values, given }: Read,
  { sasl }: SecurityOptions,
  host: ClientHost,
  signal: AbortSignal,
): ClientMechanism {
  if (sasl !== undefined) {
    const clash = given.find(({ name, origin }) => origin === caller && name.startsWith('sasl.'));
    if (clash) throw invalidSetting(caller, `sasl and ${clash.shownName} are two ways to log in. Keep one.`);
    return asSettingErrors(() => mechanismOf(caller, sasl, host.crypto));
  }
  const { origin } = required(
    given.findLast(({ name }) => name === PROTOCOL),
    'the protocol',
  );
  const { saslMechanism } = values;
  if (saslMechanism === null) {
    throw invalidSetting(origin, `${values.securityProtocol} needs sasl.mechanism: ${MECHANISMS.join(', ')}.`);
  }
  const mechanism = readingStores(caller, () => configuredMechanism(saslMechanism, values, host, signal));
  if ('problem' in mechanism) throw invalidSetting(origin, mechanism.problem);
  return mechanism;
}
