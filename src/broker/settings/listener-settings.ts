import type { SettingEntry } from '../../base/settings/setting-table';
import type { SecurityProtocol } from '../../protocol/security-protocols';

export interface ListenerSettings {
  readonly protocol: SecurityProtocol;
  /** What was set as `listener.name.<listener>.<name>`, by that last name, with its secrets. */
  readonly ownEntries: ReadonlyMap<string, SettingEntry>;
}

export function usesTls(protocol: SecurityProtocol): boolean {
  return protocol === 'SSL' || protocol === 'SASL_SSL';
}

export function listenerPrefix(listenerName: string): string {
  return `listener.name.${listenerName.toLowerCase()}.`;
}

export function listenerSettingsOf(
  listenerName: string,
  protocol: SecurityProtocol,
  entries: Iterable<SettingEntry>,
): ListenerSettings {
  const prefix = listenerPrefix(listenerName);
  const own = [...entries].filter(({ name }) => name.toLowerCase().startsWith(prefix));
  return { protocol, ownEntries: new Map(own.map((entry) => [entry.name.slice(prefix.length).toLowerCase(), entry])) };
}
