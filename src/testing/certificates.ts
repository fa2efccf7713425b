import { createPublicKey, generateKeyPairSync, randomBytes, sign, type KeyObject } from 'node:crypto';
import { isIPv4, isIPv6 } from 'node:net';

const DAY_MS = 24 * 60 * 60 * 1000;

const ATTRIBUTES: Readonly<Record<string, string>> = {
  CN: '2.5.4.3',
  C: '2.5.4.6',
  L: '2.5.4.7',
  ST: '2.5.4.8',
  O: '2.5.4.10',
  OU: '2.5.4.11',
};
const USAGES = { server: '1.3.6.1.5.5.7.3.1', client: '1.3.6.1.5.5.7.3.2' } as const;

export interface CertificateRequest {
  /** Such as `CN=alice,O=Acme`, with nothing that needs escaping. Or a whole name as DER. */
  readonly subject: string | Buffer;
  /** Host names and addresses. */
  readonly hosts?: readonly string[] | undefined;
  readonly isAuthority?: boolean | undefined;
  /** Both by default. */
  readonly usage?: keyof typeof USAGES | undefined;
  /** By default from a day ago, and for ten years. */
  readonly validFromMs?: number | undefined;
  readonly expiresAtMs?: number | undefined;
  /** By default a new one on P-256, which is quick to make. */
  readonly privateKey?: KeyObject | undefined;
}

export interface Issued {
  readonly privateKey: KeyObject;
  /** The subject, as DER. */
  readonly name: Buffer;
  /** As PEM. */
  readonly key: string;
  readonly certificate: string;
}

/** One DER value. */
export function der(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  const size = [];
  for (let rest = content.length; rest > 0; rest >>>= 8) size.unshift(rest & 0xff);
  const length = content.length < 0x80 ? [content.length] : [0x80 | size.length, ...size];
  return Buffer.concat([Buffer.from([tag, ...length]), content]);
}

export const sequence = (...parts: Buffer[]): Buffer => der(0x30, ...parts);

export function oid(dotted: string): Buffer {
  const [first = 0, second = 0, ...arcs] = dotted.split('.').map(Number);
  const bytes = [first * 40 + second, ...arcs].flatMap((arc) => {
    const digits = [arc & 0x7f];
    for (let rest = arc >>> 7; rest > 0; rest >>>= 7) digits.unshift(0x80 | (rest & 0x7f));
    return digits;
  });
  return der(0x06, Buffer.from(bytes));
}

/** Node reads certificates, but can't write them. Without an issuer it signs itself. An issuer's key must be on a curve. */
export function issueCertificate(request: CertificateRequest, issuer?: Issued): Issued {
  const { subject, hosts = [], isAuthority = false, usage } = request;
  const { validFromMs = Date.now() - DAY_MS, expiresAtMs = Date.now() + 3650 * DAY_MS } = request;
  const privateKey = request.privateKey ?? generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey;
  const name = typeof subject === 'string' ? nameOf(subject) : subject;
  const usages = usage === undefined ? Object.values(USAGES) : [USAGES[usage]];
  const yes = der(0x01, Buffer.from([0xff]));
  const extensions = [
    sequence(oid('2.5.29.19'), yes, der(0x04, isAuthority ? sequence(yes) : sequence())),
    ...(isAuthority ? [] : [sequence(oid('2.5.29.37'), der(0x04, sequence(...usages.map(oid))))]),
    ...(hosts.length === 0 ? [] : [sequence(oid('2.5.29.17'), der(0x04, sequence(...hosts.map(hostOf))))]),
  ];
  const ecdsaWithSha256 = sequence(oid('1.2.840.10045.4.3.2'));
  const body = sequence(
    der(0xa0, der(0x02, Buffer.from([2]))),
    der(0x02, Buffer.from([1]), randomBytes(12)),
    ecdsaWithSha256,
    issuer?.name ?? name,
    sequence(timeOf(validFromMs), timeOf(expiresAtMs)),
    name,
    createPublicKey(privateKey).export({ format: 'der', type: 'spki' }),
    der(0xa3, sequence(...extensions)),
  );
  const signature = der(0x03, Buffer.from([0]), sign('sha256', body, issuer?.privateKey ?? privateKey));
  const base64 = sequence(body, ecdsaWithSha256, signature).toString('base64');
  return {
    privateKey,
    name,
    key: privateKey.export({ format: 'pem', type: 'pkcs8' }).toString(),
    certificate: `-----BEGIN CERTIFICATE-----\n${base64.replace(/.{1,64}/g, '$&\n')}-----END CERTIFICATE-----\n`,
  };
}

function nameOf(subject: string): Buffer {
  const parts = subject.split(',').map((part) => {
    const [, keyword = '', value = ''] = /^\s*(\w+)=(.*)$/s.exec(part) ?? [];
    const type = ATTRIBUTES[keyword];
    if (type === undefined)
      throw new Error(`A subject's parts are ${Object.keys(ATTRIBUTES).join(', ')}, as in CN=alice.`);
    return der(0x31, sequence(oid(type), der(keyword === 'C' ? 0x13 : 0x0c, Buffer.from(value))));
  });
  return sequence(...parts.reverse());
}

function hostOf(host: string): Buffer {
  if (isIPv4(host)) return der(0x87, Buffer.from(host.split('.').map(Number)));
  if (!isIPv6(host)) return der(0x82, Buffer.from(host));
  const [start = '', end = ''] = host
    .split('::')
    .map((half) => half.replace(/([\da-f]+):?/gi, (_all, group: string) => group.padStart(4, '0')));
  return der(0x87, Buffer.from(start + end.padStart(32 - start.length, '0'), 'hex'));
}

/** Years before 2050 have two digits. */
function timeOf(timeMs: number): Buffer {
  const digits = `${new Date(timeMs).toISOString().replace(/\D/g, '').slice(0, 14)}Z`;
  return digits < '2050' ? der(0x17, Buffer.from(digits.slice(2))) : der(0x18, Buffer.from(digits));
}
