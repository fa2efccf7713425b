import { withOverrides, type Setting } from '../base/settings/setting-table';
import { int } from '../base/settings/whole-numbers';
import type { ClusterImage, ConfigOverrides } from '../metadata/cluster-image';
import type { GroupSettings } from './group-settings';

/** What the admin API can set for one group. Each has a broker setting, `group.<name>`, that gives its default. */
export const GROUP_CONFIGS = {
  'consumer.heartbeat.interval.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: null,
    description: "How often the group's members are told to send a heartbeat.",
  },
  'consumer.session.timeout.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: null,
    description: 'How long a member of the group may be silent before it is removed.',
  },
} as const satisfies Record<string, Setting>;

interface GroupPolicy {
  readonly sessionTimeoutMs: number;
  readonly heartbeatIntervalMs: number;
}

export type PolicySettings = Pick<
  GroupSettings,
  | 'groupConsumerSessionTimeoutMs'
  | 'groupConsumerMinSessionTimeoutMs'
  | 'groupConsumerMaxSessionTimeoutMs'
  | 'groupConsumerHeartbeatIntervalMs'
  | 'groupConsumerMinHeartbeatIntervalMs'
  | 'groupConsumerMaxHeartbeatIntervalMs'
>;

/** The overrides over the broker's defaults, whether or not the broker allows them. */
export function requestedPolicy(overrides: ConfigOverrides | undefined, settings: PolicySettings): GroupPolicy {
  const defaults = {
    consumerSessionTimeoutMs: settings.groupConsumerSessionTimeoutMs,
    consumerHeartbeatIntervalMs: settings.groupConsumerHeartbeatIntervalMs,
  };
  const values = overrides === undefined ? defaults : withOverrides(GROUP_CONFIGS, defaults, overrides);
  return { sessionTimeoutMs: values.consumerSessionTimeoutMs, heartbeatIntervalMs: values.consumerHeartbeatIntervalMs };
}

/** A group's overrides were judged by the limits of their day, which a restart may have narrowed since. */
export function groupPolicyOf(
  { groupConfigs }: Pick<ClusterImage, 'groupConfigs'>,
  settings: PolicySettings,
  groupId: string,
): GroupPolicy {
  const requested = requestedPolicy(groupConfigs.get(groupId), settings);
  const sessionTimeoutMs = Math.min(
    Math.max(requested.sessionTimeoutMs, settings.groupConsumerMinSessionTimeoutMs),
    settings.groupConsumerMaxSessionTimeoutMs,
  );
  const heartbeatIntervalMs = Math.min(
    Math.max(requested.heartbeatIntervalMs, settings.groupConsumerMinHeartbeatIntervalMs),
    settings.groupConsumerMaxHeartbeatIntervalMs,
  );
  if (heartbeatIntervalMs >= sessionTimeoutMs) return requestedPolicy(undefined, settings);
  return { sessionTimeoutMs, heartbeatIntervalMs };
}
