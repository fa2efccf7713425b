export interface JaasToken {
  /** `text` is a word, or what stood in quotes. */
  readonly kind: 'text' | '=' | ';' | '{' | '}' | 'end';
  readonly text: string;
  readonly position: number;
}

/** It gives a place and never the text there, which may be part of a password. */
export class JaasSyntaxError extends Error {
  constructor(source: string, position: number, problem: string) {
    const before = source.slice(0, position).split('\n');
    const line = source.includes('\n') ? `line ${before.length}, ` : '';
    const place = position < source.length ? `${line}character ${(before.at(-1)?.length ?? 0) + 1}` : 'its end';
    super(`at ${place}: ${problem}`);
  }
}

const CONTROL_ESCAPES: Readonly<Record<string, string>> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};

/** The last token is always `end`. */
export function jaasTokens(source: string): JaasToken[] {
  const tokens: JaasToken[] = [];
  let position = 0;
  const take = (pattern: RegExp): string | undefined => {
    pattern.lastIndex = position;
    const match = pattern.exec(source)?.[0];
    position += match?.length ?? 0;
    return match;
  };
  // A value that didn't pass through a properties file still has the backslashes that continue its lines.
  const gap = /\s+|\\[ \t]*(?=[\r\n])|\/\/[^\r\n]*|\/\*[^]*?\*\//y;
  const word = /[\p{L}\p{N}_.$@-]+/uy;
  const mark = /[=;{}]/y;
  while (position < source.length) {
    if (take(gap) !== undefined) continue;
    const start = position;
    const bare = take(word);
    const kind = bare === undefined ? ((take(mark) as JaasToken['kind'] | undefined) ?? 'text') : 'text';
    if (position === start) position = endOfQuote(source, start);
    const text = bare ?? (kind === 'text' ? unescaped(source.slice(start + 1, position - 1)) : '');
    tokens.push({ kind, text, position: start });
  }
  return [...tokens, { kind: 'end', text: '', position }];
}

function endOfQuote(source: string, start: number): number {
  const quote = source[start];
  if (source.startsWith('/*', start)) throw new JaasSyntaxError(source, start, 'this comment is never closed');
  if (quote !== '"' && quote !== "'") {
    throw new JaasSyntaxError(source, start, 'this character needs straight quotes around its value');
  }
  for (let index = start + 1; index < source.length && source[index] !== '\n'; index++) {
    if (source[index] === quote) return index + 1;
    if (source[index] === '\\') index++;
  }
  throw new JaasSyntaxError(source, start, 'this quote is not closed on its line');
}

function unescaped(text: string): string {
  return text.replace(/\\(?:([0-3][0-7]{0,2}|[4-7][0-7]?)|([^]))/g, (_, octal: string | undefined, other: string) =>
    octal === undefined ? (CONTROL_ESCAPES[other] ?? other) : String.fromCharCode(parseInt(octal, 8)),
  );
}
