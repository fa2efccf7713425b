import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MAX_PROPERTIES_BYTES, parseProperties } from '../../src/base/properties';

const parse = (content: string | Buffer) => parseProperties(Buffer.from(content), 'server.properties');
const pairs = (content: string | Buffer) => parse(content).map(({ name, value }) => [name, value]);

describe("Java's rules", () => {
  test.each(['a=b', 'a = b', 'a:b', 'a : b', 'a b', '\ta\t\tb', 'a\f=\fb', 'a\u00a0=\u00a0b'])(
    '%j sets a to b',
    (line) => {
      expect(pairs(line)).toEqual([['a', 'b']]);
    },
  );

  test('only the first separator counts, and a name may stand alone', () => {
    expect(pairs('a==b\nc = :d\ne f=g\nh\ni=')).toEqual([
      ['a', '=b'],
      ['c', ':d'],
      ['e', 'f=g'],
      ['h', ''],
      ['i', ''],
    ]);
  });

  test.each(['\n', '\r\n', '\r'])('lines that end in %j are counted past comments, blanks and continuations', (end) => {
    const lines = ['# one \\', 'a=1,\\', '   2,\\', '#3', '', '  ! six', 'b=7'];
    expect(parse(lines.join(end))).toMatchObject([
      { name: 'a', value: '1,2,#3', line: 2 },
      { name: 'b', value: '7', line: 7 },
    ]);
  });

  test('an even run of backslashes does not continue a line, and the last line may be continued', () => {
    expect(pairs('a=1\\\\\nb=2\\\\\\\n3\nc=4\\')).toEqual([
      ['a', '1\\'],
      ['b', '2\\3'],
      ['c', '4'],
    ]);
  });

  test('escapes are read in names and values', () => {
    expect(pairs(String.raw`a\ b\=c=\t\n\u00e9\:\\u0041`)).toEqual([['a b=c', '\t\né:\\u0041']]);
  });

  test('whatever Java would write is read back', () => {
    const unit = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
    const escape = (text: string) => text.replace(/[\\=:#! ]/g, '\\$&').replace(/[^ -~]/g, unit);
    const text = fc.oneof(fc.string({ minLength: 1 }), fc.string({ unit: 'binary', minLength: 1 }));
    fc.assert(
      fc.property(
        fc.array(
          fc.tuple(
            text,
            text.map((value) => `${value}.`),
          ),
        ),
        (written) => {
          expect(pairs(written.map(([name, value]) => `${escape(name)}=${escape(value)}`).join('\n'))).toEqual(written);
        },
      ),
      { seed: 1 },
    );
  });
});

describe('files as people save them', () => {
  const text = 'rack=zürich\r\n';
  const utf16 = Buffer.from(`\ufeff${text}`, 'utf16le');

  test.each([
    ['UTF-8', Buffer.from(text)],
    ['UTF-8 with a byte order mark', Buffer.from(`\ufeff${text}`)],
    ['UTF-16 LE', utf16],
    ['UTF-16 BE', Buffer.from(utf16).swap16()],
    ['Latin-1', Buffer.from(text, 'latin1')],
    ['a closing Ctrl-Z', Buffer.from(`${text}\x1a`)],
  ])('%s is read', (_name, content) => {
    expect(pairs(content)).toEqual([['rack', 'zürich']]);
  });

  test('UTF-16 with no byte order mark is refused rather than read as unknown names', () => {
    expect(() => parse(utf16.subarray(2))).toThrow('server.properties is not a text file');
  });

  test('a file over the limit is refused', () => {
    expect(parse('#'.repeat(MAX_PROPERTIES_BYTES))).toEqual([]);
    expect(() => parse('#'.repeat(MAX_PROPERTIES_BYTES + 1))).toThrow('over the limit of 1 MiB');
  });

  test('blanks after the backslash do not cut a list short', () => {
    expect(pairs('a=1,\\  \n2\nb=\\ \n  3\nc=\\ \nd=4')).toEqual([
      ['a', '1,2'],
      ['b', '3'],
      ['c', ' '],
      ['d', '4'],
    ]);
  });

  test.each([
    'C:\\kafka\\data',
    'C:\\temp\\new',
    'c:\\users\\me',
    'C\\:\\temp',
    '/a,D:\\records',
    '.\\tmp',
    'data\\kafka',
    '\\\\server\\share',
    'D:\\\nnum.partitions=3',
  ])('the Windows path %j is doubted', (path) => {
    expect(parse(`log.dirs=${path}`)[0]?.doubt).toMatch(/single backslash/);
  });

  test('a backslash that takes in the next setting is doubted, and one that continues a list is not', () => {
    expect(parse('log.dirs=C:\\\\data\\\nnum.partitions=3')[0]?.doubt).toMatch(/joins the next setting/);
    expect(parse('log.dirs=/a,\\\n/b.c')[0]).toMatchObject({ value: '/a,/b.c', doubt: undefined });
  });

  test('a comment after a value, and quotes around one, are doubted', () => {
    expect(parse('a=/data # the big disk')[0]?.doubt).toMatch(/comment/);
    expect(parse('a="/data"')[0]?.doubt).toMatch(/quotes/);
  });

  test.each([
    'C:\\\\kafka\\\\data',
    'C\\:\\\\temp',
    'C:/kafka',
    'PLAINTEXT\\://\\:9092',
    '/a#b',
    '/a \\#b',
    'z\\u00fcrich',
  ])('%j is not doubted', (value) => {
    expect(parse(`a=${value}`)[0]).toMatchObject({ doubt: undefined });
  });
});
