import type { SettingEntry } from '../../base/settings/setting-table';
import { decodeText } from '../../base/text-decoding';
import { readUpTo } from '../../entry/bounded-file';
import { MAX_PASSWORD_LENGTH, MAX_USER_NAME_LENGTH, type User } from '../../ui/server/console-options';
import { DEFAULT_USER, PASSWORD_VARIABLE, USER_VARIABLE } from './console-flags';

const MAX_USERS = 1000;
const MAX_FILE_BYTES = 1024 * 1024;

export type Variables = Readonly<Record<string, string | undefined>>;

/** Those of the file, and the one of the variables. An error says where, but never what: a name may be a stray password. */
export function readUsers(file: string | undefined, variables: Variables): User[] {
  const inFile = file === undefined ? [] : usersInFile(file);
  // A login was asked for, so an empty file mustn't mean that none is needed.
  if (file !== undefined && inFile.length === 0) throw new Error(`${file} has no users. Add a line name=password.`);
  const entries = [...inFile, ...userOfVariables(variables)];
  if (entries.length > MAX_USERS) throw new Error(`The console takes at most ${MAX_USERS} users.`);
  return entries.map((entry) => {
    const { name, value: password, origin, doubt } = entry;
    const first = entries.find((other) => other.name === name) ?? entry;
    if (first !== entry) throw new Error(`${origin}: this user is already in ${first.origin}.`);
    if (name === '' || name.length > MAX_USER_NAME_LENGTH) {
      throw new Error(`${origin}: a user's name must have 1 to ${MAX_USER_NAME_LENGTH} characters.`);
    }
    if (password === '' || password.length > MAX_PASSWORD_LENGTH) {
      throw new Error(`${origin}: a password must have 1 to ${MAX_PASSWORD_LENGTH} characters.`);
    }
    if (doubt !== undefined) throw new Error(`${origin}: the password ${doubt}`);
    if (/\s$/.test(password)) throw new Error(`${origin}: the password ends in a blank. Remove it.`);
    return { name, password };
  });
}

/** Not a properties file, whose rules would make a login of any line of two words, and drop a password's backslashes. */
function usersInFile(file: string): SettingEntry[] {
  const content = readUpTo(file, 'users file', MAX_FILE_BYTES + 1);
  if (content.length > MAX_FILE_BYTES) throw new Error(`${file} is over the limit of 1 MiB for a users file.`);
  const lines = decodeText(content, file).split(/\r\n|\r|\n/);
  return lines.flatMap((line, index) => {
    if (/^\s*(?:[#!]|$)/.test(line)) return [];
    const origin = `${file}:${index + 1}`;
    const separator = line.indexOf('=');
    if (separator < 0) throw new Error(`${origin}: a line must be name=password, or a comment that starts with #.`);
    const value = line.slice(separator + 1).trimStart();
    return { name: line.slice(0, separator).trim(), value, origin, doubt: doubtAbout(value) };
  });
}

function doubtAbout(password: string): string | undefined {
  if (/\s#/.test(password)) return 'has a comment after it. Move that to a line of its own.';
  return /^["'“‘].*["'”’]$/.test(password) ? 'is in quotes, which would be a part of it. Remove them.' : undefined;
}

function userOfVariables({ [USER_VARIABLE]: name, [PASSWORD_VARIABLE]: value }: Variables): SettingEntry[] {
  if (value !== undefined) return [{ name: name ?? DEFAULT_USER, value, origin: PASSWORD_VARIABLE }];
  if (name !== undefined) throw new Error(`${USER_VARIABLE} is set, but ${PASSWORD_VARIABLE} is not.`);
  return [];
}
