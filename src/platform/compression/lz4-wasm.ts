import { type Lz4Expander, MIN_BYTES_AFTER_LITERALS, MIN_MATCH_BYTES } from './lz4-expander';
import * as wasm from './wasm-code';

const { add, and, copy8Bytes, copyByte, doWhile, equal, greater, inOrder, less, remainder } = wasm;
const { returnWith, set, shiftRight, subtract, uint16At, uint8At, when } = wasm;

const WORD_BYTES = 8;
/** Most copies then take one step, which the processor can predict. */
const LITERAL_STEP_BYTES = 16;
const MATCH_STEP_BYTES = 32;
const PARAMETERS = ['input', 'inputEnd', 'outputStart', 'outputLimit'] as const;
const LOCALS = ['output', 'token', 'length', 'more', 'distance', 'from', 'end', 'wordsStart'] as const;
type Variables = Record<(typeof PARAMETERS | typeof LOCALS)[number], wasm.Code>;

const advance = (variable: wasm.Code, by: wasm.Operand): wasm.Code => set(variable, add(variable, by));
const refuseIf = (condition: wasm.Code): wasm.Code => when(condition, returnWith(-1));

/** Makes the same checks as `portableExpander`, in about half the time: it copies 8 bytes at once, and tests no index. */
export function wasmExpander(memoryBytes: number): Lz4Expander | undefined {
  const assembled = wasm.assemble({ parameters: PARAMETERS, locals: LOCALS, memoryBytes }, expandBlock);
  return assembled && { memory: assembled.memory, expand: assembled.run };
}

function expandBlock(variables: Variables): wasm.Code {
  const { input, inputEnd, outputStart, outputLimit, output, token, length, distance, from, end } = variables;
  const literals = inOrder(
    readLength(variables, shiftRight(token, 4)),
    set(from, input),
    advance(input, length),
    set(end, add(output, length)),
    refuseIf(greater(input, inputEnd)),
    refuseIf(greater(end, outputLimit)),
    copyWords(variables, LITERAL_STEP_BYTES),
  );
  const endOfBlock = when(
    less(subtract(inputEnd, input), MIN_BYTES_AFTER_LITERALS),
    refuseIf(less(input, inputEnd)),
    returnWith(output),
  );
  const match = inOrder(
    set(distance, uint16At(input)),
    advance(input, 2),
    readLength(variables, and(token, 15)),
    set(from, subtract(output, distance)),
    set(end, add(output, add(length, MIN_MATCH_BYTES))),
    refuseIf(less(from, outputStart)),
    refuseIf(greater(end, outputLimit)),
    when(less(distance, WORD_BYTES), refuseIf(equal(distance, 0)), widenPattern(variables)),
    copyWords(variables, MATCH_STEP_BYTES),
  );
  const sequence = [set(token, uint8At(input)), advance(input, 1), literals, endOfBlock, match];
  return inOrder(set(output, outputStart), doWhile(sequence, 1));
}

/** A token's half of 15 goes on in the bytes that follow. */
function readLength({ input, inputEnd, length, more }: Variables, half: wasm.Code): wasm.Code {
  const addByte = [set(more, uint8At(input)), advance(input, 1), advance(length, more)];
  const goesOn = and(equal(more, 255), less(input, inputEnd));
  return inOrder(set(length, half), when(equal(length, 15), doWhile(addByte, goesOn)));
}

/** From `from` to `output`, until that is at `end`. */
function copyWords({ output, from, end }: Variables, stepBytes: number): wasm.Code {
  const copies = Array.from({ length: stepBytes / WORD_BYTES }, (_, word) =>
    copy8Bytes(output, from, word * WORD_BYTES),
  );
  const step = inOrder(...copies, advance(output, stepBytes), advance(from, stepBytes));
  // The first step stands apart, because a loop begins with a check of the stack.
  return inOrder(step, when(less(output, end), doWhile([step], less(output, end))), set(output, end));
}

/** A pattern shorter than a word also repeats at each multiple of its length. One word of it brings such a one in reach. */
function widenPattern({ output, from, distance, wordsStart }: Variables): wasm.Code {
  return inOrder(
    set(wordsStart, add(output, WORD_BYTES)),
    doWhile([copyByte(output, from), advance(output, 1), advance(from, 1)], less(output, wordsStart)),
    advance(from, subtract(remainder(WORD_BYTES - 1, distance), WORD_BYTES - 1)),
  );
}
