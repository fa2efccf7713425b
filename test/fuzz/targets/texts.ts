import { MillraceError } from '../../../src/base/millrace-error';
import { parseProperties } from '../../../src/base/properties';
import { BROKER_SETTINGS } from '../../../src/broker/settings/broker-settings';
import { readBrokerSettings } from '../../../src/broker/settings/read-broker-settings';
import { silentLogger } from '../../../src/ports/logger';
import { parseJaasConfig, parseJaasFile } from '../../../src/rpc/sasl/jaas';
import { mutated, mutatedText } from '../inputs/mutation';
import { demand, MIB, type Target } from '../target';

const SECRET = 'hunter2hunter2';
const MODULE = `org.apache.kafka.common.security.plain.PlainLoginModule required\n username="a" password="${SECRET}" x=y;`;
const JAAS_FILE = `// Logins\nKafkaServer {\n ${MODULE}\n};\n/* b */ Client { a.B optional user_b='c\\"d'; };\n`;
const JAAS_WORDS = [
  '"',
  "'",
  '\\',
  ';',
  '=',
  '{',
  '}',
  '/*',
  '*/',
  '//',
  '#',
  '\n',
  ' ',
  '\\7',
  '${a}',
  'required',
  'a',
];

/** A refusal is a value, and never repeats a password. */
export const jaas: Target = {
  maxAllocatedBytes: MIB,
  open: () => ({
    run(chance) {
      const isFile = chance.oneIn(2);
      const text = mutatedText(isFile ? JAAS_FILE : MODULE, JAAS_WORDS, chance);
      const result = isFile ? parseJaasFile(text) : parseJaasConfig(text);
      if (!('problem' in result)) return 'parsed';
      demand(!result.problem.includes('hunter'), `A refusal shows the password: ${result.problem}`);
      return 'refused';
    },
  }),
};

const PROPERTY_WORDS = [
  '=',
  ':',
  ' ',
  '\\',
  '\\\n',
  '\\u00',
  '#',
  '!',
  '\r\n',
  ',',
  '.',
  '://',
  '[',
  ']',
  '0',
  '9',
  'a',
  '/',
];
const VALUES = [
  '1',
  '0',
  'true',
  'a,b',
  'A://:1,B://[::1]:2',
  'A:SSL',
  'zk:2181,zk2/a',
  '1@a:1',
  'RULE:^CN=(.*)$/$1/L',
  MODULE,
];
const ENVIRONMENT = { logger: silentLogger, machineName: 'machine', absolutePath: (path: string) => `/${path}` };

/** A file becomes a broker's settings, or a MillraceError. */
export const properties: Target = {
  maxAllocatedBytes: 4 * MIB,
  open() {
    const settings = Object.entries(BROKER_SETTINGS);
    return {
      run(chance) {
        const lines = Array.from({ length: chance.spread(1, 5) }, () => {
          const [name, setting] = chance.pick(settings);
          const value = setting.default === null || chance.oneIn(8) ? chance.pick(VALUES) : setting.default;
          return `${chance.oneIn(10) ? 'listener.name.plaintext.' : ''}${name}=${value.replace('\n', '\\\n')}`;
        });
        const text = mutatedText(lines.join('\n'), PROPERTY_WORDS, chance);
        const bytes = chance.oneIn(10) ? Buffer.from(`\ufeff${text}`, 'utf16le') : Buffer.from(text);
        try {
          const parsed = parseProperties(chance.oneIn(5) ? mutated(bytes, chance) : bytes, 'file');
          // Reading them takes a hundred times as long.
          if (!chance.oneIn(3)) return 'parsed';
          readBrokerSettings(
            parsed.map((entry) => ({ ...entry, origin: 'file' })),
            ENVIRONMENT,
          );
          return 'read';
        } catch (error) {
          if (!(error instanceof MillraceError)) throw error;
          return 'refused';
        }
      },
    };
  },
};
