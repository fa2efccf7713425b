import { offsetFetchApi } from '../../../../src/protocol/apis/offset-fetch';
import { ErrorCode } from '../../../../src/protocol/error-codes';
import type { Client } from '../client';
import type { CoordinatorLink } from '../coordinator-link';

export interface Membership {
  readonly memberId: string;
  readonly generationId: number;
  readonly groupInstanceId: string | null;
}

/** A partition that is processed one offset at a time, each in a transaction that commits the next. */
export interface Input {
  readonly groupId: string;
  readonly coordinator: CoordinatorLink;
  readonly topic: string;
  readonly partitionIndex: number;
  /** Undefined for a consumer that is in no group. */
  readonly membership?: Membership;
}

/** Where processing must go on. Undefined if the coordinator can't say just now. */
export async function fetchPosition(client: Client, { groupId, coordinator, topic, partitionIndex }: Input) {
  const topics = [{ name: topic, partitionIndexes: [partitionIndex] }];
  const reply = await coordinator.ask(offsetFetchApi, 7, { groupId, topics, requireStable: true });
  const found = reply?.topics[0]?.partitions[0];
  const errorCode = reply && (reply.errorCode || found!.errorCode);
  // A deposed coordinator can't know that its offsets are stale, and the protocol has no way to tell.
  if (client.isSuccess(errorCode, `OffsetFetch at ${coordinator.brokerId}`) && coordinator.wasInOffice) {
    return found!.committedOffset < 0n ? 0n : found!.committedOffset;
  }
  if (errorCode === ErrorCode.UNSTABLE_OFFSET_COMMIT) client.count('unstable offset');
  else await coordinator.lose();
  return undefined;
}
