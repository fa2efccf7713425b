import { quoted } from '../../base/settings/quoted';
import { refusal, type ConfigResource, type Refusal } from '../../controller/controller-api';
import { ErrorCode } from '../../protocol/error-codes';

const ResourceType = { TOPIC: 2, BROKER: 4 } as const;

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
  if (resourceType !== ResourceType.BROKER) {
    return refusal(
      ErrorCode.INVALID_REQUEST,
      `Only topics and brokers have settings, not resource type ${resourceType}.`,
    );
  }
  if (resourceName === '') return { type: 'broker', name: '' };
  if (/^\+?\d+$/.test(resourceName) && Number(resourceName) === brokerId)
    return { type: 'broker', name: String(brokerId) };
  const problem = `This is broker ${brokerId}, not ${quoted(resourceName)}. Ask that broker, or leave the name empty for all brokers.`;
  return refusal(ErrorCode.INVALID_REQUEST, problem);
}
