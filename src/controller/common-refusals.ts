import type { ClusterImage } from '../metadata/cluster-image';
import { ErrorCode } from '../protocol/error-codes';
import { refusal, type PartitionName, type Refusal } from './controller-api';

export const NO_SUCH_TOPIC: Refusal = {
  errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
  errorMessage: 'There is no topic with this name.',
};

export const NO_SUCH_TOPIC_ID = refusal(ErrorCode.UNKNOWN_TOPIC_ID, 'There is no topic with this id.');

export const NAMED_TWICE: Refusal = {
  errorCode: ErrorCode.INVALID_REQUEST,
  errorMessage: 'The request names this topic more than once.',
};

export const NOT_THE_CONTROLLER: Refusal = {
  errorCode: ErrorCode.NOT_CONTROLLER,
  errorMessage: "This broker isn't the controller now.",
};

export function noSuchPartition(image: ClusterImage, { topic, partition }: PartitionName): Refusal {
  if (!image.topics.has(topic)) return NO_SUCH_TOPIC;
  return refusal(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, `The topic has no partition ${partition}.`);
}

export const NO_GROUP_ID = refusal(ErrorCode.INVALID_REQUEST, 'A group is named by its id, which is never empty.');
