import { splitList } from '../base/settings/setting-types';
import { isSameOverrides, type ConfigOverrides } from '../metadata/cluster-image';
import { ErrorCode } from '../protocol/error-codes';
import { NO_SUCH_TOPIC } from './common-refusals';
import {
  isRefusal,
  refusal,
  type ConfigChange,
  type ConfigResource,
  type ConfigRules,
  type Refusal,
} from './controller-api';
import type { ClusterState, Plan } from './plan';
import { configBytesOf } from './topic-census';

/** The longest string that a reply can carry. Appends could otherwise build a longer one. */
const MAX_CONFIG_VALUE_BYTES = 32_767;
/** Of one topic or broker, as JSON. They share a node, and ZooKeeper takes 1 MiB in one write. */
export const MAX_CONFIG_NODE_BYTES = 512 * 1024;
/** Of all topics together. Escaped in the journal it can take seven times as much, and the next start must read that. */
export const MAX_TOPIC_CONFIG_BYTES = 16 * 1024 * 1024;

export function configTotalRefusal(totalBytes: number): Refusal | undefined {
  if (totalBytes <= MAX_TOPIC_CONFIG_BYTES) return undefined;
  return refusal(
    ErrorCode.POLICY_VIOLATION,
    `The settings of all topics together may take ${MAX_TOPIC_CONFIG_BYTES} bytes at most, and this would make ${totalBytes}.`,
  );
}

export function overridesRefusal(
  resource: ConfigResource,
  overrides: ConfigOverrides,
  rules: ConfigRules,
): Refusal | undefined {
  for (const [name, value] of overrides) {
    if (Buffer.byteLength(value) > MAX_CONFIG_VALUE_BYTES) {
      return refusal(
        ErrorCode.INVALID_CONFIG,
        `The value of ${name} may have ${MAX_CONFIG_VALUE_BYTES} bytes at most.`,
      );
    }
  }
  if (Buffer.byteLength(JSON.stringify([...overrides])) > MAX_CONFIG_NODE_BYTES) {
    return refusal(
      ErrorCode.INVALID_CONFIG,
      `The settings of one ${resource.type} may take ${MAX_CONFIG_NODE_BYTES} bytes at most, written as JSON.`,
    );
  }
  return rules.check(resource, overrides);
}

function itemsOf(list: string): string[] {
  return splitList(list).filter((item) => item !== '');
}

function edited(
  resource: ConfigResource,
  current: ConfigOverrides | undefined,
  change: ConfigChange,
  rules: ConfigRules,
): ConfigOverrides | Refusal {
  const overrides = new Map(change.replacesAll ? [] : current);
  for (const edit of change.edits) {
    if (edit.operation === 'delete') {
      overrides.delete(edit.name);
    } else if (edit.operation === 'set') {
      overrides.set(edit.name, edit.value);
    } else {
      const listDefault = rules.listDefault(resource, edit.name);
      if (listDefault === undefined) {
        return refusal(ErrorCode.INVALID_CONFIG, `Only a list allows ${edit.operation}, and ${edit.name} isn't one.`);
      }
      const override = overrides.get(edit.name);
      const items = new Set(override === undefined ? listDefault : itemsOf(override));
      for (const item of itemsOf(edit.value)) {
        if (edit.operation === 'append') items.add(item);
        else items.delete(item);
      }
      overrides.set(edit.name, [...items].join(','));
    }
  }
  return overridesRefusal(resource, overrides, rules) ?? overrides;
}

export function planConfigChange(
  { image, census }: ClusterState,
  resource: ConfigResource,
  change: ConfigChange,
  rules: ConfigRules,
): Plan<Refusal | undefined> {
  const { type, name } = resource;
  const topic = type === 'topic' ? image.topics.get(name) : undefined;
  const current = type === 'topic' ? topic?.configs : image.brokerConfigs.get(name);
  const overrides = edited(resource, current, change, rules);
  if (isRefusal(overrides)) return { outcome: overrides, delta: [] };
  if (type === 'topic' && topic === undefined) return { outcome: NO_SUCH_TOPIC, delta: [] };
  // The name becomes part of a path in the store.
  if (type === 'broker' && !/^(|0|[1-9]\d{0,9})$/.test(name)) {
    return { outcome: refusal(ErrorCode.INVALID_REQUEST, 'A broker is named by its id, in decimal.'), delta: [] };
  }
  if (isSameOverrides(current, overrides)) return { outcome: undefined, delta: [] };
  const configs = [...overrides];
  const overLimit =
    topic && configTotalRefusal(census.configBytes + configBytesOf(configs) - configBytesOf(topic.configs));
  if (overLimit !== undefined) return { outcome: overLimit, delta: [] };
  return {
    outcome: undefined,
    delta: [topic ? { type: 'topic-configs', topicId: topic.id, configs } : { type: 'broker-configs', name, configs }],
  };
}
