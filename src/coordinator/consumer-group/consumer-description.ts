import type { DescribedConsumerGroup } from '../../protocol/apis/consumer-group-describe';
import { CONSUMER_PROTOCOL_TYPE } from '../../protocol/consumer-protocol';
import type { GroupListing } from '../classic-group/description';
import type { Assignment } from '../../protocol/assignors/assignment';
import type { ConsumerContext } from './consumer-context';
import type { ConsumerGroup } from './consumer-group';
import { namedListOf } from './partition-sets';
import { assignorOf } from './targets';

const MemberType = { CLASSIC: 0, CONSUMER: 1 } as const;

type DescribedAssignment = NonNullable<DescribedConsumerGroup['members']>[number]['assignment'];

export function consumerListingOf({ id, state }: ConsumerGroup): GroupListing {
  return { groupId: id, protocolType: CONSUMER_PROTOCOL_TYPE, groupState: state, groupType: 'consumer' };
}

export function consumerDescriptionOf(context: ConsumerContext, group: ConsumerGroup): DescribedConsumerGroup {
  const describe = (assignment: Assignment): DescribedAssignment => ({
    topicPartitions: namedListOf(assignment, context.imageSource.image).map(({ topic, topicId, partitions }) => ({
      topicId,
      topicName: topic,
      partitions,
    })),
  });
  return {
    groupId: group.id,
    groupState: group.state,
    groupEpoch: group.epoch,
    assignmentEpoch: group.targetEpoch,
    assignorName: assignorOf(group, context.settings),
    members: [...group.members.values()].map(({ id, profile, progress, target }) => ({
      memberId: id,
      instanceId: profile.instanceId,
      rackId: profile.rackId,
      memberEpoch: progress.epoch,
      clientId: profile.clientId,
      clientHost: profile.clientHost,
      subscribedTopicNames: profile.topicNames,
      subscribedTopicRegex: profile.pattern,
      assignment: describe(progress.assigned),
      targetAssignment: describe(target),
      memberType: profile.classic === null ? MemberType.CONSUMER : MemberType.CLASSIC,
    })),
  };
}
