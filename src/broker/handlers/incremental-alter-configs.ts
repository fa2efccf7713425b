import type {
  IncrementalAlterConfigsRequest,
  IncrementalAlterConfigsResponseInput,
} from '../../protocol/apis/incremental-alter-configs';
import type { RequestContext } from '../../rpc/request-context';
import { splitAlterable } from '../authorization/config-rights';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';
import { changeConfigs, type ConfigChangeParts } from '../settings/config-changes';

export async function handleIncrementalAlterConfigs(
  parts: ConfigChangeParts & AuthorizerPart,
  request: IncrementalAlterConfigsRequest,
  context: RequestContext,
): Promise<IncrementalAlterConfigsResponseInput> {
  const { resources, denied } = splitAlterable(rightsOf(parts, context), request.resources);
  const outcomes = await changeConfigs(parts, { ...request, resources }, { replacesAll: false });
  return { responses: [...outcomes, ...denied] };
}
