import type { SettingEntry } from '../../base/settings/setting-table';
import { readPropertiesFile } from '../../entry/properties-file';
import { MAX_PASSWORD_LENGTH, MAX_USER_NAME_LENGTH, type User } from '../../ui/server/console-options';
import { DEFAULT_USER, PASSWORD_VARIABLE, USER_VARIABLE } from './console-flags';

const MAX_USERS = 1000;

export type Variables = Readonly<Record<string, string | undefined>>;

/** Those of the file, and the one of the variables. An error says where, but never what: a name may be a stray password. */
export function readUsers(file: string | undefined, variables: Variables): User[] {
  const inFile = file === undefined ? [] : readPropertiesFile(file);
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

function userOfVariables({ [USER_VARIABLE]: name, [PASSWORD_VARIABLE]: value }: Variables): SettingEntry[] {
  if (value !== undefined) return [{ name: name ?? DEFAULT_USER, value, origin: PASSWORD_VARIABLE }];
  if (name !== undefined) throw new Error(`${USER_VARIABLE} is set, but ${PASSWORD_VARIABLE} is not.`);
  return [];
}
