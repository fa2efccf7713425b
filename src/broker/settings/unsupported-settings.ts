import { MillraceError } from '../../base/millrace-error';
import { nearestName } from '../../base/settings/nearest-name';
import { findSetting, type SettingEntry } from '../../base/settings/setting-table';
import { splitList } from '../../base/settings/setting-types';
import { MECHANISMS } from '../../rpc/sasl/configured-mechanism';
import { BROKER_SETTINGS } from './broker-settings';
import { findBrokerSetting, listenerFormOf } from './listener-forms';
import { KRAFT_NAMES } from './unused-settings';

const SECURITY_FAMILY = /(?:^|\.)(?:ssl|sasl)\.|^(?:authorizer|security|delegation\.token|password\.encoder)\./;

/** They tune Java's own workings, and ignoring them lets nobody in. */
const HARMLESS =
  /^(?:ssl\.(?:(?:key|trust)manager\.algorithm|secure\.random\.implementation)$|sasl\.(?:login\.(?:refresh|retry|connect|read)|oauthbearer\.jwks\.endpoint\.retry)\.)/;

/** A listener that offers GSSAPI stops the start, so its settings are never needed. */
const KNOWN_MECHANISMS: readonly string[] = [...MECHANISMS, 'GSSAPI'];

const SECURITY_NAMES = [
  'allow.everyone.if.no.acl.found',
  'authorizer.class.name',
  'connections.max.reauth.ms',
  'principal.builder.class',
  'super.users',
];
const POLICY_NAMES = ['alter.config.policy.class.name', 'create.topic.policy.class.name'];

export const UNSUPPORTED_NAMES: readonly string[] = [...SECURITY_NAMES, ...POLICY_NAMES];

const REASONS: readonly (readonly [RegExp, string])[] = [
  [/(?:^|\.)kerberos\./, 'is for Kerberos, which Millrace does not have. Remove it, and use another SASL mechanism.'],
  [/^delegation\.token\./, 'is for delegation tokens, which Millrace does not have. Remove it.'],
  [/^password\.encoder\./, 'is for passwords among the live settings, and Millrace stores none there. Remove it.'],
  [/^zookeeper\./, "is for TLS or SASL to ZooKeeper, which Millrace can't use. Remove it to connect without."],
  [/^security\.protocol$/, "is a client's setting. Remove it: listeners gives each listener its protocol."],
  [
    /^principal\.builder\.class$/,
    "names a Java class, which Millrace can't run. Remove it; ssl.principal.mapping.rules can rename principals.",
  ],
  [/\.(?:class|providers?)$/, "names Java code, which Millrace can't run. Remove it to run without that."],
];

/** Values that ask for nothing, as an empty one does. */
const OFF_VALUES: ReadonlyMap<string, string> = new Map([
  ['connections.max.reauth.ms', '0'],
  ['principal.builder.class', 'org.apache.kafka.common.security.authenticator.defaultkafkaprincipalbuilder'],
  ['remote.log.storage.system.enable', 'false'],
  ['ssl.engine.factory.class', 'org.apache.kafka.common.security.ssl.defaultsslenginefactory'],
  ['zookeeper.ssl.client.enable', 'false'],
]);

export function unsupportedEntry({ origin, name }: SettingEntry, problem: string): MillraceError {
  // In a badly joined line, what follows the name may be the secret itself.
  const shownName = /^[\w.-]{0,120}/.exec(name)?.[0] ?? '';
  return new MillraceError('UNSUPPORTED_SETTING', `${origin}: ${shownName} ${problem}`);
}

function bareNameOf(name: string): string {
  return listenerFormOf(name)?.bareName ?? name.toLowerCase();
}

export function isSecuritySetting(name: string): boolean {
  const bareName = bareNameOf(name);
  return SECURITY_FAMILY.test(bareName) || SECURITY_NAMES.includes(bareName);
}

/** Why ignoring this setting would leave the user with less than they rely on. Undefined when it wouldn't. */
export function whyUnsupported(name: string): string | undefined {
  const bareName = bareNameOf(name);
  if (findBrokerSetting(name) !== undefined || HARMLESS.test(bareName) || KRAFT_NAMES.includes(name)) return undefined;
  if (isSecuritySetting(name)) return REASONS.find(([names]) => names.test(bareName))?.[1] ?? whyUnknown(name);
  if (POLICY_NAMES.includes(bareName)) {
    return "names a Java class, which Millrace can't run. Remove it to run without that policy.";
  }
  if (bareName === 'remote.log.storage.system.enable') {
    return 'asks for remote storage, which Millrace does not have. Remove it to keep all records on local disk.';
  }
  return undefined;
}

function whyUnknown(name: string): string {
  const bareName = bareNameOf(name);
  if (listenerFormOf(name) && findSetting(BROKER_SETTINGS, bareName)) {
    return `can't be set for one listener. Set ${bareName}.`;
  }
  const meant = nearestName(bareName, Object.keys(BROKER_SETTINGS));
  const advice = meant === undefined ? 'Remove it to run without it.' : `Did you mean ${meant}?`;
  return `is a security setting that Millrace does not have. ${advice}`;
}

/** No message here shows a value: many of them are secrets. */
export function refuseUnsupported(entries: Iterable<SettingEntry>): void {
  for (const entry of entries) {
    const problem = whyUnsupported(entry.name);
    const value = entry.value.trim().toLowerCase();
    const isOff = value === '' || value === OFF_VALUES.get(bareNameOf(entry.name));
    if (problem !== undefined && !isOff) throw unsupportedEntry(entry, problem);
  }
}

/** With a slip in the name of its listener or its mechanism, a setting would guard nothing. */
export function refuseUnknownPrefixes(entries: Iterable<SettingEntry>, listenerNames: readonly string[]): void {
  for (const entry of entries) {
    const form = listenerFormOf(entry.name);
    if (form === undefined || !isSecuritySetting(entry.name)) continue;
    const { listenerName, mechanism } = form;
    if (!listenerNames.includes(listenerName)) {
      throw unsupportedEntry(entry, `is for ${listenerName}, and no listener has that name. Correct it, or remove it.`);
    }
    if (mechanism !== undefined && !KNOWN_MECHANISMS.includes(mechanism)) {
      const choices = MECHANISMS.join(', ').toLowerCase();
      throw unsupportedEntry(entry, `is for ${mechanism}, which is no SASL mechanism. Write one of ${choices}.`);
    }
  }
}

/** Kafka would put a secret in the place of `${provider:…}`. Read as it is, that text would be the password. */
export function refusePlaceholders(entries: ReadonlyMap<string, SettingEntry>): void {
  const providers = splitList(entries.get('config.providers')?.value ?? '');
  for (const entry of entries.values()) {
    const isFilledIn = providers.some((provider) => entry.value.includes(`\${${provider}:`));
    if (!isFilledIn || findBrokerSetting(entry.name) === undefined) continue;
    const fix = 'Write the value itself, here or in a KAFKA_* variable.';
    throw unsupportedEntry(entry, `takes its value from a config provider, which Millrace can't run. ${fix}`);
  }
}
