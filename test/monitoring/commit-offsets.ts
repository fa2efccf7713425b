import { expect } from 'vitest';
import { findCoordinatorApi } from '../../src/protocol/apis/find-coordinator';
import { offsetCommitApi } from '../../src/protocol/apis/offset-commit';
import { WireClient } from '../support/wire-client';

/** An offset for each of the topic's partitions in turn. Returns the coordinator's id. */
export async function commitOffsets(port: number, groupId: string, name: string, offsets: readonly number[]) {
  const partitions = offsets.map((offset, partitionIndex) => ({ partitionIndex, committedOffset: BigInt(offset) }));
  let coordinatorId = -1;
  const attempt = async () => {
    const first = await WireClient.connect(port);
    const found = await first.send(findCoordinatorApi, 3, { key: groupId }).finally(() => first.close());
    if (found.errorCode !== 0) return found.errorCode;
    coordinatorId = found.nodeId;
    const coordinator = await WireClient.connect(found.port);
    const request = { groupId, topics: [{ name, partitions }] };
    const { topics } = await coordinator.send(offsetCommitApi, 8, request).finally(() => coordinator.close());
    return topics[0]!.partitions[0]!.errorCode;
  };
  await expect.poll(attempt, { interval: 5 }).toBe(0);
  return coordinatorId;
}
