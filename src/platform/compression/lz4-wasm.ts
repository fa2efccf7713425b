import { type Lz4Expander, MIN_BYTES_AFTER_LITERALS, MIN_MATCH_BYTES } from './lz4-expander';
import { advance, type Code, doWhile, inOrder, int32, refuseIf, returnWith, set, when } from './wasm-code';
import { copyMatch, copyWords } from './wasm-copies';
import { assemble, type Variables, wasmFunction } from './wasm-module';

const { add, and, equal, greater, less, load8, load16, shiftRight, subtract } = int32;

const parameters = ['input', 'inputEnd', 'outputStart', 'outputLimit'] as const;
const locals = ['output', 'token', 'length', 'more', 'distance', 'from', 'end'] as const;
type Block = Variables<(typeof parameters | typeof locals)[number]>;

/** Makes the same checks as `portableExpander`, but copies 8 bytes at once, and tests no index. */
export function wasmExpander(memoryBytes: number): Lz4Expander | undefined {
  return assemble({ expand: wasmFunction({ parameters, locals }, expandBlock) }, memoryBytes);
}

function expandBlock(block: Block): Code[] {
  const { input, inputEnd, outputStart, outputLimit, output, token, length, distance, from, end } = block;
  const literals = inOrder(
    readLength(block, shiftRight(token, 4)),
    set(from, input),
    advance(input, length),
    set(end, add(output, length)),
    refuseIf(greater(input, inputEnd)),
    refuseIf(greater(end, outputLimit)),
    copyWords(block),
  );
  const endOfBlock = when(
    less(subtract(inputEnd, input), MIN_BYTES_AFTER_LITERALS),
    refuseIf(less(input, inputEnd)),
    returnWith(output),
  );
  const match = inOrder(
    set(distance, load16(input)),
    advance(input, 2),
    readLength(block, and(token, 15)),
    set(end, add(output, add(length, MIN_MATCH_BYTES))),
    refuseIf(equal(distance, 0)),
    refuseIf(greater(distance, subtract(output, outputStart))),
    refuseIf(greater(end, outputLimit)),
    copyMatch(block, distance),
  );
  return [
    set(output, outputStart),
    doWhile([set(token, load8(input)), advance(input, 1), literals, endOfBlock, match], 1),
  ];
}

/** A token's half of 15 goes on in the bytes that follow. */
function readLength({ input, inputEnd, length, more }: Block, half: Code): Code {
  const addByte = [set(more, load8(input)), advance(input, 1), advance(length, more)];
  const goesOn = and(equal(more, 255), less(input, inputEnd));
  return inOrder(set(length, half), when(equal(length, 15), doWhile(addByte, goesOn)));
}
