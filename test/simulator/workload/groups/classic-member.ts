import { heartbeatApi } from '../../../../src/protocol/apis/heartbeat';
import { joinGroupApi } from '../../../../src/protocol/apis/join-group';
import { leaveGroupApi } from '../../../../src/protocol/apis/leave-group';
import { syncGroupApi } from '../../../../src/protocol/apis/sync-group';
import { ErrorCode } from '../../../../src/protocol/error-codes';
import { MEMBER_SESSION_MS } from '../../plan';
import { assignedIn, assignmentOf, ownedIn, subscriptionOf } from './consumer-protocol';
import { GROUP_ID, Member, REBALANCE_TIMEOUT_MS, type Seat } from './member';

const PROTOCOL = { protocolType: 'consumer', protocolName: 'in-turn' };
const EXPULSIONS: readonly number[] = [ErrorCode.UNKNOWN_MEMBER_ID, ErrorCode.FENCED_INSTANCE_ID];
const CALLS_TO_JOIN: readonly number[] = [
  ErrorCode.REBALANCE_IN_PROGRESS,
  ErrorCode.ILLEGAL_GENERATION,
  ErrorCode.MEMBER_ID_REQUIRED,
];

/** Deals the partitions out in turn, but holds back those that another member has yet to give up. */
function assign(members: readonly { memberId: string; metadata: Buffer }[], partitionCount: number) {
  const all = Array.from({ length: partitionCount }, (_, partition) => partition);
  return members.map(({ memberId }, turn) => {
    const ownedByOthers = members.flatMap((other) => (other.memberId === memberId ? [] : ownedIn(other.metadata)));
    const dealt = all.filter((partition) => partition % members.length === turn && !ownedByOthers.includes(partition));
    return { memberId, assignment: assignmentOf(dealt) };
  });
}

/** A member of the protocol in which a leader assigns. A cooperative one keeps its partitions while it joins. */
export class ClassicMember extends Member {
  private readonly isCooperative: boolean;
  /** How many partitions the topic had at its last join. Undefined while it must join. */
  private joinedCount: number | undefined;

  constructor(seat: Seat) {
    super(seat);
    // A static member's successor starts no rebalance, so what was held back on its account would stay so.
    this.isCooperative = seat.instanceId === null && seat.client.chance.oneIn(2);
  }

  async poll() {
    if (this.joinedCount !== this.partitions.length) return this.join();
    const reply = await this.seat.coordinator.ask(heartbeatApi, 4, { groupId: GROUP_ID, ...this.membership });
    if (await this.accepts(reply?.errorCode, 'Heartbeat')) this.confirm(this.owned);
    else if (this.joinedCount === undefined) await this.join();
  }

  async leave() {
    const { coordinator, instanceId } = this.seat;
    if (instanceId !== null) return;
    await coordinator.ask(leaveGroupApi, 5, { groupId: GROUP_ID, members: [{ memberId: this.memberId }] });
  }

  private async join(): Promise<void> {
    const { client, coordinator, instanceId: groupInstanceId } = this.seat;
    this.joinedCount = undefined;
    if (!this.isCooperative) this.keepOnly([]);
    const partitionCount = this.partitions.length;
    const metadata = subscriptionOf(this.owned, this.generationId, partitionCount);
    const request = {
      groupId: GROUP_ID,
      memberId: this.memberId,
      groupInstanceId,
      sessionTimeoutMs: MEMBER_SESSION_MS,
      rebalanceTimeoutMs: REBALANCE_TIMEOUT_MS,
      protocolType: PROTOCOL.protocolType,
      protocols: [{ name: PROTOCOL.protocolName, metadata }],
    };
    const joined = await coordinator.ask(joinGroupApi, 9, request, REBALANCE_TIMEOUT_MS);
    if (joined?.errorCode === ErrorCode.MEMBER_ID_REQUIRED) {
      this.memberId = joined.memberId;
      return this.join();
    }
    if (!(await this.accepts(joined?.errorCode, 'JoinGroup'))) return;
    const { memberId, generationId, leader, members, skipAssignment } = joined!;
    this.memberId = memberId;

    const assignments = leader === memberId && !skipAssignment ? assign(members, this.partitions.length) : [];
    const sync = { groupId: GROUP_ID, memberId, groupInstanceId, generationId, ...PROTOCOL, assignments };
    const synced = await coordinator.ask(syncGroupApi, 5, sync, REBALANCE_TIMEOUT_MS);
    if (!(await this.accepts(synced?.errorCode, `SyncGroup in ${generationId}`))) return;
    const assigned = assignedIn(synced!.assignment);
    const hasRevoked = this.owned.some((partition) => !assigned.includes(partition));
    this.generationId = generationId;
    this.confirm(assigned);
    client.count(leader === '' ? 'classic join of a consumer group' : 'join in the classic protocol');
    // A leader that was told to skip the assignment can't know whether the topic has grown since.
    if (!hasRevoked && !skipAssignment) this.joinedCount = partitionCount;
  }

  private async accepts(errorCode: number | undefined, request: string) {
    const { client, coordinator } = this.seat;
    if (client.isSuccess(errorCode, `${request} at ${coordinator.brokerId}`, [...EXPULSIONS, ...CALLS_TO_JOIN])) {
      return true;
    }
    const isExpelled = errorCode !== undefined && EXPULSIONS.includes(errorCode);
    if (isExpelled) this.memberId = '';
    if (isExpelled || errorCode === ErrorCode.ILLEGAL_GENERATION) this.stop();
    if (isExpelled || (errorCode !== undefined && CALLS_TO_JOIN.includes(errorCode))) this.joinedCount = undefined;
    else await coordinator.lose();
    return false;
  }
}
