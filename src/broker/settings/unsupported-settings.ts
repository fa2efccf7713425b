import { MillraceError } from '../../base/millrace-error';
import type { SettingEntry } from '../../base/settings/setting-table';

const SECURITY_FAMILY = /(?:^|\.)(?:ssl|sasl)\.|^(?:security|delegation\.token|password\.encoder)\./;
const LISTENER_PREFIX = /^listener\.name\.[^.]+\./;

const SECURITY_NAMES = [
  'allow.everyone.if.no.acl.found',
  'authorizer.class.name',
  'connections.max.reauth.ms',
  'principal.builder.class',
  'security.inter.broker.protocol',
  'super.users',
];
const POLICY_NAMES = ['alter.config.policy.class.name', 'create.topic.policy.class.name'];

export const UNSUPPORTED_NAMES: readonly string[] = [...SECURITY_NAMES, ...POLICY_NAMES];

/** Values that ask for nothing, as an empty one does. */
const OFF_VALUES: ReadonlyMap<string, string> = new Map([
  ['connections.max.reauth.ms', '0'],
  ['remote.log.storage.system.enable', 'false'],
  ['security.inter.broker.protocol', 'plaintext'],
  ['zookeeper.ssl.client.enable', 'false'],
]);

export function unsupportedEntry({ origin, name }: SettingEntry, problem: string): MillraceError {
  // In a badly joined line, what follows the name may be the secret itself.
  const shownName = /^[\w.-]{0,120}/.exec(name)?.[0] ?? '';
  return new MillraceError('UNSUPPORTED_SETTING', `${origin}: ${shownName} ${problem}`);
}

/** Why ignoring this setting would leave the user with less than they rely on. Undefined when it wouldn't. */
export function whyUnsupported(name: string): string | undefined {
  const bareName = name.toLowerCase().replace(LISTENER_PREFIX, '');
  if (SECURITY_FAMILY.test(bareName) || SECURITY_NAMES.includes(bareName)) {
    return 'is a security setting, and Millrace has no TLS, SASL or ACLs yet. Remove it to run without them.';
  }
  if (POLICY_NAMES.includes(bareName)) {
    return "names a Java class, which Millrace can't run. Remove it to run without that policy.";
  }
  if (bareName === 'remote.log.storage.system.enable') {
    return 'asks for remote storage, which Millrace does not have. Remove it to keep all records on local disk.';
  }
  return undefined;
}

/** No message here shows a value: many of them are secrets. */
export function refuseUnsupported(entries: Iterable<SettingEntry>): void {
  for (const entry of entries) {
    const problem = whyUnsupported(entry.name);
    const value = entry.value.trim().toLowerCase();
    const isOff = value === '' || value === OFF_VALUES.get(entry.name);
    if (problem !== undefined && !isOff) throw unsupportedEntry(entry, problem);
  }
}
