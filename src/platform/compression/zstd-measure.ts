import { setImmediate as nextTurn } from 'node:timers/promises';
import { readLiteralsHeader, readSequenceCount, readTables, type SequenceTables, sequenceTables } from './zstd-block';
import { blockAt, type ZstdPayload } from './zstd-frames';
import { bitsAt, type StateTable, streamTop } from './zstd-tables';

/** One or two milliseconds of work. */
const SEQUENCES_PER_TURN = 16_384;
/** What a block's tables may cost to build, in sequences. */
const BLOCK_COST = 512;

/**
 * Whether the content is longer than the limit, found without decoding it: a decoder would fill that much memory first.
 * A block holds its literals, whose number it states, and its matches, so only the lengths of those need reading.
 * A malformed block ends the count, and is left for the decoder to refuse.
 */
export async function outgrows(source: Buffer, payload: ZstdPayload, limitBytes: number): Promise<boolean> {
  if (payload.maxContentBytes <= limitBytes) return false;
  const tables = sequenceTables();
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

function measureMatches(block: Buffer, start: number, count: number, tables: SequenceTables): number | undefined {
  const streamStart = readTables(block, start, tables);
  if (streamStart === undefined) return undefined;
  const [literals, offsets, matches] = tables;
  let position = streamTop(block, block.length);
  const take = (bits = 0): number => bitsAt(block, (position -= bits), bits);
  const after = (table: StateTable, state: number): number => table.nextBase(state) + take(table.nextBits(state));
  let literalState = take(literals.stateBits);
  let offsetState = take(offsets.stateBits);
  let matchState = take(matches.stateBits);
  let matchBytes = 0;
  for (let left = count; position >= streamStart * 8;) {
    position -= offsets.extraBits(offsetState);
    matchBytes += matches.leastValue(matchState) + take(matches.extraBits(matchState));
    position -= literals.extraBits(literalState);
    if (--left === 0) return position === streamStart * 8 ? matchBytes : undefined;
    literalState = after(literals, literalState);
    matchState = after(matches, matchState);
    offsetState = after(offsets, offsetState);
  }
  return undefined;
}
