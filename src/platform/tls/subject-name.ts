import type { X509Certificate } from 'node:crypto';
import { bytesOf, childAt, childrenOf, decodeDer, encodeDer, oidOf, type Asn1 } from './der';

/** RFC 2253 names only these. Any other, an e-mail address included, is printed by its number and in hex. */
const KEYWORDS: ReadonlyMap<string, string> = new Map([
  ['2.5.4.3', 'CN'],
  ['2.5.4.6', 'C'],
  ['2.5.4.7', 'L'],
  ['2.5.4.8', 'ST'],
  ['2.5.4.9', 'STREET'],
  ['2.5.4.10', 'O'],
  ['2.5.4.11', 'OU'],
  ['0.9.2342.19200300.100.1.1', 'UID'],
  ['0.9.2342.19200300.100.1.25', 'DC'],
]);

const Tag = { UTF8: 12, PRINTABLE: 19, TELETEX: 20, IA5: 22, GENERAL: 27, BMP: 30 } as const;
const CONTEXT_CLASS = 0x80;

/** As Java's X500Principal prints it, so that ACLs written for Kafka match. */
export function subjectOf(certificate: X509Certificate): string {
  const body = childAt(decodeDer(certificate.raw), 0);
  const hasVersion = (childAt(body, 0).tagClass as number) === CONTEXT_CLASS;
  return childrenOf(childAt(body, hasVersion ? 5 : 4))
    .map((part) => childrenOf(part).map(attributeText).join('+'))
    .reverse()
    .join(',');
}

function attributeText(attribute: Asn1): string {
  const oid = oidOf(childAt(attribute, 0));
  const value = childAt(attribute, 1);
  const keyword = KEYWORDS.get(oid);
  const text = keyword === undefined ? undefined : textOf(value);
  return `${keyword ?? oid}=${text === undefined ? `#${encodeDer(value).toString('hex')}` : escaped(text)}`;
}

function textOf(value: Asn1): string | undefined {
  switch (value.type as number) {
    case Tag.UTF8:
    case Tag.PRINTABLE:
    case Tag.IA5:
    case Tag.GENERAL:
      return bytesOf(value).toString('utf8');
    case Tag.TELETEX:
      return bytesOf(value).toString('latin1');
    case Tag.BMP:
      // The library has decoded this one.
      return typeof value.value === 'string' ? value.value : undefined;
    default:
      return undefined;
  }
}

function escaped(text: string): string {
  return text
    .replace(/[,=+<>#;"\\]/g, '\\$&')
    .replaceAll('\0', '\\00')
    .replace(/^[ \r]+|(?<![ \r])[ \r]+$/g, (blanks) => blanks.replace(/[ \r]/g, '\\$&'));
}
