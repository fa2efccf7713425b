import type { Chance } from '../../simulator/world/chance';

const EDGES = [0, 1, -1, 2, -2, 127, 128, 255, 256, 32_767, -32_768, 65_535, 2 ** 24, 10 ** 8, 2 ** 31 - 1, -(2 ** 31)];
const VARINTS = ['00', '01', '7f', '8000', 'ff7f', 'ffffff7f', 'feffffff07', 'ffffffff0f', 'ffffffffffffffffff01'];

export const edgeInt32 = (chance: Chance) => chance.pick(EDGES);

const splice = (bytes: Buffer, at: number, count: number, ...added: Buffer[]) =>
  Buffer.concat([bytes.subarray(0, at), ...added, bytes.subarray(at + count)]);

function integer(chance: Chance) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigInt64BE(BigInt(edgeInt32(chance)) << (chance.oneIn(8) ? 32n : 0n));
  const sized = bytes.subarray(8 - chance.pick([1, 2, 4, 4, 8]));
  return chance.oneIn(4) ? sized.reverse() : sized;
}

function mutateOnce(bytes: Buffer, chance: Chance) {
  // Headers come first, and hold most of the lengths.
  const at = chance.below(chance.oneIn(4) ? Math.min(24, bytes.length) : bytes.length);
  const span = chance.spread(1, 64);
  const byte = bytes[at] ?? 0;
  switch (chance.below(10)) {
    case 0:
      return splice(bytes, at, 1, Buffer.of(byte ^ (1 << chance.below(8))));
    case 1:
      return splice(bytes, at, 1, Buffer.of(byte + chance.between(-3, 3)));
    case 2:
      return splice(bytes, at, 1, Buffer.from(chance.pick(VARINTS), 'hex'));
    case 3:
      return bytes.subarray(0, at);
    case 4:
      return splice(bytes, at, span);
    case 5:
      return splice(bytes, at, chance.oneIn(2) ? span : 0, chance.bytes(span));
    case 6:
      return splice(bytes, chance.below(bytes.length + 1), 0, bytes.subarray(at, at + span));
    default: {
      const edge = integer(chance);
      return splice(bytes, at, edge.length, edge);
    }
  }
}

/** A copy with a few changes, of the kinds that lengths, counts and flags are open to. */
export function mutated(bytes: Buffer, chance: Chance): Buffer {
  let result: Buffer = Buffer.from(bytes);
  do result = mutateOnce(result, chance);
  while (chance.oneIn(3));
  return result;
}

const ODD_TEXTS = ['', ' ', '\0', '\n', '\r', '\\', '"', '\u00a0', '\ufeff', '😀', '-1', '1e999', 'NaN', '__proto__'];

/** The same for text, with the words of its grammar. Long runs show a pattern that backtracks, and recursion. */
export function mutatedText(text: string, words: readonly string[], chance: Chance): string {
  let result = text;
  do {
    const at = chance.below(result.length + 1);
    const word = chance.pick(chance.oneIn(4) ? ODD_TEXTS : words);
    const added = chance.oneIn(4)
      ? ''
      : chance.oneIn(40)
        ? word.repeat(chance.spread(2, 30_000 / (word.length + 1)))
        : word;
    result = result.slice(0, at) + added + result.slice(at + (chance.oneIn(2) ? 0 : chance.spread(1, 12)));
  } while (chance.oneIn(2));
  return result;
}
