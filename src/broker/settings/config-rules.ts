import { quoted } from '../../base/settings/quoted';
import { findSetting, parseValue, type Setting } from '../../base/settings/setting-table';
import { splitList } from '../../base/settings/setting-types';
import { refusal, type ConfigRules, type Refusal } from '../../controller/controller-api';
import { GROUP_CONFIGS, type PolicySettings } from '../../coordinator/group-policy';
import type { ConfigOverrides } from '../../metadata/cluster-image';
import { OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../../protocol/internal-topics';
import { TOPIC_SETTINGS, topicConfigProblem, topicSettingWithSynonym } from '../../metadata/topic-settings';
import { ErrorCode } from '../../protocol/error-codes';
import { BROKER_SETTINGS } from './broker-settings';
import { groupConfigProblem } from './group-config-rules';
import { isUnknownSetting, nearestBrokerSetting } from './ignored-settings';
import { INERT_SETTINGS } from './inert-settings';
import { findBrokerSetting, listenerFormOf } from './listener-forms';
import { isStoreSetting, storeSettingProblem } from './store-changes';

const TABLES = { topic: TOPIC_SETTINGS, broker: BROKER_SETTINGS, group: GROUP_CONFIGS };

const KEPT_IN: ReadonlyMap<string, string> = new Map([
  [OFFSETS_TOPIC, 'offsets'],
  [TRANSACTIONS_TOPIC, 'transactional ids'],
]);

/** How a controller with these settings judges a change of settings. */
export function configRulesOf(settings: PolicySettings): ConfigRules {
  return {
    listDefault({ type }, name) {
      const setting = findSetting<Setting>(TABLES[type], name);
      return setting?.type.kind === 'list' ? splitList(setting.default ?? '') : undefined;
    },

    check({ type, name }, overrides) {
      if (type === 'broker') return checkBrokerOverrides(name, overrides);
      const problem =
        type === 'group'
          ? groupConfigProblem(overrides, settings)
          : (topicConfigProblem(overrides) ?? internalTopicProblem(name, overrides));
      return problem === undefined ? undefined : refusal(ErrorCode.INVALID_CONFIG, problem);
    },
  };
}

/** Without a policy of its own the topic would follow the broker's, which can change. */
function internalTopicProblem(topic: string, overrides: ConfigOverrides): string | undefined {
  const content = KEPT_IN.get(topic);
  if (content === undefined) return undefined;
  const policies = splitList(overrides.get('cleanup.policy') ?? '');
  if (policies.length > 0 && policies.every((policy) => policy === 'compact')) return undefined;
  return `${topic} must keep cleanup.policy=compact, or retention would delete ${content} that are in use.`;
}

/** Kafka gives INVALID_REQUEST for a broker where it gives INVALID_CONFIG for a topic. */
function checkBrokerOverrides(brokerName: string, overrides: ConfigOverrides): Refusal | undefined {
  for (const [name, text] of overrides) {
    const problem = isStoreSetting(name)
      ? storeSettingProblem(brokerName, name, text)
      : dynamicValueProblem(name, text);
    if (problem !== undefined) return refusal(ErrorCode.INVALID_REQUEST, problem);
  }
  return undefined;
}

function dynamicValueProblem(name: string, text: string): string | undefined {
  const ours = findBrokerSetting(name);
  if (ours && (!ours.dynamic || listenerFormOf(name))) {
    const dynamicForm = topicSettingWithSynonym(name)?.[1].synonyms[0];
    const advice = dynamicForm === undefined ? 'Set it in server.properties and restart.' : `Set ${dynamicForm}.`;
    return `${name} can't change while the broker runs. ${advice}`;
  }
  const setting = ours ?? findSetting(INERT_SETTINGS, name);
  if (setting === undefined) {
    if (!isUnknownSetting(name)) return `Millrace can't honour ${quoted(name)}, and so does not store it.`;
    const meant = nearestBrokerSetting(name);
    return `There is no broker setting ${quoted(name)}.${meant === undefined ? '' : ` Did you mean ${meant}?`}`;
  }
  const parsed = parseValue(setting.type, text);
  return 'problem' in parsed ? `${name} ${parsed.problem}` : undefined;
}
