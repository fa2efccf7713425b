import { offsetFetchApi } from '../../../src/protocol/apis/offset-fetch';
import { ErrorCode } from '../../../src/protocol/error-codes';
import type { BrokerProcess } from './broker-process';
import { askOnce } from './one-request';

/** In the order of `partitionIndexes`, with -1 for none. It rejects unless the broker answers as the coordinator. */
export async function committedOffsets(
  coordinator: BrokerProcess,
  groupId: string,
  topic: string,
  partitionIndexes = [0],
  timeoutMs?: number,
): Promise<number[]> {
  const request = { groupId, topics: [{ name: topic, partitionIndexes }] };
  const { errorCode, topics } = await askOnce(coordinator, offsetFetchApi, 7, request, timeoutMs);
  return partitionIndexes.map((index) => {
    const partition = topics[0]?.partitions.find(({ partitionIndex }) => partitionIndex === index);
    if (errorCode === ErrorCode.NONE && partition?.errorCode === ErrorCode.NONE)
      return Number(partition.committedOffset);
    throw new Error(
      `Broker ${coordinator.id} refused OffsetFetch with error code ${errorCode || partition?.errorCode}.`,
    );
  });
}
