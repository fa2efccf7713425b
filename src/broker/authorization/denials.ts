import { refusal, type Refusal } from '../../controller/controller-api';
import { ErrorCode } from '../../protocol/error-codes';
import type { OperationName } from './operation-sets';

// None of these names its resource, which a request by id mustn't learn.

export function topicDenial(operation: OperationName): Refusal {
  return refusal(ErrorCode.TOPIC_AUTHORIZATION_FAILED, `Not authorized: this takes ${operation} on the topic.`);
}

export function groupDenial(operation: OperationName): Refusal {
  return refusal(ErrorCode.GROUP_AUTHORIZATION_FAILED, `Not authorized: this takes ${operation} on the group.`);
}

export function transactionalIdDenial(operation: OperationName): Refusal {
  const message = `Not authorized: this takes ${operation} on the transactional id.`;
  return refusal(ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED, message);
}

export function clusterDenial(operation: OperationName): Refusal {
  return refusal(ErrorCode.CLUSTER_AUTHORIZATION_FAILED, `Not authorized: this takes ${operation} on the cluster.`);
}
