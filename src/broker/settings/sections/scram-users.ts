import type { Refusal, SettingType } from '../../../base/settings/setting-types';
import { MAX_SALT_BYTES } from '../../../controller/access/credential-changes';
import { MAX_SCRAM_ITERATIONS, MIN_SCRAM_ITERATIONS, SCRAM_KEY_BYTES } from '../../../protocol/scram-limits';
import { isScramMechanism, type ScramMechanism } from '../../../rpc/sasl/scram-keys';
import type { BrokerSetting } from './broker-setting';

const MAX_USERS = 100;
const MAX_NAME_BYTES = 255;
const EXAMPLE = 'SCRAM-SHA-256=[name=admin,password=secret]';

export interface InitialUser {
  readonly name: string;
  readonly mechanism: ScramMechanism;
  readonly iterations: number;
  /** Undefined leaves it to chance. */
  readonly salt: Buffer | undefined;
  /** Bytes are a password that is salted already. */
  readonly password: string | Buffer;
}

const FIELDS: readonly string[] = ['name', 'password', 'iterations', 'salt', 'saltedpassword'];

function bytesOf(base64: string | undefined): Buffer | undefined {
  return base64 === undefined ? undefined : Buffer.from(/^[A-Za-z0-9+/]*={0,2}$/.test(base64) ? base64 : '', 'base64');
}

/** A string says what the user lacks. */
function userOf(mechanism: string, fields: ReadonlyMap<string, string>): InitialUser | string {
  if (!isScramMechanism(mechanism)) return 'the mechanism SCRAM-SHA-256 or SCRAM-SHA-512';
  const name = fields.get('name') ?? '';
  if (name === '' || Buffer.byteLength(name) > MAX_NAME_BYTES) return `a name of 1 to ${MAX_NAME_BYTES} bytes`;
  const iterations = Number(fields.get('iterations') ?? MIN_SCRAM_ITERATIONS);
  if (!Number.isInteger(iterations) || iterations < MIN_SCRAM_ITERATIONS || iterations > MAX_SCRAM_ITERATIONS) {
    return `iterations from ${MIN_SCRAM_ITERATIONS} to ${MAX_SCRAM_ITERATIONS}`;
  }
  const [salt, salted] = [bytesOf(fields.get('salt')), bytesOf(fields.get('saltedpassword'))];
  if (salt && (salt.length === 0 || salt.length > MAX_SALT_BYTES))
    return `a salt of 1 to ${MAX_SALT_BYTES} bytes, in base64`;
  const password = salted ?? fields.get('password') ?? '';
  if (password === '' || (salted && fields.has('password'))) return 'either a password or a saltedpassword';
  if (salted && (salt === undefined || salted.length !== SCRAM_KEY_BYTES[mechanism])) {
    return `a saltedpassword of ${SCRAM_KEY_BYTES[mechanism]} bytes, in base64, and its salt`;
  }
  return { name, mechanism, iterations, salt, password };
}

/** Any part of the text may be a password, so a message gives only the place of the fault. */
function parseUsers(text: string): InitialUser[] | Refusal {
  const users: InitialUser[] = [];
  const lacking = (what: string): Refusal => ({ problem: `needs ${what} in entry ${users.length + 1}.` });
  const syntax = `the form ${EXAMPLE}, with quotes around a value that has a comma or a bracket,`;
  let rest = text;
  const take = (pattern: RegExp): string[] => {
    const [whole = '', ...parts] = pattern.exec(rest) ?? [];
    rest = rest.slice(whole.length);
    return parts;
  };
  while (rest !== '') {
    const [mechanism] = take(/^([\w-]+)\s*=\s*\[/);
    if (mechanism === undefined) return lacking(syntax);
    const fields = new Map<string, string>();
    for (let end: string | undefined = ','; end === ',';) {
      const [field, quoted, bare, mark] = take(/^\s*(\w+)\s*=(?:\s*"([^"]*)"\s*|([^,\]"]*))([,\]])/);
      if (field === undefined) return lacking(syntax);
      if (!FIELDS.includes(field) || fields.has(field))
        return lacking(`no fields but ${FIELDS.join(', ')}, each once,`);
      fields.set(field, quoted ?? bare?.trim() ?? '');
      end = mark;
    }
    const user = userOf(mechanism, fields);
    if (typeof user === 'string') return lacking(user);
    if (users.some((other) => other.name === user.name && other.mechanism === mechanism)) {
      return lacking('a name or a mechanism that differs from those before it');
    }
    if (users.push(user) > MAX_USERS) return { problem: `may have ${MAX_USERS} entries at most.` };
    take(/^[\s,;]*/);
  }
  return users;
}

const initialUsers: SettingType<readonly InitialUser[]> = {
  kind: 'password',
  accepts: `a list of entries like ${EXAMPLE}`,
  parse(text) {
    const value = parseUsers(text);
    return 'problem' in value ? value : { value, text };
  },
};

export const SCRAM_USERS = {
  'millrace.scram.initial.users': {
    type: initialUsers,
    default: null,
    description:
      'The [first SCRAM users](scram-users.md#the-first-user), stored before any client is admitted. Each is stored once, so a later change of its password here does nothing.',
  },
} as const satisfies Record<string, BrokerSetting>;
