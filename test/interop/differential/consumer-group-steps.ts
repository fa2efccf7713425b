import { consumerGroupDescribeApi } from '../../../src/protocol/apis/consumer-group-describe';
import { consumerGroupHeartbeatApi } from '../../../src/protocol/apis/consumer-group-heartbeat';
import { ErrorCode } from '../../../src/protocol/error-codes';
import type { RequestInputOf, ResponseOf } from '../../../src/protocol/schema/api';
import type { Session } from './session';
import { settle, succeeded, type Topic } from './topic-steps';

type Heartbeat = RequestInputOf<typeof consumerGroupHeartbeatApi>;
type Reply = ResponseOf<typeof consumerGroupHeartbeatApi>;
type Described = ResponseOf<typeof consumerGroupDescribeApi>;
type Assignment = { topicPartitions: { topicId: string; partitions: number[] }[] };

export const [JOINING, LEAVING, LEAVING_FOR_A_WHILE] = [0, -1, -2];

/** Kafka's coordinator hears of a topic a moment after its partitions are led. */
const knownToCoordinator = new WeakSet<Topic>();

/** An assignment is a set. */
const sorted = <A extends Assignment | null>(assignment: A) =>
  assignment && {
    topicPartitions: assignment.topicPartitions.map((topic) => ({ ...topic, partitions: topic.partitions.toSorted() })),
  };

export const heartbeatView = (reply: Reply) => ({ ...reply, assignment: sorted(reply.assignment) });

export const describedView = ({ groups }: Described) => ({
  groups: groups.map((group) => ({
    ...group,
    members: group.members.map((member) => ({
      ...member,
      subscribedTopicNames: member.subscribedTopicNames.toSorted(),
      assignment: sorted(member.assignment),
      targetAssignment: sorted(member.targetAssignment),
    })),
  })),
});

/** A member of a group of the consumer protocol. Given a step's name, a method has its reply compared. */
export class ConsumerMember {
  memberEpoch = JOINING;
  /** The last that it was given. */
  assigned: Assignment['topicPartitions'] = [];

  /** Unless told otherwise it asks for the range assignor, whose result doesn't depend on the broker. */
  constructor(
    private readonly s: Session,
    readonly groupId: string,
    readonly memberId: string,
    private readonly topics: readonly Topic[],
    private readonly settings: Heartbeat = {},
  ) {}

  async join(step?: string, changes: Heartbeat = {}) {
    if (this.topics.some((topic) => !knownToCoordinator.has(topic))) await settle(this.s);
    for (const topic of this.topics) knownToCoordinator.add(topic);
    return this.heartbeat(step, {
      memberEpoch: JOINING,
      rebalanceTimeoutMs: 60_000,
      subscribedTopicNames: this.topics.map(({ name }) => name),
      serverAssignor: 'range',
      topicPartitions: [],
      ...this.settings,
      ...changes,
    });
  }

  /** Says that it now owns what it was last given. */
  acknowledge(step?: string) {
    return this.heartbeat(step, { topicPartitions: this.assigned });
  }

  leave(step?: string, memberEpoch = LEAVING) {
    return this.heartbeat(step, { memberEpoch, instanceId: this.settings.instanceId });
  }

  async heartbeat(step?: string, changes: Heartbeat = {}): Promise<Reply> {
    const { s, groupId, memberId, memberEpoch } = this;
    const request = { groupId, memberId, memberEpoch, ...changes };
    const reply = step
      ? await s.ask(step, consumerGroupHeartbeatApi, request, { view: heartbeatView })
      : succeeded(await s.send(consumerGroupHeartbeatApi, request));
    if (reply.errorCode === ErrorCode.NONE) {
      this.memberEpoch = reply.memberEpoch;
      this.assigned = reply.assignment?.topicPartitions ?? this.assigned;
    }
    return reply;
  }

  /** Follows the broker until it has so many partitions, which waits on work that the broker does in the background. */
  async untilAssigned(partitionCount: number) {
    const deadlineMs = Date.now() + 30_000;
    while (this.assigned.flatMap(({ partitions }) => partitions).length !== partitionCount) {
      if (Date.now() > deadlineMs) throw new Error(`${this.memberId} has ${JSON.stringify(this.assigned)}`);
      await this.acknowledge();
    }
    await this.acknowledge();
  }
}

export function checkConsumerGroup(s: Session, step: string, groupId: string) {
  return s.check(step, consumerGroupDescribeApi, { groupIds: [groupId] }, { view: describedView });
}

/** Two members that have settled on their shares. */
export async function stablePair(s: Session, topic: Topic, instanceIds: readonly string[] = []) {
  const [a, b] = ['a', 'b'].map(
    (id, index) => new ConsumerMember(s, s.name('g'), id, [topic], { instanceId: instanceIds[index] }),
  ) as [ConsumerMember, ConsumerMember];
  await a.join();
  await b.join();
  for (const member of [a, a, b, b]) await member.acknowledge();
  return { a, b };
}
