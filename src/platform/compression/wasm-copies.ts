import { advance, type Code, inOrder, int32, int64, set, when, whileDo } from './wasm-code';
import type { Variables } from './wasm-module';

const { add, less, load8, remainder, store8, subtract } = int32;
const { load64, store64 } = int64;

const WORD_BYTES = 8;
/** Most copies then take one step, which the processor can predict. */
const LITERAL_STEP_BYTES = 16;
const MATCH_STEP_BYTES = 32;
/** A copy may touch this much past its end. */
export const OVERRUN_BYTES = 64;

type Copy = Variables<'output' | 'from' | 'end'>;

/** From `from` to `output`, until that is at `end`. They must be a word apart. */
export function copyWords({ output, from, end }: Copy, stepBytes = LITERAL_STEP_BYTES): Code {
  const offsets = Array.from({ length: stepBytes / WORD_BYTES }, (_, index) => index * WORD_BYTES);
  const copies = offsets.map((offset) => store64(output, load64(from, offset), offset));
  const step = inOrder(...copies, advance(output, stepBytes), advance(from, stepBytes));
  // The first step stands apart, because a loop begins with a check of the stack.
  return inOrder(step, whileDo(less(output, end), step), set(output, end));
}

/**
 * From `distance` back, which isn't 0. A pattern shorter than a word also repeats at each multiple of its length, and
 * one word of it brings such a multiple in reach.
 */
export function copyMatch(copy: Copy, distance: Code): Code {
  const { output, from } = copy;
  const firstWord = Array.from({ length: WORD_BYTES }, (_, offset) => store8(output, load8(from, offset), offset));
  return inOrder(
    set(from, subtract(output, distance)),
    when(
      less(distance, WORD_BYTES),
      ...firstWord,
      advance(output, WORD_BYTES),
      advance(from, add(remainder(WORD_BYTES - 1, distance), 1)),
    ),
    copyWords(copy, MATCH_STEP_BYTES),
  );
}
