import { advance, type Code, inOrder, int32, int64, type Operand, returnWith, set, when, whileDo } from './wasm-code';
import { type WasmFunction, wasmFunction } from './wasm-module';

const { greater, load8, load32, lowHalfOf, subtract } = int32;
const { add, from, load64, multiply, rotateLeft, shiftRight, xor } = int64;

const PRIME_1 = 0x9e3779b185ebca87n;
const PRIME_2 = 0xc2b2ae3d27d4eb4fn;
const PRIME_3 = 0x165667b19e3779f9n;
const PRIME_4 = 0x85ebca77c2b2ae63n;
const PRIME_5 = 0x27d4eb2f165667c5n;

const mixLane = (lane: Operand, word: Code): Code =>
  multiply(rotateLeft(add(lane, multiply(word, PRIME_2)), 31n), PRIME_1);

/** The low half of XXH64 with seed 0: the checksum of zstd frames. */
export function xxhash64(): WasmFunction {
  return wasmFunction(
    { parameters: ['start', 'end'], locals: ['at'], wideLocals: ['hash', 'a', 'b', 'c', 'd'] },
    (variables) => {
      const { start, end, at, hash, a, b, c, d } = variables;
      const lanes = [a, b, c, d];
      const hasLeft = (bytes: number): Code => greater(subtract(end, at), bytes - 1);
      const stir = (word: Code, bits: bigint, factor: bigint, summand: bigint): Code =>
        set(hash, add(multiply(rotateLeft(xor(hash, word), bits), factor), summand));
      const fold = (bits: bigint): Code => xor(hash, shiftRight(hash, bits));
      const stripes = inOrder(
        set(a, PRIME_1 + PRIME_2),
        set(b, PRIME_2),
        set(d, -PRIME_1),
        whileDo(
          hasLeft(32),
          ...lanes.map((lane, index) => set(lane, mixLane(lane, load64(at, 8 * index)))),
          advance(at, 32),
        ),
        set(hash, add(add(rotateLeft(a, 1n), rotateLeft(b, 7n)), add(rotateLeft(c, 12n), rotateLeft(d, 18n)))),
        ...lanes.map((lane) => stir(mixLane(0n, lane), 0n, PRIME_1, PRIME_4)),
      );
      return [
        set(at, start),
        set(hash, PRIME_5),
        when(hasLeft(32), stripes),
        set(hash, add(hash, from(subtract(end, start)))),
        whileDo(hasLeft(8), stir(mixLane(0n, load64(at)), 27n, PRIME_1, PRIME_4), advance(at, 8)),
        when(hasLeft(4), stir(multiply(from(load32(at)), PRIME_1), 23n, PRIME_2, PRIME_3), advance(at, 4)),
        whileDo(hasLeft(1), stir(multiply(from(load8(at)), PRIME_5), 11n, PRIME_1, 0n), advance(at, 1)),
        set(hash, multiply(fold(33n), PRIME_2)),
        set(hash, multiply(fold(29n), PRIME_3)),
        returnWith(lowHalfOf(fold(32n))),
      ];
    },
  );
}
