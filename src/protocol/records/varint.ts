// Records hold signed numbers in zigzag form, seven bits a byte, low bits first. The sign is kept apart from the
// magnitude here, because a whole zigzag value can need 54 bits.

// Most numbers are below these, and take a path without divisions.
const ONE_BYTE_LIMIT = 1 << 6;
const TWO_BYTE_LIMIT = 1 << 13;

export function varintBytes(value: number): number {
  if (value >= 0 && value < TWO_BYTE_LIMIT) return value < ONE_BYTE_LIMIT ? 1 : 2;
  let bytes = 1;
  for (let rest = Math.floor(magnitudeOf(value) / 64); rest > 0; rest = Math.floor(rest / 128)) bytes++;
  return bytes;
}

/** Writes any safe integer, and returns the position after it. */
export function writeVarint(buffer: Buffer, at: number, value: number): number {
  if (value >= 0 && value < TWO_BYTE_LIMIT) {
    if (value < ONE_BYTE_LIMIT) {
      buffer[at] = value << 1;
      return at + 1;
    }
    buffer[at] = (value << 1) | 0x80;
    buffer[at + 1] = value >> 6;
    return at + 2;
  }
  const magnitude = magnitudeOf(value);
  let position = at;
  let group = (magnitude % 64) * 2 + (value < 0 ? 1 : 0);
  for (let rest = Math.floor(magnitude / 64); rest > 0; rest = Math.floor(rest / 128)) {
    buffer[position++] = group | 0x80;
    group = rest % 128;
  }
  buffer[position] = group;
  return position + 1;
}

function magnitudeOf(value: number): number {
  return value < 0 ? -value - 1 : value;
}
