import { MillraceError } from '../../base/millrace-error';
import { withOverrides } from '../../base/settings/setting-table';
import type { ConfigOverrides } from '../../metadata/cluster-image';
import type { ClientAuth, TlsOptions } from '../../ports/tls';
import { tlsOptionsOf } from '../../ports/tls-settings';
import type { BrokerSettings } from '../settings/broker-settings';
import { listenerPrefix, type ListenerSettings } from '../settings/listener-settings';
import { TLS } from '../settings/sections/tls';

export interface ListenerOptions {
  readonly tls: TlsOptions;
  readonly clientAuth: ClientAuth;
  /** With this listener's own TLS settings in the place of the broker's. */
  readonly values: BrokerSettings;
}

/** `live` are this broker's live settings. Throws a MillraceError for settings that don't go together. */
export function listenerOptionsOf(
  settings: BrokerSettings,
  listenerName: string,
  { protocol, ownEntries }: ListenerSettings,
  live: ConfigOverrides,
): ListenerOptions {
  const prefix = listenerPrefix(listenerName);
  const own = new Map([...ownEntries].map(([name, { value }]) => [name, value]));
  for (const [name, text] of live) {
    if (name.toLowerCase().startsWith(prefix)) own.set(name.toLowerCase().slice(prefix.length), text);
  }
  const values = withOverrides(TLS, settings, own);
  const options = tlsOptionsOf(values, (name) => (own.has(name) ? prefix + name : name));
  if (options.keyStore === undefined) {
    const fix = 'Set ssl.keystore.location, or ssl.keystore.key and ssl.keystore.certificate.chain.';
    throw new MillraceError('INVALID_SETTING', `The listener ${listenerName} uses TLS, and has no key store. ${fix}`);
  }
  // As in Kafka, where older versions ignored it on SASL listeners.
  const clientAuth = protocol === 'SSL' || own.has('ssl.client.auth') ? values.sslClientAuth : 'none';
  return { tls: { ...options, handshakeTimeoutMs: values.millraceSslHandshakeTimeoutMs }, clientAuth, values };
}
