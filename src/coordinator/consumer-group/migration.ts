import { required } from '../../base/assert';
import type { ClusterImage } from '../../metadata/cluster-image';
import { CONSUMER_PROTOCOL_TYPE, decodeAssignment } from '../../protocol/consumer-protocol';
import { ErrorCode } from '../../protocol/error-codes';
import { MAX_GROUP_BYTES } from '../classic-group/admission';
import type { ClassicGroup } from '../classic-group/classic-group';
import { selectProtocol } from '../classic-group/protocol-selection';
import type { Profile } from '../classic-group/roster';
import { MEMBER_BYTES } from '../footprint';
import { groupTombstone, type StoredGroup } from '../group-record';
import type { GroupSettings } from '../group-settings';
import type { Assignment } from '../../protocol/assignors/assignment';
import { classicAssignmentOf, consumerProfileOf, subscriptionOf } from './classic-profile';
import type { ConsumerContext } from './consumer-context';
import type { ConsumerGroup } from './consumer-group';
import { type ConsumerMember, sizeOfProfile, sizeOfTarget } from './consumer-member';
import {
  consumerGroupTombstones,
  type ConsumerRecord,
  memberRecords,
  memberTombstones,
  Stage,
} from './consumer-record';
import { GROUP_IS_FULL, type Refusal } from './heartbeat-checks';
import { assignmentOfNamed, countOf, filtered } from './partition-sets';
import { UNKNOWN_TOPICS } from './subscriptions';

function allows({ groupConsumerMigrationPolicy }: GroupSettings, direction: 'upgrade' | 'downgrade'): boolean {
  return groupConsumerMigrationPolicy === direction || groupConsumerMigrationPolicy === 'bidirectional';
}

/**
 * Makes a classic group one of the consumer protocol, for a joiner with this instance id. Its members stay, each with the
 * partitions that it holds.
 */
export function upgrade(
  context: ConsumerContext,
  classic: ClassicGroup,
  instanceId: string | null,
): ConsumerGroup | Refusal | ErrorCode {
  const { image } = context.imageSource;
  const isEmpty = classic.members.size === 0;
  const members = isEmpty
    ? []
    : (obstacleToUpgrade(context.settings, classic, instanceId) ?? upgradedMembers(context, classic));
  if (!Array.isArray(members)) return members;
  const groupId = classic.id;
  const wasStable = classic.state === 'Stable';
  const epoch = isEmpty ? 0 : classic.generation;
  const changedAtMs = context.clock.nowMs();
  const epochRecord = (topicsHash: number): ConsumerRecord => ({
    type: 'group-epoch',
    groupId,
    value: { epoch, topicsHash, changedAtMs },
  });
  const errorCode = context.write({
    records: [
      groupTombstone(groupId),
      epochRecord(UNKNOWN_TOPICS),
      ...members,
      { type: 'target-epoch', groupId, value: epoch },
    ],
  });
  if (errorCode !== ErrorCode.NONE) return errorCode;
  const group = required(context.consumerGroups.get(groupId), 'the group that was just stored');
  // So that a static member can change its protocol without a rebalance. If this is refused, there is one.
  if (wasStable && isAllAssigned(group, image)) {
    context.write({ records: [epochRecord(group.subscriptions.hashOf(image, context.host.crc32c))] });
  }
  return group;
}

function mustStayClassic(reason: string): Refusal {
  const errorMessage = `The group uses the classic protocol and can't change while it has members: ${reason}.`;
  return { errorCode: ErrorCode.GROUP_ID_NOT_FOUND, errorMessage };
}

function obstacleToUpgrade(
  settings: GroupSettings,
  classic: ClassicGroup,
  instanceId: string | null,
): Refusal | undefined {
  const { members } = classic;
  if (!allows(settings, 'upgrade')) return mustStayClassic('group.consumer.migration.policy forbids it');
  if (classic.protocolType !== CONSUMER_PROTOCOL_TYPE) return mustStayClassic('they are not consumers');
  if (members.size > settings.groupConsumerMaxSize) return mustStayClassic('it is over group.consumer.max.size');
  const hasPlace = members.size < settings.groupConsumerMaxSize || members.getStatic(instanceId) !== undefined;
  return hasPlace ? undefined : GROUP_IS_FULL;
}

function upgradedMembers(
  { imageSource: { image }, budget }: ConsumerContext,
  classic: ClassicGroup,
): ConsumerRecord[] | Refusal {
  const claimed = new Set<string>();
  const claim = (wanted: Assignment): Assignment =>
    filtered(wanted, (topicId, partition) => claimed.size < claimed.add(`${partition} ${topicId}`).size);
  const members = [];
  let [profileBytes, targetBytes] = [0, 0];
  for (const member of classic.members) {
    const subscription = subscriptionOf(member.profile.protocols);
    const given = decodeAssignment(member.assignment);
    if (subscription === undefined || given === undefined)
      return mustStayClassic("a subscription or an assignment can't be read");
    if (given.userData !== undefined)
      return mustStayClassic("their assignor passes data to them, and the broker's can't");
    const profile = consumerProfileOf(member.instanceId, member.profile, subscription);
    const assigned = claim(assignmentOfNamed(given.assigned, image));
    // Names and partitions take many times the room that they took as bytes.
    profileBytes += sizeOfProfile(member.id, profile);
    targetBytes += sizeOfTarget(assigned);
    if (profileBytes > MAX_GROUP_BYTES) return GROUP_IS_FULL;
    members.push({ id: member.id, profile, assigned, owned: assignmentOfNamed(subscription.owned, image) });
  }
  const classicBytes = members.length * MEMBER_BYTES + classic.members.sizeBytes + classic.assignedBytes;
  if (!budget.hasRoom('members', profileBytes + targetBytes - classicBytes)) return GROUP_IS_FULL;
  const epoch = classic.generation;
  return members.flatMap(({ id, profile, assigned, owned }) => {
    // A cooperative member may still read what it owned when it last joined.
    const revoking = claim(owned);
    const stage = revoking.size === 0 ? Stage.SETTLED : Stage.REVOKING;
    return memberRecords(classic.id, id, {
      profile,
      target: assigned,
      progress: { epoch, previousEpoch: epoch, stage, assigned, revoking },
    });
  });
}

function isAllAssigned(group: ConsumerGroup, image: ClusterImage): boolean {
  const existing = group.subscriptions.namedTopics(image).reduce((sum, { partitions }) => sum + partitions.length, 0);
  return [...group.members.values()].reduce((sum, { target }) => sum + countOf(target), 0) === existing;
}

/** A member of the classic protocol may found a group in place of an empty one. The offsets stay. */
export function downgradeEmpty(context: ConsumerContext, { id: groupId, changedAtMs }: ConsumerGroup): ErrorCode {
  const value: StoredGroup = {
    protocolType: CONSUMER_PROTOCOL_TYPE,
    generation: 0,
    protocol: null,
    leader: null,
    currentStateTimestamp: changedAtMs,
    members: [],
  };
  return context.write({ records: [...consumerGroupTombstones(groupId), { type: 'classic-group', groupId, value }] });
}

/** Makes a group classic again if all its members are. If the log refuses, they are served as before. */
export function downgrade(context: ConsumerContext, group: ConsumerGroup): void {
  const { settings, rebalancer } = context;
  if (!allows(settings, 'downgrade') || group.members.size === 0 || group.members.size > settings.groupMaxSize) return;
  const profiles = new Map<ConsumerMember, Profile>();
  for (const member of group.members.values()) {
    const { classic, clientId, clientHost, rebalanceTimeoutMs } = member.profile;
    if (classic === null) return;
    profiles.set(member, { ...classic, clientId, clientHost, rebalanceTimeoutMs });
  }
  const groupId = group.id;
  context.write({
    records: [
      ...[...group.members.keys()].flatMap((memberId) => memberTombstones(groupId, memberId)),
      ...consumerGroupTombstones(groupId),
      { type: 'classic-group', groupId, value: storedGroupOf(context, group, profiles) },
    ],
  });
  const classic = context.groups.get(groupId);
  if (classic === undefined) return;
  // The record holds only the chosen protocol.
  for (const [{ id }, profile] of profiles) classic.members.update(required(classic.members.get(id), id), profile);
  rebalancer.resume(classic);
}

function storedGroupOf(
  { clock, imageSource }: ConsumerContext,
  group: ConsumerGroup,
  profiles: ReadonlyMap<ConsumerMember, Profile>,
): StoredGroup {
  const protocol = selectProtocol([...profiles.values()].map(({ protocols }) => protocols));
  const members = [...profiles].map(([member, { protocols, ...profile }]) => ({
    ...profile,
    memberId: member.id,
    groupInstanceId: member.profile.instanceId,
    subscription: required(protocols.get(protocol), "a member's metadata for the chosen protocol"),
    assignment: classicAssignmentOf(member, imageSource.image),
  }));
  return {
    protocolType: CONSUMER_PROTOCOL_TYPE,
    generation: group.targetEpoch,
    protocol,
    // A stored group passes for stable. Having no leader makes it rebalance, under the next coordinator too.
    leader: group.state === 'Stable' ? (members[0]?.memberId ?? null) : null,
    currentStateTimestamp: clock.nowMs(),
    members,
  };
}
