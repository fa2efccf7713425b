import { camelCase, defaultValues } from '../../base/settings/setting-table';
import { UNIT_SIZES } from '../../base/settings/whole-numbers';
import { TOPIC_SETTINGS, type TopicSetting, type TopicSettingValues } from '../../metadata/topic-settings';
import type { BrokerSettings } from './broker-settings';

/** What one unit of a broker setting is worth in the topic setting that it stands for. */
function unitSize(synonym: string): number {
  if (synonym.endsWith('.hours')) return UNIT_SIZES.hours;
  return synonym.endsWith('.minutes') ? UNIT_SIZES.minutes : 1;
}

/** The values of a topic that sets nothing itself. */
export function topicDefaults(broker: BrokerSettings): TopicSettingValues {
  const brokerValues: Readonly<Record<string, unknown>> = { ...broker };
  const inherited: Record<string, unknown> = {};
  for (const [name, { synonyms }] of Object.entries<TopicSetting>(TOPIC_SETTINGS)) {
    const synonym = synonyms.find((candidate) => brokerValues[camelCase(candidate)] !== null);
    if (synonym === undefined) continue;
    const value = brokerValues[camelCase(synonym)];
    inherited[camelCase(name)] = typeof value === 'number' ? value * unitSize(synonym) : value;
  }
  return { ...defaultValues(TOPIC_SETTINGS), ...inherited };
}

/** The same as text, which keeps all the digits of an int64. `brokerText` gives a broker setting's value in force. */
export function topicDefaultText(
  setting: TopicSetting,
  brokerText: (name: string) => string | undefined,
): string | null {
  for (const synonym of setting.synonyms) {
    const text = brokerText(synonym);
    if (text === undefined) continue;
    if (setting.synonyms[0] === 'log.retention.ms' && text.startsWith('-')) return '-1';
    return unitSize(synonym) === 1 ? text : String(Number(text) * unitSize(synonym));
  }
  return setting.default;
}
