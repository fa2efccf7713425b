import type { AlterConfigsRequest, AlterConfigsResponseInput } from '../../protocol/apis/alter-configs';
import { changeConfigs, type ConfigChangeParts } from '../settings/config-changes';

/** What the request leaves out goes back to its default. */
export async function handleAlterConfigs(
  parts: ConfigChangeParts,
  request: AlterConfigsRequest,
): Promise<AlterConfigsResponseInput> {
  return { responses: await changeConfigs(parts, request, { replacesAll: true }) };
}
