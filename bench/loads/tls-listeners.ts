import type { Settings } from '../../test/interop/peers/broker-process';
import { freePort, LOOPBACK } from '../../test/interop/peers/loopback';
import { newAuthority } from '../../test/support/certificates';

/** A second listener for each broker of one cluster. Brokers keep to the plain one among themselves. */
export interface TlsListeners {
  /** Of one of them. */
  readonly address: string;
  readonly trustedCertificate: string;
  /** Call it once for each broker, with its plain listener. */
  readonly settingsWith: (listener: string) => Settings;
}

export async function newTlsListeners(brokerCount: number): Promise<TlsListeners> {
  const addresses: string[] = [];
  while (addresses.length < brokerCount) addresses.push(`${LOOPBACK}:${await freePort()}`);
  const authority = newAuthority();
  const stores = authority.issue().settings();
  return {
    address: addresses[0],
    trustedCertificate: authority.certificate,
    settingsWith(listener) {
      const listeners = `${listener},SSL://${addresses.shift()}`;
      return {
        listeners,
        'advertised.listeners': listeners,
        'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,SSL:SSL,CONTROLLER:PLAINTEXT',
        'ssl.enabled.protocols': 'TLSv1.3',
        'ssl.cipher.suites': 'TLS_AES_128_GCM_SHA256',
        ...stores,
      };
    },
  };
}
