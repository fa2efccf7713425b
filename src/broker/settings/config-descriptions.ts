import { required } from '../../base/assert';
import { findSetting, parseValue, type Setting } from '../../base/settings/setting-table';
import type { SettingKind } from '../../base/settings/setting-types';
import { GROUP_CONFIGS } from '../../coordinator/group-policy';
import type { ConfigOverrides } from '../../metadata/cluster-image';
import {
  DORMANCY_NOTES,
  TOPIC_SETTINGS,
  topicSettingWithSynonym,
  type Dormancy,
  type TopicSetting,
} from '../../metadata/topic-settings';
import { BROKER_SETTINGS } from './broker-settings';
import { INERT_SETTINGS } from './inert-settings';
import { findBrokerSetting, listenerFormOf } from './listener-forms';
import type { BrokerSetting } from './sections/broker-setting';
import { RELOADABLE_STORE_SETTINGS } from './store-changes';
import { topicDefaultText } from './topic-defaults';

const ConfigSource = {
  TOPIC: 1,
  DYNAMIC_BROKER: 2,
  DYNAMIC_DEFAULT: 3,
  STATIC_BROKER: 4,
  DEFAULT: 5,
  GROUP: 8,
} as const;

const CONFIG_TYPES: Record<SettingKind, number> = {
  boolean: 1,
  string: 2,
  int: 3,
  short: 4,
  long: 5,
  double: 6,
  list: 7,
  password: 9,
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
  readonly isSensitive: boolean;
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

/** Every topic setting, as a topic that doesn't set it has it. */
export function describeTopicDefaults(layers: BrokerLayers): ConfigDescription[] {
  const brokerText = (name: string): string | undefined => brokerValues([name], layers)[0]?.value;
  return Object.entries<TopicSetting>(TOPIC_SETTINGS).map(([name, setting]) => {
    const inherited = startingAt(setting.synonyms[0], brokerValues(setting.synonyms, layers));
    return { ...describe(name, setting, inherited, false), value: topicDefaultText(setting, brokerText) };
  });
}

/** Topics share what they don't override, so that describing thousands costs little. */
export function describeTopicConfigs(
  overrides: ConfigOverrides,
  defaults: readonly ConfigDescription[],
): ConfigDescription[] {
  const descriptions: ConfigDescription[] = [];
  for (const inherited of defaults) {
    const { name, synonyms } = inherited;
    const setting = required(findSetting<TopicSetting>(TOPIC_SETTINGS, name), 'a described setting');
    const [own] = valueIn(overrides, ConfigSource.TOPIC, name, setting);
    if (own !== undefined) descriptions.push(describe(name, setting, [own, ...synonyms], false));
    else if (!setting.internal) descriptions.push(inherited);
  }
  return descriptions;
}

export function describeGroupConfigs(overrides: ConfigOverrides, layers: BrokerLayers): ConfigDescription[] {
  return Object.entries<Setting>(GROUP_CONFIGS).map(([name, setting]) => {
    const own = valueIn(overrides, ConfigSource.GROUP, name, setting);
    // Kafka lists only the value in force, and under the group's name for it.
    const inForce = [...own, ...brokerValues([`group.${name}`], layers)].slice(0, 1);
    return describe(
      name,
      setting,
      inForce.map((synonym) => ({ ...synonym, name })),
      false,
    );
  });
}

export function describeBrokerConfigs(layers: BrokerLayers): ConfigDescription[] {
  const described = (name: string, setting: Setting, readOnly: boolean): ConfigDescription => {
    const forms = topicSettingWithSynonym(name)?.[1].synonyms ?? [name];
    return describe(name, setting, startingAt(name, brokerValues(forms, layers)), readOnly);
  };
  const ours = Object.entries<BrokerSetting>(BROKER_SETTINGS).map(([name, setting]) =>
    described(name, setting, !setting.dynamic),
  );
  const inert = Object.entries(INERT_SETTINGS).map(([name, setting]) => described(name, setting, false));
  const prefixed = [...new Set([...layers.atStart.keys(), ...layers.own.keys()])].flatMap((name) => {
    const { bareName = '', setting } = listenerFormOf(name) ?? {};
    if (setting === undefined) return [];
    const values = [...brokerValues([name], layers).filter(isSet), ...brokerValues([bareName], layers)];
    return [describe(name, setting, values, !RELOADABLE_STORE_SETTINGS.includes(bareName))];
  });
  return [...ours, ...prefixed, ...inert.filter(({ value }) => value !== null)];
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
  const isSensitive = setting.type.kind === 'password';
  return {
    name,
    value: isSensitive ? null : (synonyms[0]?.value ?? null),
    readOnly,
    configSource: synonyms[0]?.source ?? ConfigSource.DEFAULT,
    isSensitive,
    synonyms: isSensitive ? [] : synonyms,
    configType: CONFIG_TYPES[setting.type.kind],
    documentation: documentationOf(setting),
  };
}

/** Every value that these broker settings have anywhere, by the strength of its source. */
function brokerValues(names: readonly string[], layers: BrokerLayers): Synonym[] {
  const settings = names.flatMap((name) => {
    const setting = findBrokerSetting(name) ?? findSetting(INERT_SETTINGS, name);
    return setting ? [{ name, setting }] : [];
  });
  const setIn = (overrides: ConfigOverrides, source: number): Synonym[] =>
    settings.flatMap(({ name, setting }) => valueIn(overrides, source, name, setting));
  return [
    ...setIn(layers.own, ConfigSource.DYNAMIC_BROKER),
    ...setIn(layers.clusterDefault, ConfigSource.DYNAMIC_DEFAULT),
    ...setIn(layers.atStart, ConfigSource.STATIC_BROKER),
    ...settings.flatMap(({ name, setting: { default: value } }) =>
      value === null ? [] : [{ name, value, source: ConfigSource.DEFAULT }],
    ),
  ];
}

function isSet({ source }: Synonym): boolean {
  return source !== ConfigSource.DEFAULT;
}

/** Kafka's rule. Under it, a retention.ms that comes from log.retention.hours shows as a default with no synonyms. */
function startingAt(name: string | undefined, synonyms: Synonym[]): Synonym[] {
  const start = synonyms.findIndex((synonym) => synonym.name === name);
  return start < 0 ? [] : synonyms.slice(start);
}

/** One value or none. */
function valueIn(overrides: ConfigOverrides, source: number, name: string, setting: Setting): Synonym[] {
  const text = overrides.get(name);
  // Only the fact that it is set was kept.
  if (text !== undefined && setting.type.kind === 'password') return [{ name, value: '', source }];
  const parsed = text === undefined ? undefined : parseValue(setting.type, text);
  return parsed && 'text' in parsed ? [{ name, value: parsed.text, source }] : [];
}
