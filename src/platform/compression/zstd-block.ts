import { alphabetOf, bitsAt, RARE, StateTable } from './zstd-tables';

export const LiteralsType = { raw: 0, run: 1, coded: 2, codedAsBefore: 3 } as const;
const TableMode = { predefined: 0, oneSymbol: 1, described: 2 } as const;

const times = (count: number, value: number): number[] => new Array<number>(count).fill(value);

/** A sequence's literal length, offset and match length, in the order of their tables in a block. */
const FIELDS = [
  {
    alphabet: alphabetOf(0, [...times(16, 0), 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16], 9),
    predefinedShares: [4, 3, ...times(11, 2), 1, 1, 1, ...times(9, 2), 3, 2, ...times(5, 1), ...times(4, RARE)],
    predefinedStateBits: 6,
  },
  {
    alphabet: alphabetOf(1, [...times(32, 0).keys()], 8),
    predefinedShares: [...times(6, 1), 2, 2, 2, ...times(15, 1), ...times(5, RARE)],
    predefinedStateBits: 5,
  },
  {
    alphabet: alphabetOf(3, [...times(32, 0), 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16], 9),
    predefinedShares: [1, 4, 3, ...times(6, 2), ...times(37, 1), ...times(7, RARE)],
    predefinedStateBits: 6,
  },
] as const;

export type SequenceTables = readonly [literals: StateTable, offsets: StateTable, matches: StateTable];

/** Empty ones. `roomOf` says where each keeps its entries, if that matters. */
export function sequenceTables(roomOf?: (index: number) => DataView): SequenceTables {
  const tableOf = (index: 0 | 1 | 2): StateTable => new StateTable(FIELDS[index].alphabet, roomOf?.(index));
  return [tableOf(0), tableOf(1), tableOf(2)];
}

/** The first part of a compressed block. `start` and `end` are of what follows its header. */
export interface LiteralsHeader {
  readonly type: number;
  readonly isOneStream: boolean;
  readonly contentBytes: number;
  readonly start: number;
  readonly end: number;
}

export function readLiteralsHeader(block: Buffer): LiteralsHeader {
  const type = bitsAt(block, 0, 2);
  const format = bitsAt(block, 2, 2);
  if (type === LiteralsType.raw || type === LiteralsType.run) {
    const start = format === 1 ? 2 : format === 3 ? 3 : 1;
    const contentBytes = start === 1 ? bitsAt(block, 3, 5) : bitsAt(block, 4, start * 8 - 4);
    return {
      type,
      isOneStream: true,
      contentBytes,
      start,
      end: start + (type === LiteralsType.raw ? contentBytes : 1),
    };
  }
  const sizeBits = 6 + 4 * Math.max(format, 1);
  const start = (4 + 2 * sizeBits) >> 3;
  const contentBytes = bitsAt(block, 4, sizeBits);
  return { type, isOneStream: format === 0, contentBytes, start, end: start + bitsAt(block, 4 + sizeBits, sizeBits) };
}

export function readSequenceCount(block: Buffer, at: number): { count: number; end: number } {
  const first = block[at] ?? 0;
  if (first < 0x80) return { count: first, end: at + 1 };
  if (first < 0xff) return { count: (first - 0x80) * 256 + (block[at + 1] ?? 0), end: at + 2 };
  return { count: 0x7f00 + bitsAt(block, (at + 1) * 8, 16), end: at + 3 };
}

/** Refills those that the block doesn't take over from the one before. Returns where they end, unless they are malformed. */
export function readTables(block: Buffer, start: number, tables: SequenceTables): number | undefined {
  const hasReservedBits = bitsAt(block, start * 8, 2) !== 0;
  if (hasReservedBits) return undefined;
  let at: number | undefined = start + 1;
  for (const index of [0, 1, 2] as const) {
    const table = tables[index];
    const mode = bitsAt(block, start * 8 + 6 - 2 * index, 2);
    if (mode === TableMode.predefined) table.fill(FIELDS[index].predefinedShares, FIELDS[index].predefinedStateBits);
    else if (mode === TableMode.oneSymbol) at = table.fillWithOne(block[at] ?? Infinity) ? at + 1 : undefined;
    else if (mode === TableMode.described) at = table.read(block, at);
    if (at === undefined || table.stateBits === undefined) return undefined;
  }
  return at;
}
