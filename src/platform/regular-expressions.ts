import type * as Re2 from 're2js';
import type { Matcher, RegularExpressions } from '../ports/regular-expressions';
import { loadPackage } from './load-package';

/** For the automaton's states. When they outgrow it, matching goes on more slowly without them. */
const MAX_STATE_CACHE_BYTES = 256 * 1024;
const RUNES_PER_ELEMENT = 8;
/** The parser takes up to several milliseconds for each. */
const MAX_UNICODE_CLASSES = 4;

/** A node of the library's syntax tree. A repetition's copies are one node, listed many times. */
interface Syntax {
  readonly subs: readonly Syntax[];
  /** A literal's characters, or the ends of a class's ranges. */
  readonly runes: ArrayLike<number>;
}

/** The library's own limits allow a short source to take seconds to compile, so each step is sized up before it. */
function compile(source: string, maxSize: number): Matcher | string {
  const tooLarge = `it has more than ${maxSize} elements once its repetitions are written out`;
  if (repetitionTotal(source) > maxSize) return tooLarge;
  if (unicodeClassCount(source) > MAX_UNICODE_CLASSES) {
    return `it has more than ${MAX_UNICODE_CLASSES} Unicode classes and case-insensitive ranges beyond ASCII`;
  }
  const { RE2Set, RE2JSException } = loadPackage('re2js') as typeof Re2;
  // Only a set can be parsed without being compiled, and takes a limit on its memory.
  const set = new RE2Set(RE2Set.ANCHOR_BOTH, 0, MAX_STATE_CACHE_BYTES);
  try {
    set.add(source);
    if (isLargerThan(set.regexps as Syntax[], maxSize)) return tooLarge;
    set.compile();
  } catch (error) {
    if (error instanceof RE2JSException) return error.message.replace('error parsing regexp: ', '');
    throw error;
  }
  return (text) => set.match(text).length > 0;
}

function repetitionTotal(source: string): number {
  let total = 0;
  for (const [, least, most] of source.matchAll(/(?<!\\x?)\{(\d{1,4})(?:,(\d{0,4}))?\}/g)) {
    total += Math.max(Number(least), Number(most ?? 0));
  }
  return total;
}

/** To ignore case in a range, the parser visits each character in it. */
function unicodeClassCount(source: string): number {
  const mayIgnoreCase = /\(\?[msU]*i/.test(source);
  return source.match(mayIgnoreCase ? /\\[pP]|-\\x\{|-\\?[^ -~]/g : /\\[pP]/g)?.length ?? 0;
}

function isLargerThan(roots: readonly Syntax[], maxSize: number): boolean {
  const unvisited = [...roots];
  let size = 0;
  for (let node = unvisited.pop(); node !== undefined && size <= maxSize; node = unvisited.pop()) {
    size += 1 + node.runes.length / RUNES_PER_ELEMENT;
    unvisited.push(...node.subs);
  }
  return size > maxSize;
}

export const systemRegularExpressions: RegularExpressions = { compile };
