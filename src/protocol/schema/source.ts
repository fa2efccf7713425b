import type { Field } from './fields';

/** The JavaScript of one decoder or encoder. It is made from schemas alone, never from what a peer sent. */
export class Source {
  private readonly lines: string[] = [];
  private variableCount = 0;

  constructor(
    readonly version: number,
    readonly flexible: boolean,
  ) {}

  add(line: string): void {
    this.lines.push(line);
  }

  /** Declares a variable, and returns its name. */
  variable(initialValue: string): string {
    const name = `v${this.variableCount++}`;
    this.add(`let ${name} = ${initialValue};`);
    return name;
  }

  /** `scope` holds what the source may use besides its parameters. The name shows in stack traces and profiles. */
  compile(name: string, parameters: string, scope: Record<string, unknown> = {}): unknown {
    const body = `'use strict'; return function ${name}V${this.version}(${parameters}) {\n${this.lines.join('\n')}\n}`;
    // eslint-disable-next-line @typescript-eslint/no-implied-eval -- straight-line code is what makes the codecs fast
    const link = new Function(...Object.keys(scope), body) as (...values: unknown[]) => unknown;
    return link(...Object.values(scope));
  }
}

/** An expression for the field's default. Each evaluation makes new arrays and objects, so callers may change them. */
export function defaultSource({ type, default: value }: Field): string {
  if (typeof value === 'bigint') return `${String(value)}n`;
  if (value !== undefined) return JSON.stringify(value);
  if (type.kind !== 'struct') return type.kind === 'array' ? '[]' : 'Buffer.alloc(0)';
  const properties = Object.entries(type.fields).map(([name, field]) => `${name}: ${defaultSource(field)}`);
  return `{ ${properties.join(', ')} }`;
}
