import type { Uuid } from '../../base/uuid';
import { ErrorCode } from '../../protocol/error-codes';
import type { MemberIdentity } from '../classic-group/roster';
import type { Footprint } from '../footprint';
import { BLANK_PROFILE, type ConsumerMember, NO_PROGRESS, sizeOfHoldings, sizeOfProfile } from './consumer-member';
import { type ConsumerProfile, type ConsumerRecord, type Progress, Stage } from './consumer-record';
import { NOTHING } from './partition-sets';
import { Subscriptions, UNKNOWN_TOPICS } from './subscriptions';

const MAX_EPOCH = 2 ** 31 - 1;

/** By the names that clients are shown. */
type ConsumerGroupState = 'Empty' | 'Assigning' | 'Reconciling' | 'Stable';

/** Epochs wrap, so they are only ever compared for equality. */
export function nextEpoch(epoch: number): number {
  return (epoch % MAX_EPOCH) + 1;
}

/**
 * A group of the consumer protocol, as its records have made it. A compacted log holds them in any order, so each
 * record is replayed without regard to the others.
 */
export class ConsumerGroup {
  epoch = 0;
  /** The group epoch that the members' targets were worked out for. */
  targetEpoch = 0;
  topicsHash = UNKNOWN_TOPICS;
  /** For an empty group, since when it has been so. */
  changedAtMs = 0;
  /** Of all the profiles. */
  sizeBytes = 0;
  /** The last targets that couldn't be stored: what they were for, why not, and when to try again. */
  setback: { epoch: number; topicsHash: number; errorCode: ErrorCode; untilMs: number } | undefined;
  readonly members = new Map<string, ConsumerMember>();
  readonly subscriptions: Subscriptions;
  private readonly byInstanceId = new Map<string, ConsumerMember>();
  private readonly holders = new Map<Uuid, Map<number, ConsumerMember>>();

  constructor(
    readonly id: string,
    private readonly footprint: Footprint,
  ) {
    this.subscriptions = new Subscriptions(footprint);
  }

  get state(): ConsumerGroupState {
    if (this.members.size === 0) return 'Empty';
    if (this.epoch !== this.targetEpoch) return 'Assigning';
    for (const { progress } of this.members.values()) {
      if (progress.stage !== Stage.SETTLED || progress.epoch !== this.targetEpoch) return 'Reconciling';
    }
    return 'Stable';
  }

  getStatic(instanceId: string | null): ConsumerMember | undefined {
    return instanceId === null ? undefined : this.byInstanceId.get(instanceId);
  }

  /** An instance id belongs to the process that joined with it last, and the ones before it are fenced. */
  identify({ memberId, groupInstanceId }: MemberIdentity): ConsumerMember | ErrorCode {
    const member = groupInstanceId === null ? this.members.get(memberId) : this.getStatic(groupInstanceId);
    if (member === undefined) return ErrorCode.UNKNOWN_MEMBER_ID;
    return member.id === memberId ? member : ErrorCode.FENCED_INSTANCE_ID;
  }

  /** No other member holds it. */
  isFreeFor(member: ConsumerMember, topicId: Uuid, partition: number): boolean {
    return (this.holders.get(topicId)?.get(partition) ?? member) === member;
  }

  /** The record that makes the group assign its partitions anew. */
  epochBump(nowMs: number): ConsumerRecord {
    const value = { epoch: nextEpoch(this.epoch), topicsHash: this.topicsHash, changedAtMs: nowMs };
    return { type: 'group-epoch', groupId: this.id, value };
  }

  replay(record: ConsumerRecord): void {
    if (record.type === 'group-epoch') {
      Object.assign(this, record.value);
      return;
    }
    if (record.type === 'target-epoch') {
      this.targetEpoch = record.value ?? 0;
      return;
    }
    const member = this.members.get(record.memberId) ?? (record.value && this.add(record.memberId));
    if (member === null) return;
    if (record.type === 'member-target') this.setTarget(member, record.value ?? NOTHING);
    else if (record.type === 'member-progress') this.setProgress(member, record.value ?? NO_PROGRESS);
    else if (record.value === null) this.remove(member);
    else this.setProfile(member, record.value);
  }

  /** The group is deleted. */
  release(): void {
    for (const member of this.members.values()) this.remove(member);
  }

  private add(id: string): ConsumerMember {
    const member = { id, profile: BLANK_PROFILE, target: NOTHING, progress: NO_PROGRESS };
    this.members.set(id, member);
    this.count(member, member.profile, 1);
    return member;
  }

  private remove(member: ConsumerMember): void {
    member.session?.cancel();
    member.deadline?.cancel();
    this.setProgress(member, NO_PROGRESS);
    this.setTarget(member, NOTHING);
    this.setProfile(member, BLANK_PROFILE);
    this.count(member, member.profile, -1);
    this.members.delete(member.id);
  }

  private setProfile(member: ConsumerMember, profile: ConsumerProfile): void {
    const { instanceId } = member.profile;
    if (instanceId !== null && this.byInstanceId.get(instanceId) === member) this.byInstanceId.delete(instanceId);
    if (profile.instanceId !== null) this.byInstanceId.set(profile.instanceId, member);
    // In this order, a pattern that stays keeps its matches.
    this.count(member, profile, 1);
    this.count(member, member.profile, -1);
    member.profile = profile;
  }

  private count({ id }: ConsumerMember, profile: ConsumerProfile, sign: 1 | -1): void {
    const sizeBytes = sign * sizeOfProfile(id, profile);
    this.sizeBytes += sizeBytes;
    this.footprint.members += sizeBytes;
    this.subscriptions.count(profile, sign);
  }

  private setTarget(member: ConsumerMember, target: ConsumerMember['target']): void {
    this.footprint.members -= sizeOfHoldings(member);
    member.target = target;
    this.footprint.members += sizeOfHoldings(member);
  }

  private setProgress(member: ConsumerMember, progress: Progress): void {
    for (const [topicId, partitions] of [...member.progress.assigned, ...member.progress.revoking]) {
      const holders = this.holders.get(topicId);
      for (const partition of partitions) if (holders?.get(partition) === member) holders.delete(partition);
      if (holders?.size === 0) this.holders.delete(topicId);
    }
    this.footprint.members -= sizeOfHoldings(member);
    member.progress = progress;
    this.footprint.members += sizeOfHoldings(member);
    for (const [topicId, partitions] of [...progress.assigned, ...progress.revoking]) {
      const holders = this.holders.get(topicId) ?? new Map<number, ConsumerMember>();
      for (const partition of partitions) holders.set(partition, member);
      this.holders.set(topicId, holders);
    }
  }
}
