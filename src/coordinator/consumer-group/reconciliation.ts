import type { Assignment } from '../../protocol/assignors/assignment';
import type { ConsumerGroup } from './consumer-group';
import type { ConsumerMember } from './consumer-member';
import { type Progress, Stage } from './consumer-record';
import { anyOf, areSame, countOf, filtered, isIn, NOTHING, without } from './partition-sets';

/**
 * A member's next step towards its target, or its present progress if it can take none. It first gives up what it must,
 * in its old epoch. Only then does it move to the target's epoch, and get those partitions that nobody else holds.
 * `owned` is what it says that it reads, and undefined if it didn't say.
 */
export function nextProgress(group: ConsumerGroup, member: ConsumerMember, owned: Assignment | undefined): Progress {
  const { progress, target } = member;
  const mayOwnAnyOf = (partitions: Assignment): boolean =>
    partitions.size > 0 && (owned === undefined || anyOf(partitions, isIn(owned)));
  if (progress.stage === Stage.SETTLED && progress.epoch === group.targetEpoch) return progress;
  if (mayOwnAnyOf(progress.revoking)) return progress;

  const previousEpoch = progress.epoch;
  const revoking = without(progress.assigned, target);
  if (mayOwnAnyOf(revoking)) {
    const assigned = without(progress.assigned, revoking);
    return { epoch: progress.epoch, previousEpoch, stage: Stage.REVOKING, assigned, revoking };
  }
  const assigned = filtered(target, (topicId, partition) => group.isFreeFor(member, topicId, partition));
  const stage = countOf(assigned) < countOf(target) ? Stage.AWAITING : Stage.SETTLED;
  const isSame =
    stage === progress.stage && progress.epoch === group.targetEpoch && areSame(assigned, progress.assigned);
  return isSame ? progress : { epoch: group.targetEpoch, previousEpoch, stage, assigned, revoking: NOTHING };
}

/** Whether a member has a step to take that it can only learn of by joining again. */
export function mustRejoin(group: ConsumerGroup, member: ConsumerMember): boolean {
  const { epoch, stage, assigned } = member.progress;
  if (epoch !== group.targetEpoch || stage === Stage.REVOKING) return true;
  const isHeldByOther = (topicId: string, partition: number): boolean => !group.isFreeFor(member, topicId, partition);
  return stage === Stage.AWAITING && !anyOf(without(member.target, assigned), isHeldByOther);
}
