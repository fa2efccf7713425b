import type { BrokerIdentity } from '../../metadata/replica-control';
import type { FetchRequest } from '../../protocol/apis/fetch';

export const READ_UNCOMMITTED = 0;
export const READ_COMMITTED = 1;

/** Undefined for a consumer. Before version 15 a broker can't give its epoch, which is then −1. */
export function senderOf({ replicaId, replicaState }: FetchRequest): BrokerIdentity | undefined {
  const id = Math.max(replicaId, replicaState.replicaId);
  return id >= 0 ? { id, epoch: replicaState.replicaEpoch } : undefined;
}
