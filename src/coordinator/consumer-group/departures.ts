import { ErrorCode } from '../../protocol/error-codes';
import { groupPolicyOf } from '../group-policy';
import type { ConsumerContext } from './consumer-context';
import type { ConsumerGroup } from './consumer-group';
import type { ConsumerMember } from './consumer-member';
import { memberTombstones, Stage } from './consumer-record';
import { downgrade } from './migration';

const RETRY_DELAY_MS = 1000;

/** Their partitions are free at once. */
export function removeMembers(
  context: ConsumerContext,
  group: ConsumerGroup,
  leavers: ReadonlySet<ConsumerMember>,
): ErrorCode {
  const tombstones = [...leavers].flatMap(({ id }) => memberTombstones(group.id, id));
  const errorCode = context.write({ records: [...tombstones, group.epochBump(context.clock.nowMs())] });
  if (errorCode === ErrorCode.NONE) downgrade(context, group);
  return errorCode;
}

export function renewSession(context: ConsumerContext, group: ConsumerGroup, member: ConsumerMember): void {
  const { sessionTimeoutMs } =
    member.profile.classic ?? groupPolicyOf(context.imageSource.image, context.settings, group.id);
  expireAfter(context, group, member, 'session', sessionTimeoutMs);
}

/** The member has its rebalance timeout for the step that the group now waits for. */
export function startDeadline(context: ConsumerContext, group: ConsumerGroup, member: ConsumerMember): void {
  expireAfter(context, group, member, 'deadline', member.profile.rebalanceTimeoutMs);
}

export function clearDeadline(member: ConsumerMember): void {
  member.deadline?.cancel();
  member.deadline = undefined;
}

/** After a load or a migration, each member gets a whole session in which to find us. */
export function resumeMembers(context: ConsumerContext, group: ConsumerGroup): void {
  for (const member of group.members.values()) {
    renewSession(context, group, member);
    const { stage, revoking } = member.progress;
    if (stage === Stage.REVOKING && revoking.size > 0) startDeadline(context, group, member);
  }
}

function expireAfter(
  context: ConsumerContext,
  group: ConsumerGroup,
  member: ConsumerMember,
  timer: 'session' | 'deadline',
  delayMs: number,
): void {
  member[timer]?.cancel();
  member[timer] = context.schedule(delayMs, () => {
    if (removeMembers(context, group, new Set([member])) !== ErrorCode.NONE) {
      expireAfter(context, group, member, timer, RETRY_DELAY_MS);
      return undefined;
    }
    const fault = timer === 'session' ? 'fell silent' : 'missed the deadline of a rebalance';
    context.host.logger.info(`Removed a group member that ${fault}`, { group: group.id, member: member.id });
    return undefined;
  });
}
