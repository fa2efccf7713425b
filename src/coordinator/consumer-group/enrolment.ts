import { required } from '../../base/assert';
import { ErrorCode } from '../../protocol/error-codes';
import { MAX_GROUP_BYTES, MAX_MEMBERS } from '../classic-group/admission';
import type { Assignment } from '../../protocol/assignors/assignment';
import type { ConsumerContext } from './consumer-context';
import type { ConsumerGroup } from './consumer-group';
import { type ConsumerMember, sizeOfProfile, subscribeAlike } from './consumer-member';
import { type ConsumerProfile, type ConsumerRecord, JOINING, memberRecords, memberTombstones } from './consumer-record';
import { removeMembers, renewSession } from './departures';
import { nextProgress } from './reconciliation';
import type { TopicFilter } from './subscriptions';
import { refreshTargets } from './targets';

/** A member of either protocol, as its request presents it. */
export interface Applicant {
  readonly memberId: string;
  readonly profile: ConsumerProfile;
  /** The static member whose place and partitions it takes. */
  readonly predecessor?: ConsumerMember | undefined;
  /** What it says that it reads, if it says so. */
  readonly owned: Assignment | undefined;
  /** Limits what its pattern matches. */
  readonly mayDescribe?: TopicFilter | undefined;
}

export function hasRoomFor(
  { settings, budget }: ConsumerContext,
  group: ConsumerGroup,
  { memberId, profile, predecessor }: Applicant,
): boolean {
  const replaced = predecessor ?? group.members.get(memberId);
  if (replaced?.profile === profile) return true;
  if (replaced === undefined && group.members.size >= Math.min(settings.groupConsumerMaxSize, MAX_MEMBERS))
    return false;
  const addedBytes = sizeOfProfile(memberId, profile) - (replaced ? sizeOfProfile(replaced.id, replaced.profile) : 0);
  return addedBytes <= 0 || (group.sizeBytes + addedBytes <= MAX_GROUP_BYTES && budget.hasRoom('members', addedBytes));
}

/** Stores what has changed about a member, and takes it a step towards its target. Any of the writes may be the last. */
export function enrol(
  context: ConsumerContext,
  group: ConsumerGroup,
  applicant: Applicant,
): ConsumerMember | ErrorCode {
  const { memberId, predecessor, owned } = applicant;
  const isNewcomer = ((predecessor ?? group.members.get(memberId))?.progress.epoch ?? JOINING) === JOINING;
  let errorCode = context.write({ records: profileRecords(context, group, applicant) });
  if (errorCode !== ErrorCode.NONE) return errorCode;
  const member = required(group.members.get(memberId), 'the member that was just stored');
  renewSession(context, group, member);
  const pattern = group.subscriptions.patterns.get(member.profile.pattern);
  if (pattern !== undefined) pattern.mayDescribe = applicant.mayDescribe;

  errorCode = refreshTargets(context, group);
  if (errorCode === ErrorCode.GROUP_MAX_SIZE_REACHED) {
    // Those who were here before carry on towards the old targets.
    if (isNewcomer) removeMembers(context, group, new Set([member]));
    else errorCode = ErrorCode.NONE;
  }
  if (errorCode !== ErrorCode.NONE) return errorCode;

  const value = nextProgress(group, member, owned);
  if (value === member.progress) return member;
  errorCode = context.write({ records: [{ type: 'member-progress', groupId: group.id, memberId, value }] });
  return errorCode === ErrorCode.NONE ? member : errorCode;
}

function profileRecords(
  { clock }: ConsumerContext,
  group: ConsumerGroup,
  { memberId, profile, predecessor }: Applicant,
): ConsumerRecord[] {
  const known = group.members.get(memberId);
  const records: ConsumerRecord[] = [];
  if (predecessor !== undefined) {
    const progress = { ...predecessor.progress, epoch: JOINING, previousEpoch: JOINING };
    records.push(
      ...memberTombstones(group.id, predecessor.id),
      ...memberRecords(group.id, memberId, { profile, target: predecessor.target, progress }),
    );
  } else if (profile !== known?.profile) {
    records.push({ type: 'member-profile', groupId: group.id, memberId, value: profile });
  }
  const before = predecessor ?? known;
  const mergesTwoMembers = known !== undefined && known !== before;
  if (before === undefined || mergesTwoMembers || !subscribeAlike(before.profile, profile)) {
    records.push(group.epochBump(clock.nowMs()));
  }
  return records;
}
