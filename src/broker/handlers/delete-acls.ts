import { isRefusal, type ControllerApi } from '../../controller/controller-api';
import type { DeleteAclsRequest, DeleteAclsResponseInput } from '../../protocol/apis/delete-acls';
import { aclApiRefusal } from '../access-refusals';
import type { Authorizer, Caller } from '../authorization/authorizer';
import { aclFilterOf } from './describe-acls';

export async function handleDeleteAcls(
  { authorizer, controller }: { authorizer: Authorizer; controller: Pick<ControllerApi, 'deleteAcls'> },
  { filters }: DeleteAclsRequest,
  caller: Caller,
): Promise<DeleteAclsResponseInput> {
  const refused = aclApiRefusal(authorizer, caller, 'ALTER');
  if (refused !== undefined) return { filterResults: filters.map(() => refused) };
  const outcomes = await controller.deleteAcls(filters.map(aclFilterOf));
  return {
    filterResults: outcomes.map((outcome) =>
      isRefusal(outcome)
        ? outcome
        : { errorMessage: null, matchingAcls: outcome.deleted.map((acl) => ({ ...acl, errorMessage: null })) },
    ),
  };
}
