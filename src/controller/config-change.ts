import { splitList } from '../base/settings/setting-types';
import { isSameOverrides, type ClusterImage, type ConfigOverrides } from '../metadata/cluster-image';
import type { ImageChange } from '../metadata/image-delta';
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
import { groupRoomRefusal } from './group-configs';
import type { ClusterState, Plan } from './plan';
import { configBytesOf } from './topics/topic-census';

/** The longest string that a reply can carry. Appends could otherwise build a longer one. */
const MAX_CONFIG_VALUE_BYTES = 32_767;
/** Of one resource, as JSON. They share a node, and ZooKeeper takes 1 MiB in one write. */
export const MAX_CONFIG_NODE_BYTES = 512 * 1024;
/** Of all topics and groups together. Escaped in the journal it can take seven times as much, and the next start must read that. */
export const MAX_TOPIC_CONFIG_BYTES = 16 * 1024 * 1024;

export function configTotalRefusal(totalBytes: number): Refusal | undefined {
  if (totalBytes <= MAX_TOPIC_CONFIG_BYTES) return undefined;
  return refusal(
    ErrorCode.POLICY_VIOLATION,
    `The settings of all topics and groups together may take ${MAX_TOPIC_CONFIG_BYTES} bytes at most, and this would make ${totalBytes}.`,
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

function currentOverrides(image: ClusterImage, { type, name }: ConfigResource): ConfigOverrides | undefined {
  if (type === 'topic') return image.topics.get(name)?.configs;
  return (type === 'broker' ? image.brokerConfigs : image.groupConfigs).get(name);
}

function imageChangeOf(
  state: ClusterState,
  { type, name }: ConfigResource,
  overrides: ConfigOverrides,
): ImageChange | Refusal {
  const configs = [...overrides];
  switch (type) {
    case 'topic': {
      const topic = state.image.topics.get(name);
      return topic === undefined ? NO_SUCH_TOPIC : { type: 'topic-configs', topicId: topic.id, configs };
    }
    case 'broker':
      // The name becomes part of a path in the store.
      return /^(|0|[1-9]\d{0,9})$/.test(name)
        ? { type: 'broker-configs', name, configs }
        : refusal(ErrorCode.INVALID_REQUEST, 'A broker is named by its id, in decimal.');
    case 'group':
      return groupRoomRefusal(state, name, overrides) ?? { type: 'group-configs', groupId: name, configs };
  }
}

export function planConfigChange(
  state: ClusterState,
  resource: ConfigResource,
  change: ConfigChange,
  rules: ConfigRules,
): Plan<Refusal | undefined> {
  const current = currentOverrides(state.image, resource);
  const overrides = edited(resource, current, change, rules);
  if (isRefusal(overrides)) return { outcome: overrides, delta: [] };
  const imageChange = imageChangeOf(state, resource, overrides);
  if (isRefusal(imageChange)) return { outcome: imageChange, delta: [] };
  if (isSameOverrides(current, overrides)) return { outcome: undefined, delta: [] };
  const totalBytes = state.census.configBytes + configBytesOf(overrides) - configBytesOf(current ?? []);
  const overLimit = resource.type === 'broker' ? undefined : configTotalRefusal(totalBytes);
  return { outcome: overLimit, delta: overLimit ? [] : [imageChange] };
}
