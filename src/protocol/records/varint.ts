// Records hold signed numbers in zigzag form, seven bits a byte, low bits first. The sign is kept apart from the
// magnitude here, because a whole zigzag value can need 54 bits.

export function varintBytes(value: number): number {
  let bytes = 1;
  for (let rest = Math.floor(magnitudeOf(value) / 64); rest > 0; rest = Math.floor(rest / 128)) bytes++;
  return bytes;
}

/** Writes any safe integer, and returns the position after it. */
export function writeVarint(buffer: Buffer, at: number, value: number): number {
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
