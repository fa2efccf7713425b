import { parseValue } from '../../base/settings/setting-table';
import type { ConfigEdit } from '../../controller/controller-api';
import { listenerFormOf, type ListenerForm } from './listener-forms';

/** One broker's listener can be given these while it runs. None is a secret: live settings are stored in clear. */
export const RELOADABLE_STORE_SETTINGS: readonly string[] = [
  'ssl.keystore.location',
  'ssl.keystore.type',
  'ssl.truststore.certificates',
  'ssl.truststore.location',
  'ssl.truststore.type',
];

/** Each with the setting that names the store which it opens. */
const STORE_PASSWORDS: ReadonlyMap<string, string> = new Map([
  ['ssl.key.password', 'ssl.keystore.location'],
  ['ssl.keystore.password', 'ssl.keystore.location'],
  ['ssl.truststore.password', 'ssl.truststore.location'],
]);

const STORE_SECRETS: readonly string[] = [
  ...STORE_PASSWORDS.keys(),
  'ssl.keystore.certificate.chain',
  'ssl.keystore.key',
];

export const PASSWORDS_UNUSED =
  "Passwords can't change while the broker runs: a new store must open with those of the start, whatever the request gives.";

export function isStoreSetting(name: string): boolean {
  const bareName = listenerFormOf(name)?.bareName ?? name;
  return RELOADABLE_STORE_SETTINGS.includes(bareName) || STORE_SECRETS.includes(bareName);
}

/** Why a store's setting can't be among the live settings of this broker, or under the empty name of all brokers. */
export function storeSettingProblem(brokerName: string, name: string, text: string): string | undefined {
  const { bareName = name, setting } = listenerFormOf(name) ?? {};
  if (STORE_SECRETS.includes(bareName)) {
    return `${name} can't change while the broker runs, since live settings are stored in clear. Put the new key in a file that has the same password, or restart.`;
  }
  if (setting === undefined || brokerName === '') {
    return `${bareName} changes for one listener of one broker. Name the broker, and set listener.name.<listener>.${bareName}.`;
  }
  if (text.includes('PRIVATE KEY')) return `${name} holds a private key, and live settings are stored in clear.`;
  const parsed = parseValue(setting.type, text);
  return 'problem' in parsed ? `${name} ${parsed.problem}` : undefined;
}

/**
 * A script for Kafka that names a new store repeats its password. The store is opened with the one in force, and the
 * given one is never compared with that: the answer would tell whether a guess was right.
 */
export function withoutStorePasswords(edits: readonly ConfigEdit[]): ConfigEdit[] {
  const keyOf = (listenerName: string, bareName: string): string => `${listenerName} ${bareName}`;
  const formOf = ({ operation, name }: ConfigEdit): ListenerForm | undefined =>
    operation === 'set' ? listenerFormOf(name) : undefined;
  const named = new Set(
    edits.flatMap((edit) => formOf(edit) ?? []).map((form) => keyOf(form.listenerName, form.bareName)),
  );
  return edits.filter((edit) => {
    const { listenerName = '', bareName = '' } = formOf(edit) ?? {};
    const location = STORE_PASSWORDS.get(bareName);
    return location === undefined || !named.has(keyOf(listenerName, location));
  });
}
