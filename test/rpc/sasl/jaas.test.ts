import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJaasConfig, parseJaasFile } from '../../../src/rpc/sasl/jaas';

const PLAIN = 'org.apache.kafka.common.security.plain.PlainLoginModule';

test.each([
  ['double quotes', 'a="b c" d="";', { a: 'b c', d: '' }],
  ['single quotes', `a='say "hi"' ;`, { a: 'say "hi"' }],
  ['no quotes', 'a=b-c_d.e n = 12;', { a: 'b-c_d.e', n: '12' }],
  ['a quoted name', '"user_a b"="c";', { 'user_a b': 'c' }],
  ['escapes', String.raw`a="\"\\\t\101\477\q";`, { a: '"\\\tA\'7q' }],
  ['marks within quotes', 'a="x;y=z // /* {";', { a: 'x;y=z // /* {' }],
  ['comments', '/* x="y" */ a=b// c="d"\n e="f"; // end', { a: 'b', e: 'f' }],
  ['continued lines', '\\\n  a="b" \\ \r\n  c="d";', { a: 'b', c: 'd' }],
])('options with %s', (_, text, options) => {
  expect(parseJaasConfig(`${PLAIN} Required ${text}`)).toEqual({
    className: PLAIN,
    options: new Map(Object.entries(options)),
  });
});

test.each([
  ['M required password="hunter2"', 'at its end: expected an option, or the semicolon that ends the module'],
  ['M password="hunter2";', 'at character 3: expected "required" after the class name'],
  ['M required password="hunter2;', 'at character 21: this quote is not closed on its line'],
  ['M required\npassword=a hunter2;', "at line 2, character 19: expected = after the option's name"],
  ['M required password=“hunter2”!;', 'at character 21: this character needs straight quotes around its value'],
  ['M required password=;', "at character 21: expected the option's value"],
  ['M required /* hunter2', 'at character 12: this comment is never closed'],
  ['M required; N required;', 'at character 13: only one login module is allowed, so nothing may follow its semicolon'],
])('%j is refused by its place, with none of its text', (text, problem) => {
  expect(parseJaasConfig(text)).toEqual({ problem: `is not valid JAAS ${problem}.` });
});

test('any password survives quoting', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), (password) => {
      const written = password.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n');
      expect(parseJaasConfig(`M required password="${written}";`)).toMatchObject({
        options: new Map([['password', password]]),
      });
    }),
  );
});

test('a file has sections of modules', () => {
  const file = 'KafkaServer {\n A required a="b";\n B optional;\n};\n// x\ninternal.KafkaServer { };';

  expect(parseJaasFile(file)).toEqual(
    new Map([
      [
        'KafkaServer',
        [
          { className: 'A', options: new Map([['a', 'b']]) },
          { className: 'B', options: new Map() },
        ],
      ],
      ['internal.KafkaServer', []],
    ]),
  );
  expect(parseJaasFile('S { A required;')).toEqual({ problem: expect.stringContaining('at its end') as string });
  expect(parseJaasFile('S {}; S {};')).toEqual({ problem: expect.stringContaining('the same name') as string });
});
