import { parseTree, printParseErrorCode, type Node, type ParseError } from 'jsonc-parser';
import { nearestName } from '../../base/settings/nearest-name';
import { quoted } from '../../base/settings/quoted';
import { readTextFile } from './text-file';

const SYNTAX_PROBLEMS: Readonly<Partial<Record<string, string>>> = {
  InvalidSymbol: 'this is not JSON, which puts names and text in straight double quotes',
  PropertyNameExpected: 'a name in double quotes is missing',
  ValueExpected: 'a value is missing',
  ColonExpected: 'a colon is missing',
  CommaExpected: 'a comma is missing',
  CloseBraceExpected: 'a } is missing',
  CloseBracketExpected: 'a ] is missing',
  EndOfFileExpected: 'there is more after the end of the JSON value',
  UnexpectedEndOfString: 'a closing quote is missing',
  InvalidEscapeCharacter: 'a backslash in text must be written \\\\',
};

interface Source {
  readonly path: string;
  readonly text: string;
}

/** Comments and trailing commas are allowed. */
export function readJsonFile(path: string): JsonValue {
  const source = { path, text: readTextFile(path, 'JSON file') };
  if (source.text.trim() === '') throw new Error(`${path} is empty.`);
  const errors: ParseError[] = [];
  let root: Node | undefined;
  try {
    root = parseTree(source.text, errors, { allowTrailingComma: true });
  } catch (cause) {
    throw new Error(`${path} is nested too deeply.`, { cause });
  }
  const [first] = errors;
  if (first === undefined && root !== undefined) return new JsonValue(source, root, 'the file');
  const name = first ? printParseErrorCode(first.error) : 'ValueExpected';
  const offset = first?.offset ?? 0;
  const found = source.text.slice(offset, offset + (first?.length ?? 0));
  const problem = SYNTAX_PROBLEMS[name] ?? 'this is not valid JSON';
  throw new Error(`${placeOf(source, offset)}: ${problem}${found === '' ? '' : `, at ${quoted(found)}`}.`);
}

function placeOf({ path, text }: Source, offset: number): string {
  return `${path}:${text.slice(0, offset).split(/\r\n|\r|\n/).length}`;
}

/** A value that knows its line. Each reader throws `file:line: cause` if the value isn't of its kind. */
export class JsonValue {
  constructor(
    private readonly source: Source,
    private readonly node: Node,
    private readonly name: string,
  ) {}

  field(name: string): JsonValue {
    const value = this.optionalField(name);
    if (value !== undefined) return value;
    const misspelt = this.properties().find(([key]) => nearestName(key, [name]) !== undefined);
    throw this.error(`${this.name} has no "${name}".${misspelt ? ` Is ${quoted(misspelt[0])} meant to be that?` : ''}`);
  }

  optionalField(name: string): JsonValue | undefined {
    const values = this.properties().filter(([key]) => key === name);
    const [first, second] = values.map(([, node]) => new JsonValue(this.source, node, `"${name}"`));
    if (second !== undefined) throw second.error(`"${name}" is there twice.`);
    return first;
  }

  items(): JsonValue[] {
    if (this.node.type !== 'array') throw this.mustBe('a list');
    return (this.node.children ?? []).map((node) => new JsonValue(this.source, node, `an item of ${this.name}`));
  }

  text(): string {
    if (this.node.type !== 'string') throw this.mustBe('text');
    return this.node.value as string;
  }

  wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): number {
    const value: unknown = this.node.value;
    if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) return value;
    throw this.mustBe(`a whole number from ${min} to ${max}`);
  }

  /** For a fault that only the caller can see. */
  error(problem: string): Error {
    return new Error(`${placeOf(this.source, this.node.offset)}: ${problem}`);
  }

  private properties(): [key: string, value: Node][] {
    if (this.node.type !== 'object') throw this.mustBe('an object');
    return (this.node.children ?? []).flatMap(({ children: [key, value] = [] }): [string, Node][] =>
      key && value ? [[key.value as string, value]] : [],
    );
  }

  private mustBe(kind: string): Error {
    const { type, offset, length } = this.node;
    const kinds: Partial<Record<Node['type'], string>> = { object: 'an object', array: 'a list' };
    const got =
      type === 'string'
        ? `the text ${quoted(this.node.value as string)}`
        : (kinds[type] ?? this.source.text.slice(offset, offset + Math.min(length, 40)));
    return this.error(`${this.name} must be ${kind}, got ${got}.`);
  }
}
