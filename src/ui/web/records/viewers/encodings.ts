import type { ByteArray } from './content';

export const BYTES_PER_HEX_LINE = 16;

/** Few enough to be passed as the arguments of one call. */
const BYTES_PER_CALL = 8192;

export function fromBase64(base64: string): ByteArray {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

export function toBase64(bytes: ByteArray): string {
  let binary = '';
  for (let start = 0; start < bytes.length; start += BYTES_PER_CALL) {
    binary += String.fromCharCode(...bytes.subarray(start, start + BYTES_PER_CALL));
  }
  return btoa(binary);
}

export function toHex(bytes: ByteArray): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join(' ');
}

/** Null unless it is pairs of digits, with any white space between the pairs. */
export function fromHex(hex: string): ByteArray | null {
  if (hex.split(/\s+/).some((run) => run.length % 2 !== 0 || /[^\da-f]/i.test(run))) return null;
  return Uint8Array.from(hex.match(/\S\S/g) ?? [], (pair) => parseInt(pair, 16));
}

interface HexLine {
  readonly position: string;
  readonly hex: string;
  readonly ascii: string;
}

export function hexLines(bytes: ByteArray, start: number, end: number): HexLine[] {
  const lines: HexLine[] = [];
  for (let position = start; position < Math.min(end, bytes.length); position += BYTES_PER_HEX_LINE) {
    const line = bytes.subarray(position, position + BYTES_PER_HEX_LINE);
    lines.push({
      position: position.toString(16).padStart(8, '0'),
      hex: toHex(line).padEnd(BYTES_PER_HEX_LINE * 3 - 1),
      ascii: String.fromCharCode(...line.map((byte) => (byte >= 0x20 && byte < 0x7f ? byte : 0x2e))),
    });
  }
  return lines;
}

/** Like `slice`, but a surrogate pair on a boundary goes whole to the earlier piece. */
export function textPiece(text: string, start: number, end: number): string {
  const afterPair = (index: number): number => ((text.codePointAt(index - 1) ?? 0) > 0xffff ? index + 1 : index);
  return text.slice(afterPair(start), afterPair(end));
}
