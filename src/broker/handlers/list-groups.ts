import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type { ListGroupsRequest, ListGroupsResponseInput } from '../../protocol/apis/list-groups';
import type { RequestContext } from '../../rpc/request-context';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';

export async function handleListGroups(
  parts: AuthorizerPart & { groups: Pick<GroupCoordinator, 'listGroups'> },
  request: ListGroupsRequest,
  context: RequestContext,
): Promise<ListGroupsResponseInput> {
  const groups = await parts.groups.listGroups();
  if (typeof groups === 'number') return { errorCode: groups };
  const isWantedState = filterOf(request.statesFilter);
  const isWantedType = filterOf(request.typesFilter);
  const wanted = groups.filter(({ groupState, groupType }) => isWantedState(groupState) && isWantedType(groupType));
  const rights = rightsOf(parts, context).quietly;
  if (rights.onCluster('DESCRIBE')) return { groups: wanted };
  return { groups: wanted.filter(({ groupId }) => rights.onGroup('DESCRIBE', groupId)) };
}

/** An empty filter lets everything through. */
function filterOf(names: readonly string[]): (name: string) => boolean {
  const wanted = new Set(names.map((name) => name.trim().toLowerCase()));
  return (name) => wanted.size === 0 || wanted.has(name.toLowerCase());
}
