import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { newAuthority } from '../../support/certificates';

export const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER'] as const;
export type Mechanism = (typeof MECHANISMS)[number];

export const USER = 'alice';
export const PASSWORD = 'alice-secret';
const STORE_PASSWORD = 'changeit';

const MODULES = {
  PLAIN: 'plain.PlainLoginModule',
  'SCRAM-SHA-256': 'scram.ScramLoginModule',
  'SCRAM-SHA-512': 'scram.ScramLoginModule',
  OAUTHBEARER: 'oauthbearer.OAuthBearerLoginModule',
};

export function jaas(mechanism: Mechanism, options: Readonly<Record<string, string>> = {}): string {
  const pairs = Object.entries(options).map(([name, value]) => ` ${name}="${value}"`);
  return `org.apache.kafka.common.security.${MODULES[mechanism]} required${pairs.join('')};`;
}

/** The files of an authority, a broker and a user, as PEM and as PKCS#12. The stranger's have another authority. */
export function writeStores() {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-stores-'));
  const file = (name: string, content: string | Buffer) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const family = (name: string) => {
    const authority = newAuthority(`CN=${name}`);
    const user = authority.issue({ subject: `CN=${USER}` });
    return {
      ca: file(`${name}-ca.pem`, authority.certificate),
      cert: file(`${name}-user.pem`, user.certificate),
      key: file(`${name}-user.key`, user.key),
      trustStore: file(`${name}-ca.p12`, authority.trustStore(STORE_PASSWORD)),
      keyStore: file(`${name}-user.p12`, user.keyStore(STORE_PASSWORD)),
      brokerKeyStore: file(`${name}-broker.p12`, authority.issue().keyStore(STORE_PASSWORD)),
    };
  };
  const ours = family('ours');
  return {
    ours,
    strangers: family('strangers'),
    file,
    brokerSettings: {
      ...storeSettings('keystore', ours.brokerKeyStore),
      ...storeSettings('truststore', ours.trustStore),
    },
    remove: () => rmSync(folder, { recursive: true, force: true }),
  };
}

export type Stores = ReturnType<typeof writeStores>;

export function storeSettings(store: 'keystore' | 'truststore', path: string): Record<string, string> {
  return {
    [`ssl.${store}.type`]: 'PKCS12',
    [`ssl.${store}.location`]: path,
    [`ssl.${store}.password`]: STORE_PASSWORD,
  };
}
