import type {
  IncrementalAlterConfigsRequest,
  IncrementalAlterConfigsResponseInput,
} from '../../protocol/apis/incremental-alter-configs';
import { changeConfigs, type ConfigChangeParts } from '../settings/config-changes';

export async function handleIncrementalAlterConfigs(
  parts: ConfigChangeParts,
  request: IncrementalAlterConfigsRequest,
): Promise<IncrementalAlterConfigsResponseInput> {
  return { responses: await changeConfigs(parts, request, { replacesAll: false }) };
}
