/** What a table's symbols stand for: a least value, to which a number of extra bits from the stream is added. */
export interface Alphabet {
  readonly leastValues: Int32Array;
  readonly extraBits: Int32Array;
  readonly maxStateBits: number;
}

/** A share that stands for less than one state. It gets one, at the table's end. */
export const RARE = -1;
const MIN_STATE_BITS = 5;
/** Where the parts of a state's entry are. The next state is its base plus the number in the stream's next bits. */
export const Entry = { nextBits: 0, extraBits: 1, nextBase: 2, leastValue: 4, bytes: 8 } as const;

/** Up to 24 bits, counted from the lowest of the first byte. Those outside the buffer are zero. */
export function bitsAt(bytes: Buffer, position: number, count: number): number {
  const at = position >> 3;
  const word =
    (bytes[at] ?? 0) | ((bytes[at + 1] ?? 0) << 8) | ((bytes[at + 2] ?? 0) << 16) | ((bytes[at + 3] ?? 0) << 24);
  return (word >>> (position & 7)) & ((1 << count) - 1);
}

/** A stream is read backwards, from below the highest bit that is set. −1 if its last byte has none. */
export function streamTop(bytes: Buffer, end: number): number {
  const last = bytes[end - 1] ?? 0;
  return last === 0 ? -1 : end * 8 + 23 - Math.clz32(last);
}

/** Each symbol begins where the one before it ends. */
export function alphabetOf(firstValue: number, extraBits: readonly number[], maxStateBits: number): Alphabet {
  const leastValues = extraBits.map((_, symbol) =>
    extraBits.slice(0, symbol).reduce((sum, bits) => sum + 2 ** bits, firstValue),
  );
  return { leastValues: Int32Array.from(leastValues), extraBits: Int32Array.from(extraBits), maxStateBits };
}

/** One of the state machines that a zstd block is coded with. */
export class StateTable {
  /** The width of a state. Undefined while the table is empty. */
  stateBits: number | undefined;
  private readonly symbols: Uint8Array;
  private readonly runStarts: Uint8Array;
  private readonly ranks: Int32Array;

  constructor(
    private readonly alphabet: Alphabet,
    private readonly entries: DataView = new DataView(new ArrayBuffer(Entry.bytes << alphabet.maxStateBits)),
  ) {
    this.symbols = new Uint8Array(1 << alphabet.maxStateBits);
    this.runStarts = new Uint8Array(1 << alphabet.maxStateBits);
    this.ranks = new Int32Array(alphabet.extraBits.length);
  }

  leastValue(state: number): number {
    return this.entries.getInt32(state * Entry.bytes + Entry.leastValue, true);
  }

  extraBits(state: number): number {
    return this.entries.getUint8(state * Entry.bytes + Entry.extraBits);
  }

  nextBits(state: number): number {
    return this.entries.getUint8(state * Entry.bytes + Entry.nextBits);
  }

  nextBase(state: number): number {
    return this.entries.getUint16(state * Entry.bytes + Entry.nextBase, true);
  }

  /** False if there is no such symbol. */
  fillWithOne(symbol: number): boolean {
    if (symbol >= this.ranks.length) return false;
    this.symbols[0] = symbol;
    this.ranks[symbol] = 1;
    this.writeEntries(0);
    return true;
  }

  /** `shares` says how many of the states each symbol has. */
  fill(shares: readonly number[], stateBits: number): void {
    const { symbols, ranks, runStarts } = this;
    const size = 1 << stateBits;
    let rareStart = size;
    for (let symbol = 0; symbol < shares.length; symbol++) if (shares[symbol] === RARE) symbols[--rareStart] = symbol;
    // Marking where each symbol's run begins spares a loop for each, whose length no processor could predict.
    runStarts.fill(0, 0, size);
    for (let symbol = 0, start = 0; symbol < shares.length; symbol++) {
      const share = shares[symbol] ?? 0;
      ranks[symbol] = Math.abs(share);
      if (share > 0) runStarts[start] = symbol;
      start += Math.max(share, 0);
    }
    const stride = (size >> 1) + (size >> 3) + 3;
    for (let index = 0, state = 0, symbol = 0; index < rareStart; index++) {
      symbols[state] = symbol = Math.max(symbol, runStarts[index] ?? 0);
      do state = (state + stride) & (size - 1);
      while (state >= rareStart);
    }
    this.writeEntries(stateBits);
  }

  /** Fills it as a block describes. Returns where the description ends, or undefined if that is malformed. */
  read(block: Buffer, start: number): number | undefined {
    const symbolCount = this.ranks.length;
    const stateBits = bitsAt(block, start * 8, 4) + MIN_STATE_BITS;
    if (stateBits > this.alphabet.maxStateBits) return undefined;
    let position = start * 8 + 4;
    const shares: number[] = [];
    for (let statesLeft = 1 << stateBits; statesLeft > 0;) {
      // A number up to statesLeft + 1. The codes that this leaves unused let the smallest numbers be a bit shorter.
      const shortBits = 31 - Math.clz32(statesLeft + 1);
      const shortCount = (2 << shortBits) - (statesLeft + 2);
      let value = bitsAt(block, position, shortBits);
      position += shortBits;
      if (value >= shortCount && bitsAt(block, position++, 1) === 1) value += (1 << shortBits) - shortCount;
      const share = value - 1;
      shares.push(share);
      statesLeft -= Math.abs(share);
      for (let zeros = share === 0 ? 3 : 0; zeros === 3 && shares.length <= symbolCount; position += 2) {
        zeros = bitsAt(block, position, 2);
        for (let count = 0; count < zeros; count++) shares.push(0);
      }
      if (shares.length > symbolCount) return undefined;
    }
    this.fill(shares, stateBits);
    return (position + 7) >> 3;
  }

  private writeEntries(stateBits: number): void {
    const { symbols, ranks, entries } = this;
    const { extraBits, leastValues } = this.alphabet;
    const size = 1 << stateBits;
    for (let state = 0; state < size; state++) {
      const symbol = symbols[state] ?? 0;
      const rank = ranks[symbol] ?? 1;
      ranks[symbol] = rank + 1;
      const nextBits = stateBits - (31 - Math.clz32(rank));
      const nextBase = (rank << nextBits) - size;
      entries.setInt32(state * Entry.bytes, nextBits | ((extraBits[symbol] ?? 0) << 8) | (nextBase << 16), true);
      entries.setInt32(state * Entry.bytes + Entry.leastValue, leastValues[symbol] ?? 0, true);
    }
    this.stateBits = stateBits;
  }
}
