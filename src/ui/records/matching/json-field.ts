import type { PathStep } from '../../api/field-path';
import { SCHEMA_PREFIX_BYTES } from '../../api/records';
import { isDecimal } from './decimals';

const [QUOTE, COMMA, COLON, BACKSLASH] = [0x22, 0x2c, 0x3a, 0x5c];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];
const SPACE = 0x20;
const BYTE_ORDER_MARK_BYTES = 3;

/** In the place of a position, these end the look. */
const MALFORMED = -1;
const FOUND = -2;

/** A string comes without its quotes and escapes. All else comes as it was written, so a number keeps its digits. */
export type FieldTest = (text: string, isString: boolean) => boolean;

interface Step {
  readonly isWildcard: boolean;
  readonly name: string;
  readonly nameBytes: Buffer;
  /** −1 if it can't be one. */
  readonly index: number;
}

/**
 * Looks at the fields at one path, in the bytes themselves, and builds nothing of the rest. It goes only as deep as the
 * path, and passes over all else by counting brackets, so nesting costs it no stack.
 */
export class JsonField {
  private readonly steps: readonly Step[];

  constructor(
    path: readonly PathStep[],
    private readonly test: FieldTest,
  ) {
    this.steps = path.map((step) => {
      const name = String(step);
      const index = /^\d+$/.test(name) ? Number(name) : -1;
      return { isWildcard: step === null, name, nameBytes: Buffer.from(name), index };
    });
  }

  /** Whether a field passes the test before the bytes end or stop being JSON. */
  isIn(json: Buffer): boolean {
    const hasMark = json[0] === 0xef && json[1] === 0xbb && json[2] === 0xbf;
    const start = json[0] === 0 ? SCHEMA_PREFIX_BYTES : hasMark ? BYTE_ORDER_MARK_BYTES : 0;
    return this.visit(json, skipSpace(json, start), 0) === FOUND;
  }

  /** Each of these returns where the value at `start` ends. */
  private visit(json: Buffer, start: number, depth: number): number {
    const step = this.steps[depth];
    if (step === undefined) return this.visitField(json, start);
    if (json[start] !== OPEN_OBJECT && json[start] !== OPEN_ARRAY) return endOfValue(json, start);
    const isObject = json[start] === OPEN_OBJECT;
    const close = isObject ? CLOSE_OBJECT : CLOSE_ARRAY;
    let at = skipSpace(json, start + 1);
    if (json[at] === close) return at + 1;
    for (let index = 0; ; index++) {
      let isWanted = step.isWildcard || (!isObject && index === step.index);
      if (isObject) {
        const nameEnd = json[at] === QUOTE ? endOfString(json, at) : MALFORMED;
        if (nameEnd < 0) return MALFORMED;
        isWanted ||= isNamed(json, at, nameEnd, step);
        at = skipSpace(json, nameEnd);
        if (json[at] !== COLON) return MALFORMED;
        at = skipSpace(json, at + 1);
      }
      at = isWanted ? this.visit(json, at, depth + 1) : endOfValue(json, at);
      if (at < 0) return at;
      at = skipSpace(json, at);
      if (json[at] !== COMMA) return json[at] === close ? at + 1 : MALFORMED;
      at = skipSpace(json, at + 1);
    }
  }

  private visitField(json: Buffer, start: number): number {
    const end = endOfValue(json, start);
    if (end < 0) return end;
    const isString = json[start] === QUOTE;
    const text = isString ? stringAt(json, start, end) : json.toString('utf8', start, end);
    if (text === undefined) return MALFORMED;
    const isWord = !isString && json[start] !== OPEN_OBJECT && json[start] !== OPEN_ARRAY;
    if (isWord && !isDecimal(text) && text !== 'true' && text !== 'false' && text !== 'null') return MALFORMED;
    return this.test(text, isString) ? FOUND : end;
  }
}

function skipSpace(json: Buffer, start: number): number {
  let at = start;
  while (at < json.length && (json[at] ?? 0) <= SPACE) at++;
  return at;
}

function endOfString(json: Buffer, start: number): number {
  for (let at = start + 1; at < json.length; at++) {
    const byte = json[at];
    if (byte === QUOTE) return at + 1;
    if (byte === BACKSLASH) at++;
  }
  return MALFORMED;
}

function endOfValue(json: Buffer, start: number): number {
  const first = json[start];
  if (first === QUOTE) return endOfString(json, start);
  let at = start;
  if (first !== OPEN_OBJECT && first !== OPEN_ARRAY) {
    for (; at < json.length; at++) {
      const byte = json[at] ?? 0;
      if (byte <= SPACE || byte === COMMA || byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) break;
    }
    return at === start ? MALFORMED : at;
  }
  for (let depth = 0; at >= 0 && at < json.length;) {
    const byte = json[at];
    at = byte === QUOTE ? endOfString(json, at) : at + 1;
    if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) depth++;
    else if ((byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) && --depth === 0) return at;
  }
  return MALFORMED;
}

/** Up to its first escape, a name is its own bytes. */
function isNamed(json: Buffer, start: number, end: number, { name, nameBytes }: Step): boolean {
  const length = end - start - 2;
  if (length < nameBytes.length) return false;
  for (let index = 0; index < length; index++) {
    const byte = json[start + 1 + index];
    if (byte === BACKSLASH) return stringAt(json, start, end) === name;
    if (byte !== nameBytes[index]) return false;
  }
  return true;
}

function stringAt(json: Buffer, start: number, end: number): string | undefined {
  const raw = json.toString('utf8', start + 1, end - 1);
  if (!raw.includes('\\')) return raw;
  try {
    return JSON.parse(`"${raw}"`) as string;
  } catch {
    return undefined;
  }
}
