import { required } from '../../base/assert';
import type { Timer } from '../../ports/clock';
import type { JoinGroupResponseInput } from '../../protocol/apis/join-group';
import type { SyncGroupResponseInput } from '../../protocol/apis/sync-group';
import { ErrorCode } from '../../protocol/error-codes';
import { type Footprint, GROUP_BYTES, MEMBER_BYTES } from '../footprint';
import { NO_TIMESTAMP, type StoredGroup, type StoredMember } from '../group-record';
import { type Member, type MemberIdentity, Roster } from './roster';

/** By the names that clients are shown. Only a replayed record makes a group Stable or Empty. */
type GroupState = 'Empty' | 'PreparingRebalance' | 'CompletingRebalance' | 'Stable';

export function sizeOfGroup(groupId: string): number {
  return GROUP_BYTES + groupId.length;
}

export function sizeOfAssignments(members: readonly { readonly assignment: Buffer }[]): number {
  return members.reduce((sum, { assignment }) => sum + assignment.length, 0);
}

/** A group as its last record left it, plus the progress of a rebalance, which a reload forgets. */
export class ClassicGroup {
  state: GroupState = 'Empty';
  generation = 0;
  /** Empty for a group that only holds offsets. */
  protocolType = '';
  protocol: string | null = null;
  leaderId: string | null = null;
  /** When the last record was written: for an empty group, since when it has been so. */
  storedAtMs = NO_TIMESTAMP;
  /** In the last record. */
  assignedBytes = 0;
  readonly members: Roster;
  /** Ids that were handed out, and that haven't come back yet. Oldest first. */
  readonly pendingMembers = new Map<string, Timer>();
  readonly heldJoins = new Map<Member, (reply: JoinGroupResponseInput) => void>();
  readonly heldSyncs = new Map<Member, (reply: SyncGroupResponseInput) => void>();
  /** Those who haven't asked for their assignment in this generation. */
  readonly unsynced = new Set<Member>();
  /** Set while the first rebalance of an empty group waits for more members. */
  initialDelay: { hasNewcomer: boolean } | undefined;
  private deadline: Timer | undefined;

  constructor(
    readonly id: string,
    private readonly footprint: Footprint,
  ) {
    this.members = new Roster(footprint);
  }

  /** A group has one deadline at a time: that of the phase it is in. */
  setDeadline(deadline: Timer | undefined): void {
    this.deadline?.cancel();
    this.deadline = deadline;
  }

  currentMember(identity: MemberIdentity, generation: number): Member | ErrorCode {
    const member = this.members.identify(identity);
    return typeof member === 'number' || generation === this.generation ? member : ErrorCode.ILLEGAL_GENERATION;
  }

  /** Only between the end of a join phase and the next rebalance is every member sure to have some. */
  metadataOf(member: Member): Buffer {
    return required(member.profile.protocols.get(this.protocol ?? ''), "a member's metadata for the group's protocol");
  }

  addPending(memberId: string, expiry: Timer): void {
    this.pendingMembers.set(memberId, expiry);
    this.footprint.members += MEMBER_BYTES;
  }

  removePending(memberId: string): boolean {
    const expiry = this.pendingMembers.get(memberId);
    if (expiry === undefined) return false;
    expiry.cancel();
    this.footprint.members -= MEMBER_BYTES;
    return this.pendingMembers.delete(memberId);
  }

  /** The group is deleted, or has moved to the consumer protocol, where its members must join again. */
  release(): void {
    this.setDeadline(undefined);
    for (const memberId of this.pendingMembers.keys()) this.removePending(memberId);
    for (const member of this.members) this.remove(member, ErrorCode.REBALANCE_IN_PROGRESS);
    this.countAssignments([]);
  }

  /** Whatever the member is waiting for is answered with the error. */
  remove(member: Member, errorCode: ErrorCode): void {
    const keepsId = errorCode === ErrorCode.FENCED_INSTANCE_ID || errorCode === ErrorCode.REBALANCE_IN_PROGRESS;
    const memberId = keepsId ? member.id : '';
    this.heldJoins.get(member)?.({ errorCode, memberId });
    this.heldSyncs.get(member)?.({ errorCode });
    this.heldJoins.delete(member);
    this.heldSyncs.delete(member);
    this.unsynced.delete(member);
    this.members.remove(member);
  }

  /** The group as it is now. Each member is stored as `storedAs` gives it. */
  snapshot(nowMs: number, storedAs: (member: Member) => Member): StoredGroup {
    const leader = this.members.get(this.leaderId ?? '');
    return {
      protocolType: this.protocolType,
      generation: this.generation,
      protocol: this.protocol,
      leader: leader === undefined ? null : storedAs(leader).id,
      currentStateTimestamp: nowMs,
      members: [...this.members].map(storedAs).map((member) => ({
        memberId: member.id,
        groupInstanceId: member.instanceId,
        clientId: member.profile.clientId,
        clientHost: member.profile.clientHost,
        rebalanceTimeoutMs: member.profile.rebalanceTimeoutMs,
        sessionTimeoutMs: member.profile.sessionTimeoutMs,
        subscription: this.metadataOf(member),
        assignment: member.assignment,
      })),
    };
  }

  replay(stored: StoredGroup): void {
    this.state = stored.members.length === 0 ? 'Empty' : 'Stable';
    this.generation = stored.generation;
    this.protocolType = stored.protocolType;
    this.protocol = stored.protocol;
    this.leaderId = stored.leader;
    this.storedAtMs = stored.currentStateTimestamp;
    this.countAssignments(stored.members);
    const storedIds = new Set(stored.members.map(({ memberId }) => memberId));
    for (const member of this.members) {
      if (!storedIds.has(member.id)) this.remove(member, ErrorCode.FENCED_INSTANCE_ID);
    }
    for (const member of stored.members) this.replayMember(member, stored.protocol ?? '');
  }

  private countAssignments(members: readonly StoredMember[]): void {
    const assignedBytes = sizeOfAssignments(members);
    this.footprint.members += assignedBytes - this.assignedBytes;
    this.assignedBytes = assignedBytes;
  }

  private replayMember(stored: StoredMember, protocol: string): void {
    const { memberId, clientId, clientHost, sessionTimeoutMs, subscription } = stored;
    const known = this.members.get(memberId);
    // A record holds only the chosen protocol. A live member keeps the others that it offered, for the next vote.
    const isLive = known?.profile.protocols.get(protocol)?.equals(subscription) === true;
    const profile = {
      clientId,
      clientHost,
      sessionTimeoutMs,
      rebalanceTimeoutMs: stored.rebalanceTimeoutMs === -1 ? sessionTimeoutMs : stored.rebalanceTimeoutMs,
      protocols: isLive ? known.profile.protocols : new Map([[protocol, subscription]]),
    };
    if (known !== undefined) this.members.update(known, profile);
    (known ?? this.members.add(memberId, stored.groupInstanceId, profile)).assignment = stored.assignment;
  }
}
