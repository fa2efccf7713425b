import type { AlterConfigsRequest, AlterConfigsResponseInput } from '../../protocol/apis/alter-configs';
import type { RequestContext } from '../../rpc/request-context';
import { splitAlterable } from '../authorization/config-rights';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';
import { changeConfigs, type ConfigChangeParts } from '../settings/config-changes';

/** What the request leaves out goes back to its default. */
export async function handleAlterConfigs(
  parts: ConfigChangeParts & AuthorizerPart,
  request: AlterConfigsRequest,
  context: RequestContext,
): Promise<AlterConfigsResponseInput> {
  const { resources, denied } = splitAlterable(rightsOf(parts, context), request.resources);
  const outcomes = await changeConfigs(parts, { ...request, resources }, { replacesAll: true });
  return { responses: [...outcomes, ...denied] };
}
