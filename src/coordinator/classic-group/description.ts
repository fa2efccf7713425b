import type { DescribeGroupsResponseInput } from '../../protocol/apis/describe-groups';
import type { ListGroupsResponse } from '../../protocol/apis/list-groups';
import type { ClassicGroup } from './classic-group';

export type GroupDescription = NonNullable<DescribeGroupsResponseInput['groups']>[number];
export type GroupListing = ListGroupsResponse['groups'][number];

export function listingOf(group: ClassicGroup): GroupListing {
  return { groupId: group.id, protocolType: group.protocolType, groupState: group.state, groupType: 'classic' };
}

/** In a rebalance the protocol is unsettled, so it and the members' metadata are left out. */
export function descriptionOf(group: ClassicGroup): GroupDescription {
  const isStable = group.state === 'Stable';
  return {
    groupId: group.id,
    groupState: group.state,
    protocolType: group.protocolType,
    protocolData: isStable ? (group.protocol ?? '') : '',
    members: [...group.members].map((member) => ({
      memberId: member.id,
      groupInstanceId: member.instanceId,
      clientId: member.profile.clientId,
      clientHost: member.profile.clientHost,
      memberMetadata: isStable ? group.metadataOf(member) : undefined,
      memberAssignment: member.assignment,
    })),
  };
}
