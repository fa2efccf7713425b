import { findSetting, parseValue, type Setting } from '../../base/settings/setting-table';
import type { SettingKind } from '../../base/settings/setting-types';
import type { ConfigOverrides } from '../../metadata/cluster-image';
import { DORMANCY_NOTES, TOPIC_SETTINGS, type Dormancy, type TopicSetting } from '../../metadata/topic-settings';
import { BROKER_SETTINGS, type BrokerSetting } from './broker-settings';
import { INERT_SETTINGS } from './inert-settings';
import { topicDefaultText } from './topic-defaults';

export const ConfigSource = { TOPIC: 1, DYNAMIC_BROKER: 2, DYNAMIC_DEFAULT: 3, STATIC_BROKER: 4, DEFAULT: 5 } as const;

const CONFIG_TYPES: Record<SettingKind, number> = {
  boolean: 1,
  string: 2,
  int: 3,
  short: 4,
  long: 5,
  double: 6,
  list: 7,
};

interface Synonym {
  readonly name: string;
  readonly value: string;
  readonly source: number;
}

/** The fields are named as in the replies to DescribeConfigs and CreateTopics. */
export interface ConfigDescription {
  readonly name: string;
  readonly value: string | null;
  readonly readOnly: boolean;
  readonly configSource: number;
  readonly isSensitive: false;
  /** Every place that gives the setting a value, the one in force first. */
  readonly synonyms: Synonym[];
  readonly configType: number;
  readonly documentation: string;
}

/** Where a broker's settings come from, strongest first. */
export interface BrokerLayers {
  readonly own: ConfigOverrides;
  readonly clusterDefault: ConfigOverrides;
  readonly atStart: ConfigOverrides;
}

export function documentationOf({ description, needs }: Setting & { needs?: Dormancy | undefined }): string {
  return needs === undefined ? description : `${description} ${DORMANCY_NOTES[needs]}`;
}

export function describeTopicConfigs(overrides: ConfigOverrides, layers: BrokerLayers): ConfigDescription[] {
  const brokerText = (name: string): string | undefined => {
    const setting = findSetting<Setting>(BROKER_SETTINGS, name);
    return setting && setValues(name, setting, layers)[0]?.value;
  };
  return Object.entries<TopicSetting>(TOPIC_SETTINGS)
    .filter(([name, { internal }]) => !internal || overrides.has(name))
    .map(([name, setting]) => {
      const own = valueIn(overrides, ConfigSource.TOPIC, name, setting);
      // Kafka names only the first broker form here, even where the value comes from one in hours.
      const inherited = setting.synonyms.slice(0, 1).flatMap((synonym) => {
        const brokerSetting = findSetting<Setting>(BROKER_SETTINGS, synonym);
        return brokerSetting ? allValues(synonym, brokerSetting, layers) : [];
      });
      const value = own[0]?.value ?? topicDefaultText(setting, brokerText);
      return { ...describe(name, setting, [...own, ...inherited], false), value };
    });
}

export function describeBrokerConfigs(layers: BrokerLayers): ConfigDescription[] {
  const inert = Object.entries(INERT_SETTINGS)
    .map(([name, setting]) => describe(name, setting, allValues(name, setting, layers), false))
    .filter(({ value }) => value !== null);
  const ours = Object.entries<BrokerSetting>(BROKER_SETTINGS).map(([name, setting]) =>
    describe(name, setting, allValues(name, setting, layers), !setting.dynamic),
  );
  return [...ours, ...inert];
}

/** Only what was set for all brokers through the admin API. */
export function describeClusterDefaults({ clusterDefault }: BrokerLayers): ConfigDescription[] {
  return Object.entries<Setting>({ ...BROKER_SETTINGS, ...INERT_SETTINGS })
    .map(([name, setting]) =>
      describe(name, setting, valueIn(clusterDefault, ConfigSource.DYNAMIC_DEFAULT, name, setting), false),
    )
    .filter(({ value }) => value !== null);
}

function describe(name: string, setting: Setting, synonyms: Synonym[], readOnly: boolean): ConfigDescription {
  return {
    name,
    value: synonyms[0]?.value ?? null,
    readOnly,
    configSource: synonyms[0]?.source ?? ConfigSource.DEFAULT,
    isSensitive: false,
    synonyms,
    configType: CONFIG_TYPES[setting.type.kind],
    documentation: documentationOf(setting),
  };
}

function allValues(name: string, setting: Setting, layers: BrokerLayers): Synonym[] {
  const fallback = setting.default === null ? [] : [{ name, value: setting.default, source: ConfigSource.DEFAULT }];
  return [...setValues(name, setting, layers), ...fallback];
}

function setValues(name: string, setting: Setting, layers: BrokerLayers): Synonym[] {
  return [
    ...valueIn(layers.own, ConfigSource.DYNAMIC_BROKER, name, setting),
    ...valueIn(layers.clusterDefault, ConfigSource.DYNAMIC_DEFAULT, name, setting),
    ...valueIn(layers.atStart, ConfigSource.STATIC_BROKER, name, setting),
  ];
}

/** One value or none. */
function valueIn(overrides: ConfigOverrides, source: number, name: string, setting: Setting): Synonym[] {
  const text = overrides.get(name);
  const parsed = text === undefined ? undefined : parseValue(setting.type, text);
  return parsed && 'text' in parsed ? [{ name, value: parsed.text, source }] : [];
}
