import { WASM_ZSTD_LIGHT_BYTES } from './limits';
import {
  advance,
  type Code,
  doWhile,
  either,
  inOrder,
  int32,
  int64,
  refuseIf,
  returnWith,
  set,
  when,
  whileDo,
} from './wasm-code';
import { copyMatch, copyWords, OVERRUN_BYTES } from './wasm-copies';
import { assemble, type Assembled, type Variables, type WasmFunction, wasmFunction } from './wasm-module';
import { xxhash64 } from './xxhash64';
import { MAX_BLOCK_BYTES } from './zstd-frames';
import { Entry } from './zstd-tables';

const {
  add,
  and,
  equal,
  greater,
  less,
  load8,
  load16,
  load32,
  lowHalfOf,
  shiftLeft,
  shiftRight,
  store8,
  store32,
  subtract,
} = int32;

export const MAX_CODE_BITS = 11;
export const TABLE_BYTES = 4096;
/** As many codes as surely lie in the 56 bits that one load brings. */
export const SYMBOLS_PER_ROUND = 5;

/** Each has a match of 3 bytes or more. */
export const MAX_SEQUENCES = Math.floor(MAX_BLOCK_BYTES / 3);
const Sequence = { literal: 0, offset: 4, match: 8, bytes: 12 } as const;

const LITERALS_AT = 5 * TABLE_BYTES;
const SEQUENCES_AT = LITERALS_AT + MAX_BLOCK_BYTES + OVERRUN_BYTES;
const OUTPUT_AT = SEQUENCES_AT + MAX_SEQUENCES * Sequence.bytes;

/**
 * Where things are in the loops' memory. A malformed stream is read past its start before that is noticed, by less than
 * the room for the output. So the input comes last, and no read leaves the memory.
 */
export const Place = {
  /** The three latest distances, which last from block to block. */
  distances: 0,
  /** The bit positions of the four streams of literals. */
  streams: 16,
  /** By the next `MAX_CODE_BITS` of a stream: the length of the code that they begin with, and its literal. */
  codes: TABLE_BYTES,
  sequenceTables: 2 * TABLE_BYTES,
  literals: LITERALS_AT,
  sequences: SEQUENCES_AT,
  output: OUTPUT_AT,
  input: OUTPUT_AT + WASM_ZSTD_LIGHT_BYTES + OVERRUN_BYTES,
} as const;

export type ZstdLoops = Assembled<'decodeLiterals' | 'readSequences' | 'runSequences' | 'checksum'>;

/** The parts of a zstd decoder that run for each byte. Undefined where WebAssembly can't run. */
export function zstdLoops(): ZstdLoops | undefined {
  const functions = {
    decodeLiterals: decodeLiterals(),
    readSequences: readSequences(),
    runSequences: runSequences(),
    checksum: xxhash64(),
  };
  return assemble(functions, Place.input + WASM_ZSTD_LIGHT_BYTES + OVERRUN_BYTES);
}

/** The highest 56 or more are those of the stream. */
function bitsBelow(position: Code): Code {
  return int64.shiftLeft(int64.load64(subtract(shiftRight(position, 3), 7)), int64.from(subtract(8, and(position, 7))));
}

/** Takes `count` literals, in whole rounds, from each of the four streams. Their places are `spacing` apart. */
function decodeLiterals(): WasmFunction {
  const locals = ['done', 'output', 'position', 'code', 'usedBits'] as const;
  return wasmFunction({ parameters: ['count', 'spacing'], locals, wideLocals: ['bits'] }, (variables) => {
    const { count, spacing, done, output, position, code, usedBits, bits } = variables;
    const takeSymbol = (index: number): Code =>
      inOrder(
        set(code, load16(shiftLeft(lowHalfOf(int64.shiftRight(bits, BigInt(64 - MAX_CODE_BITS))), 1), Place.codes)),
        // A shift heeds only the low bits of its count, and a sum of lengths stays within the low byte.
        set(bits, int64.shiftLeft(bits, int64.from(code))),
        advance(usedBits, code),
        store8(output, shiftRight(code, 8), Place.literals + index),
      );
    const takeRound = (stream: number): Code =>
      inOrder(
        set(position, load32(Place.streams + 4 * stream)),
        set(bits, bitsBelow(position)),
        set(usedBits, 0),
        ...Array.from({ length: SYMBOLS_PER_ROUND }, (_, index) => takeSymbol(index)),
        store32(Place.streams + 4 * stream, subtract(position, and(usedBits, 0xff))),
        advance(output, spacing),
      );
    const rounds = [set(output, done), ...[0, 1, 2, 3].map(takeRound), advance(done, SYMBOLS_PER_ROUND)];
    return [whileDo(less(done, count), ...rounds), returnWith(0)];
  });
}

type Field = 'literal' | 'offset' | 'match';
const TABLE_ORDER: readonly Field[] = ['literal', 'offset', 'match'];
/** With more, the 26 bits that three states may take don't fit in the same load. */
const MAX_EXTRA_BITS_BESIDE_STATES = 30;

/**
 * Writes the three numbers of each sequence, and returns the position that the last one ends at. Running them is a loop of
 * its own: together they need more registers than there are, and each mispredicted copy would stall the reading.
 */
function readSequences(): WasmFunction {
  const parameters = ['count', 'position', 'literalBits', 'offsetBits', 'matchBits'] as const;
  const locals = ['literal', 'offset', 'match', 'at', 'width', 'usedBits'] as const;
  return wasmFunction({ parameters, locals, wideLocals: ['bits'] }, (variables) => {
    const { count, position, at, width, usedBits, bits } = variables;
    // A field's variable holds its state, as the place of an entry in its table.
    const entryOf = (field: Field): number => Place.sequenceTables + TABLE_ORDER.indexOf(field) * TABLE_BYTES;
    const take = (bitCount: Code): Code =>
      inOrder(
        set(width, bitCount),
        advance(usedBits, width),
        set(bits, int64.rotateLeft(bits, int64.from(width))),
        and(lowHalfOf(bits), subtract(shiftLeft(1, width), 1)),
      );
    const refill = inOrder(
      set(position, subtract(position, usedBits)),
      set(usedBits, 0),
      set(bits, bitsBelow(position)),
    );
    const enter = (field: Field, state: Code): Code => set(variables[field], shiftLeft(state, Math.log2(Entry.bytes)));
    const readValue = (field: Field): Code => {
      const extra = take(load8(variables[field], entryOf(field) + Entry.extraBits));
      const value = add(extra, load32(variables[field], entryOf(field) + Entry.leastValue));
      return store32(at, value, Place.sequences + Sequence[field]);
    };
    const moveOn = (field: Field): Code => {
      const step = take(load8(variables[field], entryOf(field) + Entry.nextBits));
      return enter(field, add(step, load16(variables[field], entryOf(field) + Entry.nextBase)));
    };
    const sequence = [
      refill,
      ...(['offset', 'match', 'literal'] as const).map(readValue),
      advance(at, Sequence.bytes),
      advance(count, -1),
      when(equal(count, 0), returnWith(subtract(position, usedBits))),
      when(greater(usedBits, MAX_EXTRA_BITS_BESIDE_STATES), refill),
      ...(['literal', 'match', 'offset'] as const).map(moveOn),
    ];
    return [refill, ...TABLE_ORDER.map((field) => enter(field, take(variables[`${field}Bits`]))), doWhile(sequence, 1)];
  });
}

const runVariables = {
  parameters: ['count', 'literalsEnd', 'output', 'outputLimit'],
  locals: [
    'at',
    'literals',
    'literalBytes',
    'pick',
    'distance',
    'latest',
    'second',
    'third',
    'from',
    'end',
    'matchEnd',
  ],
} as const;
type Run = Variables<(typeof runVariables)['parameters' | 'locals'][number]>;

/** Writes a block's content, and returns where that ends, or −1. */
function runSequences(): WasmFunction {
  return wasmFunction(runVariables, (run) => {
    const { count, at, literals, literalBytes, literalsEnd, output, outputLimit, latest, from, end, matchEnd } = run;
    const distances = [latest, run.second, run.third];
    const sequence = [
      set(literalBytes, load32(at, Place.sequences + Sequence.literal)),
      chooseDistance(run),
      set(from, literals),
      advance(literals, literalBytes),
      set(end, add(output, literalBytes)),
      set(matchEnd, add(end, load32(at, Place.sequences + Sequence.match))),
      refuseIf(greater(matchEnd, outputLimit)),
      refuseIf(equal(latest, 0)),
      refuseIf(greater(latest, subtract(end, Place.output))),
      copyWords(run),
      set(end, matchEnd),
      copyMatch(run, latest),
      advance(at, Sequence.bytes),
      advance(count, -1),
    ];
    return [
      set(literals, Place.literals),
      ...distances.map((distance, index) => set(distance, load32(Place.distances + 4 * index))),
      whileDo(count, ...sequence),
      ...distances.map((distance, index) => store32(Place.distances + 4 * index, distance)),
      // Until here the limit on the output has kept the literals within the memory.
      refuseIf(greater(literals, literalsEnd)),
      set(from, literals),
      set(end, add(output, subtract(literalsEnd, literals))),
      refuseIf(greater(end, outputLimit)),
      copyWords(run),
      returnWith(output),
    ];
  });
}

/** Offsets 1 to 3 pick one of the latest distances. After no literals each picks the next, and 3 is the latest less one. */
function chooseDistance({ at, literalBytes, latest, second, third, pick, distance }: Run): Code {
  const older = either(equal(pick, 2), second, either(equal(pick, 3), third, subtract(latest, 1)));
  return inOrder(
    set(pick, load32(at, Place.sequences + Sequence.offset)),
    set(distance, subtract(pick, 3)),
    when(less(pick, 4), advance(pick, equal(literalBytes, 0)), set(distance, either(equal(pick, 1), latest, older))),
    set(third, either(greater(pick, 2), second, third)),
    set(second, either(greater(pick, 1), latest, second)),
    set(latest, distance),
  );
}
