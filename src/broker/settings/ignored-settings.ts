import { nearestName } from '../../base/settings/nearest-name';
import { findSetting, type SettingEntry } from '../../base/settings/setting-table';
import { TOPIC_SETTINGS, type TopicSetting } from '../../metadata/topic-settings';
import type { Logger } from '../../ports/logger';
import { BROKER_SETTINGS } from './broker-settings';
import { findBrokerSetting, listenerFormOf } from './listener-forms';
import { usesTls, type ListenerSettings } from './listener-settings';
import { isSecuritySetting, UNSUPPORTED_NAMES, unsupportedEntry, whyUnsupported } from './unsupported-settings';
import { isKraftSetting, isUnusedKafkaSetting, KRAFT_NAMES, UNUSED_NAMES } from './unused-settings';

/** Kafka dropped these long ago, and old files still have them. */
const SUCCESSORS: Readonly<Record<string, string>> = {
  port: 'listeners',
  'host.name': 'listeners',
  'advertised.port': 'advertised.listeners',
  'advertised.host.name': 'advertised.listeners',
};

/** True when neither Millrace nor Kafka has a broker setting of this name. */
export function isUnknownSetting(name: string): boolean {
  if (!/^[\w.-]+$/.test(name)) return true;
  const isKafkas =
    isKraftSetting(name) || isUnusedKafkaSetting(name) || isSecuritySetting(name) || whyUnsupported(name) !== undefined;
  return !isKafkas && findSetting(BROKER_SETTINGS, name) === undefined;
}

export function nearestBrokerSetting(name: string): string | undefined {
  return (
    findSetting<TopicSetting>(TOPIC_SETTINGS, name)?.synonyms[0] ??
    findSetting(SUCCESSORS, name) ??
    nearestName(name, [...Object.keys(BROKER_SETTINGS), ...UNSUPPORTED_NAMES, ...KRAFT_NAMES, ...UNUSED_NAMES])
  );
}

/** With only a warning, a slip in `authorizer.class.name` would leave the broker open to all. */
export function refuseMisspeltSecurity(entries: Iterable<SettingEntry>): void {
  for (const entry of entries) {
    const meant = isUnknownSetting(entry.name) ? nearestBrokerSetting(entry.name) : undefined;
    if (meant === undefined || !isSecuritySetting(meant)) continue;
    throw unsupportedEntry(entry, `is unknown, and close to a security setting. Did you mean ${meant}?`);
  }
}

function hasListenerFor(name: string, listeners: ReadonlyMap<string, ListenerSettings>): boolean {
  const form = listenerFormOf(name);
  const bareName = form?.bareName ?? name;
  return [...listeners].some(
    ([listenerName, { protocol }]) =>
      (form === undefined || form.listenerName === listenerName) &&
      (!bareName.startsWith('ssl.') || usesTls(protocol)) &&
      (!bareName.startsWith('sasl.') || protocol.startsWith('SASL_')),
  );
}

/** Names only: the value of a setting that we don't know may be a secret. */
export function reportIgnored(
  entries: ReadonlyMap<string, SettingEntry>,
  listeners: ReadonlyMap<string, ListenerSettings>,
  controller: { readonly listenerNames: readonly string[]; readonly settingNames: readonly string[] },
  logger: Logger,
): void {
  const kraft = [...controller.settingNames];
  const unused: string[] = [];
  for (const { name, origin } of entries.values()) {
    if (findBrokerSetting(name) !== undefined) continue;
    if (isUnknownSetting(name)) {
      const didYouMean = nearestBrokerSetting(name);
      // What doesn't look like a name may be the rest of a secret whose line was broken.
      const isName = didYouMean === undefined ? /^[\w-]+(?:\.[\w-]+)+$/.test(name) : !/[=:\s]/.test(name);
      const setting = isName ? name : undefined;
      logger.warn('Ignoring an unknown setting', { at: origin, setting, didYouMean });
    } else {
      (isKraftSetting(name) ? kraft : unused).push(name);
    }
  }
  if (kraft.length > 0) {
    logger.info('Ignoring the KRaft settings: Millrace elects its controller without them', {
      settings: kraft.join(', '),
      listenersNotOpened: controller.listenerNames.join(', ') || undefined,
    });
  }
  if (unused.length > 0) {
    logger.warn('Ignoring Kafka settings that Millrace has no use for', { settings: unused.join(', ') });
  }
  const idle = [...entries.keys()].filter((name) => findBrokerSetting(name) && !hasListenerFor(name, listeners));
  if (idle.length > 0) {
    logger.warn('Ignoring settings that apply to no listener. Check listeners and their protocols', {
      settings: idle.join(', '),
    });
  }
  const logDir = entries.get('log.dir');
  if (logDir && entries.has('log.dirs')) logger.warn('Ignoring log.dir, since log.dirs is set', { at: logDir.origin });
}
