import type { SettingEntry } from '../../base/settings/setting-table';

export type SecurityProtocol = 'PLAINTEXT' | 'SSL' | 'SASL_PLAINTEXT' | 'SASL_SSL';

export interface ListenerSettings {
  readonly protocol: SecurityProtocol;
  /** What was set as `listener.name.<listener>.<name>`, by that last name. Unchecked, and with its secrets. */
  readonly ownEntries: ReadonlyMap<string, SettingEntry>;
}

export function listenerSettingsOf(
  listenerName: string,
  protocol: SecurityProtocol,
  entries: Iterable<SettingEntry>,
): ListenerSettings {
  const prefix = `listener.name.${listenerName.toLowerCase()}.`;
  const own = [...entries].filter(({ name }) => name.toLowerCase().startsWith(prefix));
  return { protocol, ownEntries: new Map(own.map((entry) => [entry.name.slice(prefix.length).toLowerCase(), entry])) };
}
