import { createHash, createHmac, randomBytes, X509Certificate } from 'node:crypto';
import {
  der,
  issueCertificate,
  oid,
  sequence,
  type CertificateRequest,
  type Issued,
} from '../../src/testing/certificates';

const LOOPBACK_HOSTS = ['localhost', '127.0.0.1', '::1'];

export interface Leaf extends Issued {
  /** Its certificate, then those of any intermediate authorities. */
  readonly chain: string;
  encryptedKey(password: string): string;
  /** PKCS#12. Java opens it too. */
  keyStore(password: string, keyPassword?: string): Buffer;
  /** For a broker or a Java client: the key, its chain, and trust in its root, all inline. */
  settings(): Record<string, string>;
}

export interface Authority extends Issued {
  /** By default for `CN=localhost` and the loopback addresses, as a server and as a client. */
  issue(request?: Partial<CertificateRequest>): Leaf;
  intermediate(subject: string): Authority;
  /** PKCS#12. Java opens it too. */
  trustStore(password: string): Buffer;
}

export function newAuthority(subject = 'CN=Test CA'): Authority {
  const root = issueCertificate({ subject, isAuthority: true });
  return authorityOf(root, root, []);
}

function authorityOf(issuer: Issued, root: Issued, intermediates: Issued[]): Authority {
  return {
    ...issuer,
    intermediate(subject) {
      const next = issueCertificate({ subject, isAuthority: true }, issuer);
      return authorityOf(next, root, [next, ...intermediates]);
    },
    trustStore: (password) => pkcs12(password, [certificateBag(issuer, friendlyName('ca'), TRUSTED_BY_JAVA)]),
    issue(request) {
      const leaf = issueCertificate({ subject: 'CN=localhost', hosts: LOOPBACK_HOSTS, ...request }, issuer);
      const chain = [leaf, ...intermediates].map(({ certificate }) => certificate).join('');
      const encryption = (passphrase: string) => ({ type: 'pkcs8', cipher: 'aes-256-cbc', passphrase }) as const;
      return {
        ...leaf,
        chain,
        encryptedKey: (password) => String(leaf.privateKey.export({ format: 'pem', ...encryption(password) })),
        keyStore(password, keyPassword = password) {
          const marks = [friendlyName('key'), attribute('1.2.840.113549.1.9.21', der(0x04, randomBytes(8)))];
          return pkcs12(password, [
            bag(2, leaf.privateKey.export({ format: 'der', ...encryption(keyPassword) }), marks),
            certificateBag(leaf, ...marks),
            ...[...intermediates, root].map((one) => certificateBag(one)),
          ]);
        },
        settings: () => ({
          'ssl.keystore.type': 'PEM',
          'ssl.keystore.key': oneLine(leaf.key),
          'ssl.keystore.certificate.chain': oneLine(chain),
          'ssl.truststore.type': 'PEM',
          'ssl.truststore.certificates': oneLine(root.certificate),
        }),
      };
    },
  };
}

/** So that it can go into a properties file as it is. */
function oneLine(pem: string): string {
  return pem.trim().replaceAll('\n', ' ');
}

const attribute = (type: string, value: Buffer) => sequence(oid(type), der(0x31, value));
const utf16 = (text: string) => Buffer.from(text, 'utf16le').swap16();
const friendlyName = (name: string) => attribute('1.2.840.113549.1.9.20', der(0x1e, utf16(name)));
const data = (content: Buffer) => sequence(oid('1.2.840.113549.1.7.1'), der(0xa0, der(0x04, content)));
const TRUSTED_BY_JAVA = attribute('2.16.840.1.113894.746875.1.1', oid('2.5.29.37.0'));

function bag(type: number, value: Buffer, attributes: Buffer[]): Buffer {
  const marks = attributes.length === 0 ? [] : [der(0x31, ...attributes)];
  return sequence(oid(`1.2.840.113549.1.12.10.1.${type}`), der(0xa0, value), ...marks);
}

function certificateBag({ certificate }: Issued, ...attributes: Buffer[]): Buffer {
  const content = der(0xa0, der(0x04, new X509Certificate(certificate).raw));
  return bag(3, sequence(oid('1.2.840.113549.1.9.22.1'), content), attributes);
}

/** With its certificates unencrypted, and a MAC whose key takes one round of RFC 7292's derivation. */
function pkcs12(password: string, bags: Buffer[]): Buffer {
  const safes = sequence(data(sequence(...bags)));
  const salt = randomBytes(16);
  const secret = utf16(`${password}\0`);
  const input = [Buffer.alloc(64, 3), Buffer.alloc(64, salt), Buffer.alloc(Math.ceil(secret.length / 64) * 64, secret)];
  const key = createHash('sha256').update(Buffer.concat(input)).digest();
  const mac = der(0x04, createHmac('sha256', key).update(safes).digest());
  const digest = sequence(sequence(oid('2.16.840.1.101.3.4.2.1'), der(0x05)), mac);
  return sequence(der(0x02, Buffer.from([3])), data(safes), sequence(digest, der(0x04, salt)));
}
