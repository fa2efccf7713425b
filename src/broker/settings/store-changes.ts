import { camelCase, parseValue } from '../../base/settings/setting-table';
import type { ConfigEdit } from '../../controller/controller-api';
import type { BrokerSettings } from './broker-settings';
import { listenerFormOf } from './listener-forms';

/** One broker's listener can be given these while it runs. None is a secret: live settings are stored in clear. */
export const RELOADABLE_STORE_SETTINGS: readonly string[] = [
  'ssl.keystore.location',
  'ssl.keystore.type',
  'ssl.truststore.certificates',
  'ssl.truststore.location',
  'ssl.truststore.type',
];

const STORE_SECRETS: readonly string[] = [
  'ssl.key.password',
  'ssl.keystore.certificate.chain',
  'ssl.keystore.key',
  'ssl.keystore.password',
  'ssl.truststore.password',
];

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

/** A script for Kafka that names a new store often repeats its password, which needs no storing if it is the same. */
export function repeatsStoreSecret(edit: ConfigEdit, settings: BrokerSettings): boolean {
  const form = listenerFormOf(edit.name);
  if (edit.operation !== 'set' || form === undefined || !STORE_SECRETS.includes(form.bareName)) return false;
  const own = settings.listenerSettings.get(form.listenerName)?.ownEntries.get(form.bareName);
  return edit.value.trim() === (own?.value.trim() ?? settings[camelCase(form.bareName) as keyof BrokerSettings]);
}
