import { quoted } from '../../base/settings/quoted';
import { NO_GROUP_ID } from '../../controller/common-refusals';
import { refusal, type ConfigResource, type Refusal } from '../../controller/controller-api';
import { ErrorCode } from '../../protocol/error-codes';

export const ResourceType = { TOPIC: 2, BROKER: 4, BROKER_LOGGER: 8, CLIENT_METRICS: 16, GROUP: 32 } as const;

export interface WireResource {
  readonly resourceType: number;
  readonly resourceName: string;
}

/** A broker answers for its own settings, and, under the empty name, for the defaults of all brokers. */
export function configResourceOf(
  { resourceType, resourceName }: WireResource,
  brokerId: number,
): ConfigResource | Refusal {
  if (resourceType === ResourceType.TOPIC) return { type: 'topic', name: resourceName };
  if (resourceType === ResourceType.GROUP) {
    return resourceName === '' ? NO_GROUP_ID : { type: 'group', name: resourceName };
  }
  if (resourceType !== ResourceType.BROKER) {
    return refusal(
      ErrorCode.INVALID_REQUEST,
      `Only topics, brokers and groups have settings, not resource type ${resourceType}.`,
    );
  }
  if (resourceName === '') return { type: 'broker', name: '' };
  if (/^\+?\d+$/.test(resourceName) && Number(resourceName) === brokerId)
    return { type: 'broker', name: String(brokerId) };
  const problem = `This is broker ${brokerId}, not ${quoted(resourceName)}. Ask that broker, or leave the name empty for all brokers.`;
  return refusal(ErrorCode.INVALID_REQUEST, problem);
}
