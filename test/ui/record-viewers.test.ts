import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { contentOf, exactTextOf } from '../../src/ui/web/records/viewers/content';
import { fromBase64, fromHex, hexLines, textPiece, toBase64, toHex } from '../../src/ui/web/records/viewers/encodings';
import {
  jsonLines,
  jsonTokens,
  linesBetween,
  mayBeginJson,
  plainValue,
  stepsTo,
} from '../../src/ui/web/records/viewers/json-lines';

const utf8 = (text: string) => new TextEncoder().encode(text);

function indented(json: string) {
  const lines = [...jsonLines(json)].map(
    ({ depth, tokens }) => '  '.repeat(depth) + tokens.map(({ text }) => (text === ':' ? ': ' : text)).join(''),
  );
  return lines.join('\n');
}

describe('content', () => {
  test.each([
    ['null', null],
    ['empty', utf8('')],
    ['text', utf8('null')],
    ['text', utf8('{"unclosed":')],
    ['text', utf8('größe\r\n\t€')],
    ['json', utf8(' [1, {"a": null}] ')],
    ['binary', Uint8Array.of(0, 0, 0, 42)],
    ['binary', Uint8Array.of(0x61, 0xff)],
  ])('is %s for %o', (kind, bytes) => {
    expect(contentOf(bytes).kind).toBe(kind);
  });

  test('that is cut within a character is still text, but not if that is all there is', () => {
    const cut = utf8('5 €').slice(0, -1);
    expect(contentOf(cut, true)).toMatchObject({ kind: 'text', text: '5 ' });
    expect(contentOf(cut)).toMatchObject({ kind: 'binary', text: null });
  });

  test("behind a schema registry's prefix is JSON, but not text that could stand for its bytes", () => {
    const content = contentOf(Uint8Array.of(0, 0, 0, 1, 0xff, ...utf8('{"a":1}')));
    expect(content).toMatchObject({ kind: 'json', text: '{"a":1}', schemaId: 511 });
    expect(exactTextOf(content)).toBeNull();
    expect(contentOf(Uint8Array.of(0, 0, 0, 0, 1, ...utf8('{avro'))).kind).toBe('binary');
  });

  test('keeps a byte order mark', () => {
    expect(contentOf(utf8('\ufeffa'))).toMatchObject({ text: '\ufeffa' });
  });
});

describe('JSON', () => {
  test('keeps its digits, its escapes, its order and a name that comes twice', () => {
    expect(indented('{"2":9223372036854775807,"1":1.50E+3,"2":"\\u00e9"}')).toBe(
      '{\n  "2": 9223372036854775807,\n  "1": 1.50E+3,\n  "2": "\\u00e9"\n}',
    );
  });

  test('is indented as JSON.stringify does it', () => {
    fc.assert(
      fc.property(fc.array(fc.jsonValue()), fc.constantFrom('', '\t'), (value, indent) => {
        expect(indented(JSON.stringify(value, null, indent))).toBe(JSON.stringify(value, null, 2));
      }),
    );
  });

  test('knows the path to each field', () => {
    const fields = [...jsonLines('{"a":[[],{"b.c":"x\\n"},7],"":{},"d":null}')].flatMap(({ field }) =>
      field ? [[stepsTo(field.place), plainValue(field.value)]] : [],
    );
    expect(fields).toEqual([
      [['a', 1, 'b.c'], 'x\n'],
      [['a', 2], '7'],
      [['d'], 'null'],
    ]);
  });

  test('is shown in pieces, however deep', () => {
    const { lines, totalCount } = linesBetween(`${'['.repeat(20_000)}1${']'.repeat(20_000)}`, 19_999, 20_002);
    expect(totalCount).toBe(40_001);
    expect(lines.map(({ tokens }) => tokens[0]?.text)).toEqual(['[', '1', ']']);
  });

  test("that is cut short is told from a log's line", () => {
    expect(['{"a":[null,tr', '[INFO] it has begun', '"a" : 1'].map(mayBeginJson)).toEqual([true, false, false]);
  });

  test('that is cut short has tokens up to the cut', () => {
    expect([...jsonTokens('{"a" : [true, -1, "cu')].map(({ kind }) => kind).join(' ')).toBe(
      'mark name mark mark word mark number mark string',
    );
  });
});

describe('encodings', () => {
  test('give back the bytes that went in', () => {
    const bytes = Uint8Array.from({ length: 20_000 }, (_, index) => index * 7);
    expect(toBase64(bytes)).toBe(Buffer.from(bytes).toString('base64'));
    expect(toHex(fromBase64(toBase64(bytes)))).toBe(toHex(bytes));
    expect(toBase64(fromHex(toHex(bytes))!)).toBe(toBase64(bytes));
  });

  test.each(['0', '0 1', 'zz', '0x00'])('refuse %s as hex', (hex) => {
    expect(fromHex(hex)).toBeNull();
  });

  test('a hex dump lines up its last line', () => {
    expect(hexLines(utf8('0123456789abcdef<\n'), 16, 4096)).toEqual([
      { position: '00000010', hex: '3c 0a'.padEnd(47), ascii: '<.' },
    ]);
  });

  test('pieces of text split no character', () => {
    expect([textPiece('a😀b', 0, 2), textPiece('a😀b', 2, 4)]).toEqual(['a😀', 'b']);
  });
});
