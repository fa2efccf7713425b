import type { ControllerApi } from '../../controller/controller-api';
import type { CreateAclsRequest, CreateAclsResponseInput } from '../../protocol/apis/create-acls';
import { aclApiRefusal } from '../access-refusals';
import type { Authorizer, Caller } from '../authorization/authorizer';

export async function handleCreateAcls(
  { authorizer, controller }: { authorizer: Authorizer; controller: Pick<ControllerApi, 'createAcls'> },
  { creations }: CreateAclsRequest,
  caller: Caller,
): Promise<CreateAclsResponseInput> {
  const refused = aclApiRefusal(authorizer, caller, 'ALTER');
  if (refused !== undefined) return { results: creations.map(() => refused) };
  const acls = creations.map(({ resourcePatternType, ...rest }) => ({ ...rest, patternType: resourcePatternType }));
  return { results: (await controller.createAcls(acls)).map((outcome) => outcome ?? {}) };
}
