import { describeGroupsApi } from '../../../src/protocol/apis/describe-groups';
import { heartbeatApi } from '../../../src/protocol/apis/heartbeat';
import { joinGroupApi, type JoinGroupRequestInput } from '../../../src/protocol/apis/join-group';
import { leaveGroupApi } from '../../../src/protocol/apis/leave-group';
import { listGroupsApi } from '../../../src/protocol/apis/list-groups';
import { offsetCommitApi } from '../../../src/protocol/apis/offset-commit';
import { syncGroupApi } from '../../../src/protocol/apis/sync-group';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { Writer } from '../../../src/protocol/wire/writer';
import type { Session } from './session';
import { succeeded, type Topic } from './topic-steps';

/** A consumer's metadata in version 0: its topics, and no user data. */
export function subscription(...topics: string[]) {
  const writer = new Writer();
  writer.int16(0);
  writer.int32(topics.length);
  for (const topic of topics) writer.string(topic, false);
  writer.int32(-1);
  return writer.buffer.subarray(0, writer.length);
}

export const protocols = (...names: string[]) => names.map((name) => ({ name, metadata: subscription(name) }));

/** A member of a classic group, on a connection of its own. Given a step's name, a method has its reply compared. */
export class Member {
  memberId = '';
  generationId = -1;
  protocol = { protocolType: 'consumer', protocolName: 'range' as string | null };

  constructor(
    private readonly s: Session,
    readonly groupId: string,
    readonly client: string,
    private readonly settings: JoinGroupRequestInput = {},
  ) {}

  get identity() {
    const { groupId, memberId, generationId } = this;
    return { groupId, memberId, generationId, groupInstanceId: this.settings.groupInstanceId ?? null };
  }

  joinRequest(changes: JoinGroupRequestInput = {}): JoinGroupRequestInput {
    const timeouts = { sessionTimeoutMs: 60_000, rebalanceTimeoutMs: 60_000 };
    const offer = { protocolType: 'consumer', protocols: protocols('range') };
    return { ...this.identity, ...timeouts, ...offer, ...this.settings, ...changes };
  }

  /** Joins again at once when told to bring an id. */
  async join(step?: string, changes: JoinGroupRequestInput = {}) {
    const send = () => this.s.send(joinGroupApi, this.joinRequest(changes), this);
    let reply = await send();
    if (reply.errorCode === ErrorCode.MEMBER_ID_REQUIRED) {
      if (step) this.s.note(`${step}, before it has an id`, reply);
      this.memberId = reply.memberId;
      reply = await send();
    }
    if (step) this.s.note(step, reply);
    else succeeded(reply);
    if (reply.errorCode !== ErrorCode.NONE) return;
    this.memberId = reply.memberId;
    this.generationId = reply.generationId;
    this.protocol = { protocolType: this.settings.protocolType ?? 'consumer', protocolName: reply.protocolName };
  }

  async sync(step?: string, assigned: readonly Member[] = []) {
    const assignments = assigned.map(({ memberId, client }) => ({ memberId, assignment: Buffer.from(client) }));
    if (step) await this.s.check(step, syncGroupApi, { ...this.identity, ...this.protocol, assignments }, this);
    else succeeded(await this.s.send(syncGroupApi, { ...this.identity, ...this.protocol, assignments }, this));
  }

  heartbeat(step: string) {
    return this.s.check(step, heartbeatApi, this.identity);
  }

  async leave() {
    const request = { groupId: this.groupId, members: [this.identity] };
    succeeded((await this.s.send(leaveGroupApi, request, { version: leaveGroupApi.maxVersion })).members[0]);
  }

  commitRequest(topic: Topic, committedOffset: bigint) {
    return {
      ...commitOf(this.groupId, topic, committedOffset),
      ...this.identity,
      generationIdOrMemberEpoch: this.generationId,
    };
  }
}

/** A group of one, in the Stable state. */
export async function soleMember(s: Session, groupName: string, settings?: JoinGroupRequestInput) {
  const member = new Member(s, s.name(groupName), 'a', settings);
  await member.join();
  await member.sync(undefined, [member]);
  return member;
}

/** Leaves the group in PreparingRebalance. The function returned takes it on to CompletingRebalance. */
export async function startRebalance(s: Session, leader: Member, newcomer: Member) {
  const joining = newcomer.join();
  await untilGroupIs(s, leader.groupId, 'PreparingRebalance', 2);
  return () => Promise.all([leader.join(), joining]);
}

export function untilGroupIs(s: Session, groupId: string, state: string, memberCount: number) {
  return s.until(
    describeGroupsApi,
    { groups: [groupId] },
    ({ groups: [group] }) => group.groupState === state && group.members.length === memberCount,
  );
}

export function checkGroup(s: Session, step: string, groupId: string) {
  return s.check(step, describeGroupsApi, { groups: [groupId] });
}

export function checkListing(s: Session, step: string, request: object = {}) {
  return s.check(step, listGroupsApi, request, { view: ({ groups }) => groups.filter((each) => s.owns(each.groupId)) });
}

export function commitOf(groupId: string, topic: Topic, committedOffset: bigint, partition: object = {}) {
  return { groupId, topics: [{ ...topic, partitions: [{ committedOffset, ...partition }] }] };
}

/** Commits from outside any membership, which makes the group if need be. */
export async function commit(s: Session, groupId: string, topic: Topic, offset: bigint, partition: object = {}) {
  const request = commitOf(groupId, topic, offset, partition);
  succeeded((await s.send(offsetCommitApi, request, { version: offsetCommitApi.maxVersion })).topics[0].partitions[0]);
}
