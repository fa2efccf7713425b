import type { asn1 } from 'node-forge';
import { loadPackage } from '../load-package';

export type Asn1 = asn1.Asn1;

/** The bytes are not the structure that was expected. */
export class MalformedDerError extends Error {}

function codec(): typeof asn1 {
  return loadPackage('node-forge/lib/asn1.js') as typeof asn1;
}

/** Takes BER too, which some writers of PKCS#12 use. */
export function decodeDer(bytes: Buffer): Asn1 {
  const options = { strict: true, parseAllBytes: false, decodeBitStrings: false };
  try {
    return codec().fromDer(bytes.toString('latin1'), options as unknown as boolean);
  } catch (cause) {
    throw new MalformedDerError('not DER', { cause });
  }
}

export function encodeDer(node: Asn1): Buffer {
  return Buffer.from(codec().toDer(node).getBytes(), 'latin1');
}

export function childrenOf({ value }: Asn1): Asn1[] {
  if (typeof value === 'string') throw new MalformedDerError('a value has no parts');
  return value;
}

/** Goes down by the index at each level. */
export function childAt(node: Asn1, ...path: number[]): Asn1 {
  return path.reduce((parent, index) => {
    const child = childrenOf(parent)[index];
    if (child === undefined) throw new MalformedDerError('a part is missing');
    return child;
  }, node);
}

/** BER may split a string into pieces. */
export function bytesOf({ value }: Asn1): Buffer {
  return typeof value === 'string' ? Buffer.from(value, 'latin1') : Buffer.concat(value.map(bytesOf));
}

export function oidOf(node: Asn1): string {
  return codec().derToOid(bytesOf(node).toString('latin1'));
}

export function integerOf(node: Asn1): number {
  return bytesOf(node).reduce((total, byte) => total * 256 + byte, 0);
}
