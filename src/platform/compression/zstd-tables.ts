/** One of the three state machines that a zstd block's sequences are coded with. Its arrays are indexed by state. */
export interface StateTable {
  /** The width of a state. */
  readonly stateBits: number;
  readonly symbols: readonly number[];
  /** The next state is `nextBase` plus the number in the stream's next `nextBits` bits. */
  readonly nextBits: readonly number[];
  readonly nextBase: readonly number[];
}

/** A share that stands for less than one state. It gets one, at the table's end. */
export const RARE = -1;
const MIN_STATE_BITS = 5;

/** Up to 24 bits, counted from the lowest of the first byte. Those outside the buffer are zero. */
export function bitsAt(bytes: Buffer, position: number, count: number): number {
  const at = position >> 3;
  const word =
    (bytes[at] ?? 0) | ((bytes[at + 1] ?? 0) << 8) | ((bytes[at + 2] ?? 0) << 16) | ((bytes[at + 3] ?? 0) << 24);
  return (word >>> (position & 7)) & ((1 << count) - 1);
}

export function tableOfOne(symbol: number): StateTable {
  return { stateBits: 0, symbols: [symbol], nextBits: [0], nextBase: [0] };
}

/** `shares` says how many of the states each symbol has. */
export function tableOf(shares: readonly number[], stateBits: number): StateTable {
  const size = 1 << stateBits;
  const symbols = new Array<number>(size).fill(0);
  let rareStart = size;
  for (const [symbol, share] of shares.entries()) if (share === RARE) symbols[--rareStart] = symbol;
  const stride = (size >> 1) + (size >> 3) + 3;
  let state = 0;
  for (const [symbol, share] of shares.entries()) {
    for (let left = share; left > 0; left--) {
      symbols[state] = symbol;
      do state = (state + stride) & (size - 1);
      while (state >= rareStart);
    }
  }
  const ranks = shares.map(Math.abs);
  const nextBits: number[] = [];
  const nextBase: number[] = [];
  for (const symbol of symbols) {
    const rank = ranks[symbol] ?? 1;
    ranks[symbol] = rank + 1;
    const bits = stateBits - (31 - Math.clz32(rank));
    nextBits.push(bits);
    nextBase.push((rank << bits) - size);
  }
  return { stateBits, symbols, nextBits, nextBase };
}

/** Reads a table that a block describes. Undefined if the description is malformed. */
export function readTable(
  block: Buffer,
  start: number,
  { symbolCount, maxStateBits }: { readonly symbolCount: number; readonly maxStateBits: number },
): { table: StateTable; end: number } | undefined {
  let position = start * 8;
  const take = (count: number): number => bitsAt(block, (position += count) - count, count);
  const stateBits = take(4) + MIN_STATE_BITS;
  if (stateBits > maxStateBits) return undefined;
  const shares: number[] = [];
  for (let statesLeft = 1 << stateBits; statesLeft > 0;) {
    // A number up to statesLeft + 1. The codes that this leaves unused let the smallest numbers be a bit shorter.
    const shortBits = 31 - Math.clz32(statesLeft + 1);
    const shortCount = (2 << shortBits) - (statesLeft + 2);
    let value = take(shortBits);
    if (value >= shortCount && take(1) === 1) value += (1 << shortBits) - shortCount;
    const share = value - 1;
    shares.push(share);
    statesLeft -= Math.abs(share);
    for (let zeros = share === 0 ? 3 : 0; zeros === 3 && shares.length <= symbolCount;) {
      zeros = take(2);
      for (let count = 0; count < zeros; count++) shares.push(0);
    }
    if (shares.length > symbolCount) return undefined;
  }
  return { table: tableOf(shares, stateBits), end: Math.ceil(position / 8) };
}
