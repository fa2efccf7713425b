import { createScanner } from 'jsonc-parser';
import { startsLikeJson } from './content';

/** As it was written, so that a number keeps its digits and a string its escapes. */
export interface JsonToken {
  readonly kind: 'name' | 'string' | 'number' | 'word' | 'mark';
  readonly text: string;
}

/** A member's name or an element's index. Linked upwards, so that deep nesting costs no more than shallow. */
interface JsonPlace {
  readonly step: string | number;
  readonly parent: JsonPlace | null;
}

export interface JsonLine {
  readonly depth: number;
  readonly tokens: readonly JsonToken[];
  /** Of the string, number or word on this line, if it has one. */
  readonly field?: { readonly place: JsonPlace; readonly value: JsonToken };
}

const WORDS = ['true', 'false', 'null'];
const COLON_AHEAD = /\s*:/y;

/** Without the white space between them. The text may be cut short. */
export function* jsonTokens(text: string): Generator<JsonToken, void> {
  const scanner = createScanner(text, false);
  while (scanner.getPosition() < text.length) {
    scanner.scan();
    const written = text.slice(scanner.getTokenOffset(), scanner.getPosition());
    if (written.trim() === '') continue;
    COLON_AHEAD.lastIndex = scanner.getPosition();
    if (written.startsWith('"')) yield { kind: COLON_AHEAD.test(text) ? 'name' : 'string', text: written };
    else if ('{}[]:,'.includes(written)) yield { kind: 'mark', text: written };
    else yield { kind: /^[-\d]/.test(written) ? 'number' : 'word', text: written };
  }
}

/** Of a text that is cut short, perhaps within its last token. A log's line can begin with a bracket too. */
export function mayBeginJson(start: string): boolean {
  const tokens = [...jsonTokens(start)].slice(0, -1);
  return startsLikeJson(start) && tokens.every(({ kind, text }) => kind !== 'word' || WORDS.includes(text));
}

/** Of a valid object or array, one at a time, so that a part of a large one can be shown without building the rest. */
export function* jsonLines(text: string): Generator<JsonLine, void> {
  /** Null outside of the outermost brackets. */
  let place = null as JsonPlace | null;
  let depth = 0;
  let line: { depth: number; tokens: JsonToken[]; field?: JsonLine['field'] } = { depth, tokens: [] };
  let previous = '';
  for (const token of jsonTokens(text)) {
    const isClosing = token.text === '}' || token.text === ']';
    const followsOpening = previous === '{' || previous === '[';
    if (isClosing) depth--;
    if (previous === ',' || isClosing !== followsOpening) {
      yield line;
      line = { depth, tokens: [] };
    }
    line.tokens.push(token);
    previous = token.text;

    if (token.text === '{' || token.text === '[') {
      depth++;
      place = { step: token.text === '[' ? 0 : '', parent: place };
    } else if (place === null) continue;
    else if (isClosing) place = place.parent;
    else if (token.kind === 'name') place = { step: plainValue(token), parent: place.parent };
    else if (token.kind !== 'mark') line.field = { place, value: token };
    else if (token.text === ',' && typeof place.step === 'number') place = { ...place, step: place.step + 1 };
  }
  yield line;
}

export function stepsTo(place: JsonPlace): (string | number)[] {
  const steps = [];
  for (let at: JsonPlace | null = place; at !== null; at = at.parent) steps.push(at.step);
  return steps.reverse();
}

/** A string without its quotes and escapes, and anything else as it was written. */
export function plainValue({ text }: JsonToken): string {
  return text.startsWith('"') ? (JSON.parse(text) as string) : text;
}

export function linesBetween(text: string, start: number, end: number): { lines: JsonLine[]; totalCount: number } {
  const lines: JsonLine[] = [];
  let totalCount = 0;
  for (const line of jsonLines(text)) {
    if (totalCount >= start && totalCount < end) lines.push(line);
    totalCount++;
  }
  return { lines, totalCount };
}
