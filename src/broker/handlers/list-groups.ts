import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type { ListGroupsRequest, ListGroupsResponseInput } from '../../protocol/apis/list-groups';

export async function handleListGroups(
  parts: { groups: Pick<GroupCoordinator, 'listGroups'> },
  request: ListGroupsRequest,
): Promise<ListGroupsResponseInput> {
  const groups = await parts.groups.listGroups();
  if (typeof groups === 'number') return { errorCode: groups };
  const isWantedState = filterOf(request.statesFilter);
  const isWantedType = filterOf(request.typesFilter);
  return { groups: groups.filter(({ groupState, groupType }) => isWantedState(groupState) && isWantedType(groupType)) };
}

/** An empty filter lets everything through. */
function filterOf(names: readonly string[]): (name: string) => boolean {
  const wanted = new Set(names.map((name) => name.trim().toLowerCase()));
  return (name) => wanted.size === 0 || wanted.has(name.toLowerCase());
}
