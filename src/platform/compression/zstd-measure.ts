import { setImmediate as nextTurn } from 'node:timers/promises';
import { blockAt, type ZstdPayload } from './zstd-frames';
import { bitsAt, RARE, readTable, type StateTable, tableOf, tableOfOne } from './zstd-tables';

/** One or two milliseconds of work. */
const SEQUENCES_PER_TURN = 16_384;
/** What a block's tables may cost to build, in sequences. */
const BLOCK_COST = 512;

const LiteralsType = { raw: 0, run: 1 } as const;
const TableMode = { predefined: 0, oneSymbol: 1, described: 2 } as const;

const times = (count: number, value: number): number[] => new Array<number>(count).fill(value);

/** By symbol, how many bits of the stream are added to the least length that it stands for. */
const LITERAL_EXTRA_BITS = [...times(16, 0), 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16];
const MATCH_EXTRA_BITS = [...times(32, 0), 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16];
const LEAST_MATCH_BYTES = MATCH_EXTRA_BITS.map((_, symbol) =>
  MATCH_EXTRA_BITS.slice(0, symbol).reduce((sum, bits) => sum + 2 ** bits, 3),
);

/** A sequence's literal length, offset and match length, in the order of their tables in a block. */
const FIELDS = [
  {
    symbolCount: LITERAL_EXTRA_BITS.length,
    maxStateBits: 9,
    predefined: tableOf([4, 3, ...times(11, 2), 1, 1, 1, ...times(9, 2), 3, 2, ...times(5, 1), ...times(4, RARE)], 6),
  },
  {
    symbolCount: 32,
    maxStateBits: 8,
    predefined: tableOf([...times(6, 1), 2, 2, 2, ...times(15, 1), ...times(5, RARE)], 5),
  },
  {
    symbolCount: MATCH_EXTRA_BITS.length,
    maxStateBits: 9,
    predefined: tableOf([1, 4, 3, ...times(6, 2), ...times(37, 1), ...times(7, RARE)], 6),
  },
];

/**
 * Whether the content is longer than the limit, found without decoding it: a decoder would fill that much memory first.
 * A block holds its literals, whose number it states, and its matches, so only the lengths of those need reading.
 * A malformed block ends the count, and is left for the decoder to refuse.
 */
export async function outgrows(source: Buffer, payload: ZstdPayload, limitBytes: number): Promise<boolean> {
  if (payload.maxContentBytes <= limitBytes) return false;
  const tables: StateTable[] = [];
  let totalBytes = payload.plainBytes;
  let cost = 0;
  for (const headerAt of payload.compressedBlocks) {
    if (totalBytes > limitBytes) break;
    if (cost >= SEQUENCES_PER_TURN) {
      await nextTurn();
      cost = 0;
    }
    const block = blockAt(source, headerAt);
    const literals = readLiteralsHeader(block);
    const sequences = readSequenceCount(block, literals.end);
    const matchBytes = sequences.count === 0 ? 0 : measureMatches(block, sequences.end, sequences.count, tables);
    if (sequences.end > block.length || matchBytes === undefined) return false;
    totalBytes += literals.contentBytes + matchBytes;
    cost += BLOCK_COST + sequences.count;
  }
  return totalBytes > limitBytes;
}

/** `end` is that of the literals themselves. */
function readLiteralsHeader(block: Buffer): { contentBytes: number; end: number } {
  const type = bitsAt(block, 0, 2);
  const format = bitsAt(block, 2, 2);
  if (type === LiteralsType.raw || type === LiteralsType.run) {
    const headerBytes = format === 1 ? 2 : format === 3 ? 3 : 1;
    const contentBytes = headerBytes === 1 ? bitsAt(block, 3, 5) : bitsAt(block, 4, headerBytes * 8 - 4);
    return { contentBytes, end: headerBytes + (type === LiteralsType.raw ? contentBytes : 1) };
  }
  const sizeBits = 6 + 4 * Math.max(format, 1);
  const headerBytes = (4 + 2 * sizeBits) / 8;
  return { contentBytes: bitsAt(block, 4, sizeBits), end: headerBytes + bitsAt(block, 4 + sizeBits, sizeBits) };
}

function readSequenceCount(block: Buffer, at: number): { count: number; end: number } {
  const first = block[at] ?? 0;
  if (first < 0x80) return { count: first, end: at + 1 };
  if (first < 0xff) return { count: (first - 0x80) * 256 + (block[at + 1] ?? 0), end: at + 2 };
  return { count: 0x7f00 + bitsAt(block, (at + 1) * 8, 16), end: at + 3 };
}

/** Replaces those of `tables` that the block doesn't take over from the one before. Returns where they end. */
function readTables(block: Buffer, start: number, tables: StateTable[]): number | undefined {
  let at = start + 1;
  for (const [index, field] of FIELDS.entries()) {
    const mode = bitsAt(block, start * 8 + 6 - 2 * index, 2);
    if (mode === TableMode.predefined) {
      tables[index] = field.predefined;
    } else if (mode === TableMode.oneSymbol) {
      const symbol = block[at++] ?? Infinity;
      if (symbol >= field.symbolCount) return undefined;
      tables[index] = tableOfOne(symbol);
    } else if (mode === TableMode.described) {
      const described = readTable(block, at, field);
      if (described === undefined) return undefined;
      tables[index] = described.table;
      at = described.end;
    }
  }
  return at;
}

function measureMatches(block: Buffer, start: number, count: number, tables: StateTable[]): number | undefined {
  const streamStart = readTables(block, start, tables);
  const [literals, offsets, matches] = tables;
  if (streamStart === undefined || !literals || !offsets || !matches) return undefined;
  // The stream is read backwards, from below the highest bit that is set.
  let position = block.length * 8 + 23 - Math.clz32(block.at(-1) ?? 0);
  const take = (bits: number): number => bitsAt(block, (position -= bits), bits);
  const after = (table: StateTable, state: number): number =>
    (table.nextBase[state] ?? 0) + take(table.nextBits[state] ?? 0);
  let literalState = take(literals.stateBits);
  let offsetState = take(offsets.stateBits);
  let matchState = take(matches.stateBits);
  let matchBytes = 0;
  for (let left = count; position >= streamStart * 8;) {
    // An offset's symbol is the number of its extra bits.
    position -= offsets.symbols[offsetState] ?? 0;
    const symbol = matches.symbols[matchState] ?? 0;
    matchBytes += (LEAST_MATCH_BYTES[symbol] ?? 0) + take(MATCH_EXTRA_BITS[symbol] ?? 0);
    position -= LITERAL_EXTRA_BITS[literals.symbols[literalState] ?? 0] ?? 0;
    if (--left === 0) return position === streamStart * 8 ? matchBytes : undefined;
    literalState = after(literals, literalState);
    matchState = after(matches, matchState);
    offsetState = after(offsets, offsetState);
  }
  return undefined;
}
