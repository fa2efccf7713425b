import { consumerGroupHeartbeatApi } from '../../../../src/protocol/apis/consumer-group-heartbeat';
import { ErrorCode } from '../../../../src/protocol/error-codes';
import { EVENTS } from '../topics';
import { GROUP_ID, Member, REBALANCE_TIMEOUT_MS, type Seat } from './member';

const JOIN_EPOCH = 0;
const LEAVE_EPOCH = -1;
const STATIC_LEAVE_EPOCH = -2;

const EXPULSIONS: readonly number[] = [
  ErrorCode.UNKNOWN_MEMBER_ID,
  ErrorCode.FENCED_MEMBER_EPOCH,
  ErrorCode.GROUP_ID_NOT_FOUND,
  // These two come of its predecessor in the seat, which may still have a session or a request on its way.
  ErrorCode.UNRELEASED_INSTANCE_ID,
  ErrorCode.FENCED_INSTANCE_ID,
];

/** A member of the protocol in which the coordinator assigns. It takes its time to give up a partition. */
export class ConsumerMember extends Member {
  private readonly profile;
  private assigned: readonly number[] = [];
  /** What the coordinator is known to have heard. Undefined when the next heartbeat must say everything. */
  private reported: readonly number[] | undefined;

  constructor(seat: Seat) {
    super(seat);
    const { chance } = seat.client;
    this.memberId = chance.bytes(8).toString('hex');
    this.generationId = JOIN_EPOCH;
    this.profile = {
      rebalanceTimeoutMs: REBALANCE_TIMEOUT_MS,
      serverAssignor: chance.pick([null, 'uniform', 'range']),
      ...(chance.oneIn(4)
        ? { subscribedTopicNames: [], subscribedTopicRegex: `${EVENTS.slice(0, 2)}.*` }
        : { subscribedTopicNames: [EVENTS] }),
    };
  }

  async poll() {
    const { client, coordinator } = this.seat;
    const { owned, reported } = this;
    const topicPartitions = owned.length > 0 ? [{ topicId: this.partitions[0]!.topicId, partitions: [...owned] }] : [];
    const reply = await coordinator.ask(consumerGroupHeartbeatApi, 1, {
      ...this.identityIn(this.generationId),
      ...(reported === undefined && this.profile),
      ...(reported?.join() !== owned.join() && { topicPartitions }),
    });
    const request = `ConsumerGroupHeartbeat in ${this.generationId} at ${coordinator.brokerId}`;
    if (!client.isSuccess(reply?.errorCode, request, EXPULSIONS)) {
      this.reported = undefined;
      return reply && EXPULSIONS.includes(reply.errorCode) ? this.startOver() : coordinator.lose();
    }
    if (this.generationId === JOIN_EPOCH) client.count('join in the consumer protocol');
    this.reported = owned;
    this.generationId = reply!.memberEpoch;
    this.assigned = reply!.assignment?.topicPartitions.flatMap(({ partitions }) => partitions) ?? this.assigned;
    if (owned.every((partition) => this.assigned.includes(partition))) return this.confirm(this.assigned);
    if (client.chance.oneIn(2)) return;
    this.keepOnly(this.assigned);
    client.count('revocation');
  }

  async leave() {
    const { coordinator, instanceId } = this.seat;
    const epoch = instanceId === null ? LEAVE_EPOCH : STATIC_LEAVE_EPOCH;
    await coordinator.ask(consumerGroupHeartbeatApi, 1, this.identityIn(epoch));
  }

  private identityIn(memberEpoch: number) {
    return { groupId: GROUP_ID, memberId: this.memberId, instanceId: this.seat.instanceId, memberEpoch };
  }

  private startOver() {
    this.seat.client.count('expelled member');
    this.stop();
    this.assigned = [];
    this.generationId = JOIN_EPOCH;
  }
}
