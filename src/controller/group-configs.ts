import type { ConfigOverrides } from '../metadata/cluster-image';
import { groupNodeName } from '../metadata/store-layout';
import { ErrorCode } from '../protocol/error-codes';
import { NO_GROUP_ID } from './common-refusals';
import { refusal, type Refusal } from './controller-api';
import { MAX_LISTED_BYTES } from './topics/partition-limits';
import type { ClusterState } from './plan';
import { listedBytesOf } from './topics/topic-census';

export const MAX_CONFIGURED_GROUPS = 10_000;
/** The id becomes part of a path in the store. */
export const MAX_GROUP_NODE_NAME_LENGTH = 1024;

/** Whether the store has room for the settings of this group. Anyone can name a group, and none need exist. */
export function groupRoomRefusal(
  { image, census }: ClusterState,
  groupId: string,
  overrides: ConfigOverrides,
): Refusal | undefined {
  if (groupId === '') return NO_GROUP_ID;
  if (overrides.size === 0 || image.groupConfigs.has(groupId)) return undefined;
  const nodeName = groupNodeName(groupId);
  if (nodeName.length > MAX_GROUP_NODE_NAME_LENGTH) {
    const problem = `A group with settings may have an id of ${MAX_GROUP_NODE_NAME_LENGTH} characters at most, percent-encoded.`;
    return refusal(ErrorCode.INVALID_REQUEST, problem);
  }
  const listedBytes = census.groupListedBytes + listedBytesOf(nodeName);
  if (image.groupConfigs.size < MAX_CONFIGURED_GROUPS && listedBytes <= MAX_LISTED_BYTES) return undefined;
  return refusal(
    ErrorCode.POLICY_VIOLATION,
    `At most ${MAX_CONFIGURED_GROUPS} groups may have settings, and their ids may take ${MAX_LISTED_BYTES} bytes. Delete the settings of groups that are gone.`,
  );
}
