import { quoted } from '../../../base/settings/quoted';
import { outcomesOf } from '../../../client/admin/outcomes';
import type { Admin, Outcome } from '../../../client/api/admin';
import type { GroupDescription, GroupListing } from '../../../client/api/admin-groups';
import { CONSUMER_PROTOCOL_TYPE } from '../../../protocol/consumer-protocol';
import { reportFailures, reportingFailures } from '../../shell/failures';
import type { Terminal } from '../../shell/terminal';
import type { Flags } from './flags';

const GROUPS_AT_ONCE = 16;

/** Sorted and distinct. Undefined stands for all groups. */
export function namedGroups({ group, allGroups }: Flags, action: string): string[] | undefined {
  if (allGroups) return undefined;
  if (group === undefined) throw new Error(`${action} needs --group or --all-groups.`);
  if (group.includes('')) throw new Error("--group can't be empty.");
  return [...new Set(group)].sort();
}

/** Kafka Connect's workers, for one, form groups too. */
function isOfConsumers({ protocolType }: GroupListing): boolean {
  return protocolType === '' || protocolType === CONSUMER_PROTOCOL_TYPE;
}

export async function listConsumerGroups(admin: Admin, terminal: Terminal): Promise<GroupListing[]> {
  return (await reportingFailures(terminal, admin.listGroups())).filter(isOfConsumers);
}

export async function allGroupIds(admin: Admin, terminal: Terminal): Promise<string[]> {
  const ids = (await listConsumerGroups(admin, terminal)).map(({ groupId }) => groupId);
  if (ids.includes('')) terminal.warn('The group with an empty id is left out.');
  return ids.filter((id) => id !== '');
}

export function noSuchGroup(groupId: string): string {
  return `There is no consumer group ${quoted(groupId)}. --list shows them.`;
}

/** Reports each failure but that a group is missing, which is for the caller to judge. */
export async function findGroups(
  admin: Admin,
  terminal: Terminal,
  groupIds: readonly string[],
): Promise<{ found: GroupDescription[]; missingIds: string[] }> {
  const outcomes = await outcomesOf(admin.describeGroups(groupIds));
  const isMissing = (outcome: Outcome<unknown>): boolean => !outcome.ok && outcome.error.code === 'GROUP_ID_NOT_FOUND';
  const described = reportFailures(
    terminal,
    outcomes.filter((outcome) => !isMissing(outcome)),
  );
  for (const { groupId, protocolType } of described.filter((group) => !isOfConsumers(group))) {
    terminal.fail(`Group ${quoted(groupId)} is no consumer group: its protocol is ${quoted(protocolType)}.`);
  }
  const missingIds = outcomes.filter(isMissing).flatMap((outcome) => (outcome.ok ? [] : outcome.item));
  return { found: described.filter(isOfConsumers), missingIds };
}

/** A few at a time, so that with thousands of groups no call uses up its time in a queue. */
export async function mapGroups<Group, Result>(
  groups: readonly Group[],
  step: (group: Group) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const remaining = groups.entries();
  const takeTurns = async (): Promise<void> => {
    for (const [index, group] of remaining) results[index] = await step(group);
  };
  await Promise.all(Array.from({ length: GROUPS_AT_ONCE }, takeTurns));
  return results;
}
