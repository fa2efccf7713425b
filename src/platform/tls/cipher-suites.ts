import type { SecureContextOptions } from 'node:tls';
import { MillraceError } from '../../base/millrace-error';
import type { TlsOptions } from '../../ports/tls';

type Versions = Pick<SecureContextOptions, 'minVersion' | 'maxVersion' | 'ciphers'>;

/** As in Java, a version that has no suite in the list is off. */
export function versionsAndCiphers({ protocols = ['TLSv1.2', 'TLSv1.3'], cipherSuites = [] }: TlsOptions): Versions {
  const versionOf = (suite: string): string => (suite.includes('_WITH_') ? 'TLSv1.2' : 'TLSv1.3');
  const allows = (version: string): boolean =>
    protocols.includes(version) && (cipherSuites.length === 0 || cipherSuites.map(versionOf).includes(version));
  if (!allows('TLSv1.2') && !allows('TLSv1.3')) {
    const problem = 'ssl.cipher.suites has no suite for a version in ssl.enabled.protocols. Add one to either.';
    throw new MillraceError('INVALID_SETTING', problem);
  }
  return {
    minVersion: allows('TLSv1.2') ? 'TLSv1.2' : 'TLSv1.3',
    maxVersion: allows('TLSv1.3') ? 'TLSv1.3' : 'TLSv1.2',
    ...(cipherSuites.length > 0 && { ciphers: cipherSuites.map(openSslName).join(':') }),
  };
}

/** The suites of TLS 1.3 have the same names in both. */
function openSslName(suite: string): string {
  if (!suite.includes('_WITH_')) return suite;
  return suite
    .replace(/^TLS_(?:RSA_WITH_)?|WITH_|CBC_|(?<=POLY1305)_SHA256/g, '')
    .replace('AES_', 'AES')
    .replaceAll('_', '-');
}
