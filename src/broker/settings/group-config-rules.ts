import { nearestName } from '../../base/settings/nearest-name';
import { quoted } from '../../base/settings/quoted';
import { findSetting, parseValue, type Setting } from '../../base/settings/setting-table';
import { GROUP_CONFIGS, requestedPolicy, type PolicySettings } from '../../coordinator/group-policy';
import type { ConfigOverrides } from '../../metadata/cluster-image';

const OTHER_KINDS_OF_GROUP = /^(?:share|streams)\./;

/** Judges all that a group would have. */
export function groupConfigProblem(overrides: ConfigOverrides, settings: PolicySettings): string | undefined {
  for (const [name, text] of overrides) {
    const problem = valueProblem(name, text);
    if (problem !== undefined) return problem;
  }
  const { sessionTimeoutMs, heartbeatIntervalMs } = requestedPolicy(overrides, settings);
  const ranges = [
    [
      'session.timeout.ms',
      sessionTimeoutMs,
      settings.groupConsumerMinSessionTimeoutMs,
      settings.groupConsumerMaxSessionTimeoutMs,
    ],
    [
      'heartbeat.interval.ms',
      heartbeatIntervalMs,
      settings.groupConsumerMinHeartbeatIntervalMs,
      settings.groupConsumerMaxHeartbeatIntervalMs,
    ],
  ] as const;
  for (const [name, valueMs, minMs, maxMs] of ranges) {
    if (valueMs < minMs) return `consumer.${name} can't be below group.consumer.min.${name}, which is ${minMs}.`;
    if (valueMs > maxMs) return `consumer.${name} can't be above group.consumer.max.${name}, which is ${maxMs}.`;
  }
  if (heartbeatIntervalMs < sessionTimeoutMs) return undefined;
  return `consumer.heartbeat.interval.ms, ${heartbeatIntervalMs}, must be below consumer.session.timeout.ms, ${sessionTimeoutMs}.`;
}

function valueProblem(name: string, text: string): string | undefined {
  const setting = findSetting<Setting>(GROUP_CONFIGS, name);
  if (setting !== undefined) {
    const parsed = parseValue(setting.type, text);
    return 'problem' in parsed ? `${name} ${parsed.problem}` : undefined;
  }
  if (OTHER_KINDS_OF_GROUP.test(name)) return `Millrace has no share or streams groups, and so no ${quoted(name)}.`;
  const names = Object.keys(GROUP_CONFIGS);
  const meant =
    names.find((each) => name === `group.${each}` || each === `consumer.${name}`) ?? nearestName(name, names);
  return `There is no group setting ${quoted(name)}.${meant === undefined ? '' : ` Did you mean ${meant}?`}`;
}
