import { required } from '../../base/assert';
import type { Random } from '../../ports/random';
import type { JoinGroupRequest, JoinGroupResponseInput } from '../../protocol/apis/join-group';
import { ErrorCode } from '../../protocol/error-codes';
import type { GroupOutcome } from '../group-record';
import { hasBytesFor, hasPlaceFor, MAX_PENDING_MEMBERS, speaksGroupProtocol } from './admission';
import { ClassicGroup } from './classic-group';
import type { GroupContext } from './group-context';
import { areSameProtocols, protocolsOf, selectProtocol } from './protocol-selection';
import { joinReply } from './rebalance';
import type { Member, Profile } from './roster';

/** A client that gave up on its first join doesn't know its id, so it can't leave. */
const NEWCOMER_TIMEOUT_MS = 5 * 60_000;
/** Whole characters, so that an id survives being stored as UTF-8. */
const MEMBER_ID_PREFIX = /^.{0,255}/su;

const FIRST_VERSION_WITH_REBALANCE_TIMEOUT = 1;
const FIRST_VERSION_THAT_JOINS_TWICE = 4;
const FIRST_VERSION_THAT_SKIPS_ASSIGNMENT = 9;

export interface JoiningClient {
  readonly apiVersion: number;
  readonly clientId: string;
  readonly clientHost: string;
}

type JoinOutcome = GroupOutcome<JoinGroupResponseInput>;

export function joinGroup(context: GroupContext, request: JoinGroupRequest, client: JoiningClient): JoinOutcome {
  const { groupId, memberId, groupInstanceId } = request;
  const refuse = (errorCode: ErrorCode): JoinOutcome => ({ reply: { errorCode, memberId } });
  if (memberId !== '' && !context.groups.has(groupId)) return refuse(ErrorCode.UNKNOWN_MEMBER_ID);
  const group = context.groups.get(groupId) ?? new ClassicGroup(groupId, context.footprint);
  const profile = profileOf(request, client);
  const known = memberId === '' ? group.members.getStatic(groupInstanceId) : group.members.get(memberId);

  if (
    !hasPlaceFor(group, known, context.settings.groupMaxSize) ||
    !hasBytesFor(context, group, { instanceId: groupInstanceId, profile }, known)
  ) {
    return turnAway(context, group, memberId);
  }
  if (!speaksGroupProtocol(group, request.protocolType, profile)) return refuse(ErrorCode.INCONSISTENT_GROUP_PROTOCOL);
  if (!context.groups.has(groupId)) context.addGroup(group);

  if (memberId === '') {
    const newId = newMemberId(groupInstanceId ?? client.clientId, context.random);
    if (known !== undefined) return replaceStaticMember(context, group, known, { id: newId, profile }, client);
    if (joinsTwice(request, client)) return handOutId(context, group, newId, request.sessionTimeoutMs);
    return addMember(context, group, newId, request, profile);
  }
  if (groupInstanceId === null && group.removePending(memberId)) {
    return addMember(context, group, memberId, request, profile);
  }
  const member = group.members.identify(request);
  return typeof member === 'number' ? refuse(member) : rejoin(context, group, member, profile);
}

export function joinsTwice({ groupInstanceId }: JoinGroupRequest, { apiVersion }: JoiningClient): boolean {
  return groupInstanceId === null && apiVersion >= FIRST_VERSION_THAT_JOINS_TWICE;
}

export function profileOf(request: JoinGroupRequest, { apiVersion, clientId, clientHost }: JoiningClient): Profile {
  const { sessionTimeoutMs } = request;
  return {
    clientId,
    // Kafka shows and stores an address as Java prints it.
    clientHost: `/${clientHost}`,
    sessionTimeoutMs,
    rebalanceTimeoutMs:
      apiVersion >= FIRST_VERSION_WITH_REBALANCE_TIMEOUT ? Math.max(0, request.rebalanceTimeoutMs) : sessionTimeoutMs,
    protocols: protocolsOf(request.protocols),
  };
}

function newMemberId(name: string, random: Random): string {
  const suffix = random
    .bytes(16)
    .toString('hex')
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  return `${MEMBER_ID_PREFIX.exec(name)?.[0] ?? ''}-${suffix}`;
}

function turnAway({ rebalancer }: GroupContext, group: ClassicGroup, memberId: string): JoinOutcome {
  const reply = { errorCode: ErrorCode.GROUP_MAX_SIZE_REACHED };
  group.removePending(memberId);
  const member = group.members.get(memberId);
  if (member === undefined) return { write: rebalancer.advance(group), reply };
  group.remove(member, ErrorCode.GROUP_MAX_SIZE_REACHED);
  return { write: rebalancer.rebalance(group, 'the group has no room for a member'), reply };
}

/** A client that times out and retries then comes back with this id, instead of adding a member each time. */
function handOutId(context: GroupContext, group: ClassicGroup, memberId: string, timeoutMs: number): JoinOutcome {
  const [oldestId] = group.pendingMembers.keys();
  if (oldestId !== undefined && group.pendingMembers.size >= MAX_PENDING_MEMBERS) group.removePending(oldestId);
  const expiry = context.schedule(timeoutMs, () => {
    group.removePending(memberId);
    return context.rebalancer.advance(group);
  });
  group.addPending(memberId, expiry);
  return { reply: { errorCode: ErrorCode.MEMBER_ID_REQUIRED, memberId } };
}

function addMember(
  { rebalancer }: GroupContext,
  group: ClassicGroup,
  memberId: string,
  request: JoinGroupRequest,
  profile: Profile,
): JoinOutcome {
  group.protocolType = request.protocolType;
  if (group.initialDelay !== undefined) group.initialDelay.hasNewcomer = true;
  const member = group.members.add(memberId, request.groupInstanceId, profile);
  const reply = holdJoin(group, member);
  rebalancer.expireAfter(NEWCOMER_TIMEOUT_MS, group, member);
  return { write: rebalancer.rebalance(group, request.reason ?? 'a member joined'), reply };
}

function rejoin({ rebalancer }: GroupContext, group: ClassicGroup, member: Member, profile: Profile): JoinOutcome {
  // A stable group's leader rejoins to assign afresh, such as when partitions were added. Any other member that has
  // nothing new to say only missed our answer. A cooperative member that gave partitions up says so in its metadata.
  const missedAnswer =
    (group.state === 'CompletingRebalance' || (group.state === 'Stable' && member.id !== group.leaderId)) &&
    areSameProtocols(member.profile.protocols, profile.protocols);
  if (missedAnswer) {
    rebalancer.renewSession(group, member);
    return { reply: joinReply(group, member) };
  }
  group.members.update(member, profile);
  const reply = holdJoin(group, member);
  return { write: rebalancer.rebalance(group, 'a member rejoined'), reply };
}

function replaceStaticMember(
  context: GroupContext,
  group: ClassicGroup,
  old: Member,
  { id, profile }: Pick<Member, 'id' | 'profile'>,
  client: JoiningClient,
): JoinOutcome {
  if (group.state === 'Stable') {
    const offers = [...group.members].map((member) => (member === old ? profile : member.profile).protocols);
    if (selectProtocol(offers) === group.protocol)
      return takeOver(context, group, old, { ...old, id, profile }, client);
  }
  // In a sync phase the leader is assigning to the old id, so that phase can't be saved.
  group.remove(old, ErrorCode.FENCED_INSTANCE_ID);
  if (group.leaderId === old.id) group.leaderId = id;
  const heir = group.members.add(id, old.instanceId, profile);
  heir.assignment = old.assignment;
  const reply = holdJoin(group, heir);
  return { write: context.rebalancer.rebalance(group, 'a static member restarted'), reply };
}

/** A restarted static member inherits its assignment, and nobody else notices. */
function takeOver(
  { rebalancer, clock }: GroupContext,
  group: ClassicGroup,
  old: Member,
  heir: Member,
  { apiVersion }: JoiningClient,
): JoinOutcome {
  const { leaderId } = group;
  const value = group.snapshot(clock.nowMs(), (member) => (member === old ? heir : member));
  const owesSync = group.unsynced.has(old);
  let answer: (reply: JoinGroupResponseInput) => void;
  const reply = new Promise<JoinGroupResponseInput>((resolve) => (answer = resolve));
  const afterAppend = (errorCode: ErrorCode): void => {
    if (errorCode !== ErrorCode.NONE) return;
    const member = required(group.members.get(heir.id), 'the member that was just stored');
    group.members.update(member, heir.profile);
    if (owesSync) group.unsynced.add(member);
    rebalancer.renewSession(group, member);
    // A stable group would ignore a new assignment. An old client is kept from making one by not being told that it leads.
    answer(
      apiVersion >= FIRST_VERSION_THAT_SKIPS_ASSIGNMENT
        ? { ...joinReply(group, member), skipAssignment: member.id === group.leaderId }
        : { ...joinReply(group, member), leader: leaderId ?? '', members: [] },
    );
  };
  return { write: { records: [{ type: 'classic-group', groupId: group.id, value }], afterAppend }, reply };
}

function holdJoin(group: ClassicGroup, member: Member): Promise<JoinGroupResponseInput> {
  const superseded = group.heldJoins.get(member);
  if (superseded === undefined) member.session?.cancel();
  else superseded({ errorCode: ErrorCode.REBALANCE_IN_PROGRESS, memberId: member.id });
  return new Promise((resolve) => group.heldJoins.set(member, resolve));
}
