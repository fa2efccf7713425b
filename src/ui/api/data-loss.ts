import { inHumanUnits, wholeNumberIn } from './setting-units';
import type { TopicSetting } from './topics';

type Settings = readonly Pick<TopicSetting, 'name' | 'value'>[];

const RETENTION = {
  'retention.ms': (limit: string) => `Records older than ${limit} will be deleted.`,
  'retention.bytes': (limit: string) => `Each partition's oldest records will be deleted, down to ${limit}.`,
};

const COMPACTION: Readonly<Record<string, string>> = {
  'delete.retention.ms': 'Tombstones will be removed sooner, so a slow reader may miss that a key was deleted.',
  'min.compaction.lag.ms': "A key's earlier records will be removed sooner.",
};

const WHEN_ON: Readonly<Record<string, string>> = {
  'unclean.leader.election.enable':
    'A replica that is out of sync may become leader. The records that it lacks are then lost, even acknowledged ones.',
  'remote.log.delete.on.disable': 'Records in remote storage will be deleted when that is turned off.',
};

export function policiesIn(value: string | null): string[] {
  return (value ?? '').split(',').map((policy) => policy.trim());
}

/**
 * A sentence for each way in which this change can delete records. The page shows them, and the server refuses the
 * change unless they were accepted. A null `value` is a default that the brokers don't tell, so the worst is assumed.
 */
export function dataLossOf(settings: Settings, name: string, value: string | null): string[] {
  const now = (setting: string): string | null => settings.find((each) => each.name === setting)?.value ?? null;
  const policies = policiesIn(now('cleanup.policy'));
  if (name === 'cleanup.policy') {
    const gains = (policy: string): boolean =>
      !policies.includes(policy) && (value === null || policiesIn(value).includes(policy));
    const limits = (['retention.ms', 'retention.bytes'] as const).filter((limit) => isLower(now(limit), '-1'));
    return [
      ...(gains('delete') ? limits.map((limit) => retentionLoss(limit, now(limit))) : []),
      ...(gains('compact') ? ['Only the latest record of each key will be kept.'] : []),
    ];
  }
  if (name === 'retention.ms' || name === 'retention.bytes') {
    return policies.includes('delete') && isLower(value, now(name)) ? [retentionLoss(name, value)] : [];
  }
  if (Object.hasOwn(COMPACTION, name)) {
    return policies.includes('compact') && isLower(value, now(name)) ? [COMPACTION[name] ?? ''] : [];
  }
  if (name === 'remote.storage.enable') {
    const deletes = isOn(now(name)) && !isOn(value) && isOn(now('remote.log.delete.on.disable'));
    return deletes ? ['The records in remote storage will be deleted.'] : [];
  }
  const turnsOn = !isOn(now(name)) && (value === null || isOn(value));
  return Object.hasOwn(WHEN_ON, name) && turnsOn ? [WHEN_ON[name] ?? ''] : [];
}

function retentionLoss(name: keyof typeof RETENTION, value: string | null): string {
  return RETENTION[name](inHumanUnits(name, value) ?? "the brokers' default");
}

function isOn(value: string | null): boolean {
  return value?.trim().toLowerCase() === 'true';
}

/** A negative limit is none. */
function isLower(limit: string | null, than: string | null): boolean {
  const [next, last] = [wholeNumberIn(limit), wholeNumberIn(than)];
  if (next === undefined) return true;
  return next >= 0n && (last === undefined || last < 0n || next < last);
}
