import { quoted } from '../../../base/settings/quoted';
import type { Header } from '../../../client/api/common';
import type { ProducerRecord } from '../../../client/api/producer';
import type { Properties } from '../../records/properties';

const DEFAULT_MARKS = {
  'key.separator': '\t',
  'headers.delimiter': '\t',
  'headers.separator': ',',
  'headers.key.separator': ':',
  'null.marker': undefined,
};

type MarkName = keyof typeof DEFAULT_MARKS;

/** No two in a set may be equal. */
const DISTINCT_MARKS: readonly (readonly MarkName[])[] = [
  ['null.marker', 'headers.delimiter', 'headers.separator', 'headers.key.separator'],
  ['null.marker', 'key.separator'],
];

/** Reads `[headers<delimiter>][key<separator>]value`, as bytes. */
export class LineReader {
  private readonly hasKey: boolean;
  private readonly hasHeaders: boolean;
  private readonly isLenient: boolean;
  private readonly marks = new Map<MarkName, Buffer>();
  private readonly headerBoundary: RegExp | string;

  constructor(
    private readonly topic: string,
    properties: Properties,
  ) {
    this.hasKey = properties.isOn('parse.key');
    this.hasHeaders = properties.isOn('parse.headers');
    this.isLenient = properties.isOn('ignore.error');
    for (const [name, byDefault] of Object.entries(DEFAULT_MARKS)) {
      const text = properties.text(name) ?? byDefault;
      if (text !== undefined) this.marks.set(name as MarkName, Buffer.from(text));
    }
    for (const names of DISTINCT_MARKS) this.refuseEqual(names);
    this.headerBoundary = patternOrText(this.mark('headers.separator').toString('latin1'));
  }

  recordOf(line: Buffer): ProducerRecord {
    const [headers, keyAndValue] = this.hasHeaders ? this.cut(line, 'headers.delimiter') : [undefined, line];
    const [key, value] = this.hasKey ? this.cut(keyAndValue, 'key.separator') : [undefined, keyAndValue];
    return {
      topic: this.topic,
      key: key && this.orNull(key),
      value: this.orNull(value),
      headers: headers && this.orNull(headers) ? this.headersOf(headers) : undefined,
    };
  }

  private headersOf(bytes: Buffer): Header[] {
    // Latin-1 keeps every byte, and a line holds no line feed.
    const pairs = bytes.toString('latin1').replaceAll(this.headerBoundary, '\n').split('\n');
    while (bytes.length > 0 && pairs.at(-1) === '') pairs.pop();
    return pairs.map((pair) => {
      const [key, rest] = this.cut(Buffer.from(pair, 'latin1'), 'headers.key.separator');
      if (key === undefined) return { key: rest.toString(), value: null };
      if (this.orNull(key) === null)
        throw new Error("a header's key is the null.marker, and only its value can be null.");
      return { key: key.toString(), value: this.orNull(rest) };
    });
  }

  private cut(bytes: Buffer, name: MarkName): [before: Buffer | undefined, rest: Buffer] {
    const mark = this.mark(name);
    const at = bytes.indexOf(mark);
    if (at >= 0) return [bytes.subarray(0, at), bytes.subarray(at + mark.length)];
    if (this.isLenient) return [undefined, bytes];
    const problem = `there is no ${name} ${quoted(mark.toString())} in ${quoted(bytes.toString('utf8', 0, 1000))}`;
    throw new Error(`${problem}. To send such lines too, set ignore.error=true.`);
  }

  private orNull(bytes: Buffer): Buffer | null {
    return this.marks.get('null.marker')?.equals(bytes) ? null : bytes;
  }

  private mark(name: MarkName): Buffer {
    return this.marks.get(name) ?? Buffer.alloc(0);
  }

  private refuseEqual(names: readonly MarkName[]): void {
    const given = names.filter((name) => this.marks.has(name));
    for (const name of given) {
      const twin = given.find((other) => other !== name && this.mark(name).equals(this.mark(other)));
      if (twin !== undefined) throw new Error(`${name} and ${twin} must differ.`);
    }
  }
}

/** Kafka takes this one separator for a regular expression. A `|` or `+` that makes no sense as one means itself. */
function patternOrText(separator: string): RegExp | string {
  try {
    return new RegExp(separator).test('') ? separator : new RegExp(separator, 'g');
  } catch {
    return separator;
  }
}
