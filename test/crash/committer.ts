import { expect, vi } from 'vitest';
import { offsetCommitApi } from '../../src/protocol/apis/offset-commit';
import { offsetFetchApi } from '../../src/protocol/apis/offset-fetch';
import { ErrorCode } from '../../src/protocol/error-codes';
import type { WireClient } from '../support/wire-client';
import { untilKilled, type Round } from './retrying-producer';

const PARTITIONS = [0, 1];
const NOT_LOADED_YET: number[] = [ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, ErrorCode.NOT_COORDINATOR];

/** Commits ever higher offsets for one group, the same on two partitions. */
export class Committer {
  acknowledgedCount = 0;
  /** The highest that was acknowledged or read back. */
  private promised = -1n;
  private lastSent = -1n;

  constructor(
    private readonly groupId: string,
    private readonly topic: string,
  ) {}

  run(round: Round) {
    return untilKilled(round, async (client) => {
      while (!round.isKilled()) {
        const committedOffset = ++this.lastSent;
        const committedMetadata = String(committedOffset);
        const partitions = PARTITIONS.map((partitionIndex) => ({ partitionIndex, committedOffset, committedMetadata }));
        const request = { groupId: this.groupId, topics: [{ name: this.topic, partitions }] };
        const { topics } = await client.send(offsetCommitApi, 8, request);
        expect(topics[0].partitions.map((each) => each.errorCode)).toEqual([ErrorCode.NONE, ErrorCode.NONE]);
        this.promised = committedOffset;
        this.acknowledgedCount++;
      }
    });
  }

  /** The group's offset is the last one promised, or one that was in flight at the kill. */
  async audit(client: WireClient) {
    const request = { groupId: this.groupId, topics: [{ name: this.topic, partitionIndexes: PARTITIONS }] };
    const { errorCode, topics } = await vi.waitUntil(
      async () => {
        const reply = await client.send(offsetFetchApi, 7, request);
        return !NOT_LOADED_YET.includes(reply.errorCode) && reply;
      },
      { interval: 2, timeout: 30_000 },
    );
    expect(errorCode).toBe(ErrorCode.NONE);
    const [{ committedOffset, metadata }, second] = topics[0].partitions;
    expect(committedOffset, `the offset of ${this.groupId}`).toBeGreaterThanOrEqual(this.promised);
    expect(committedOffset, `the offset of ${this.groupId}`).toBeLessThanOrEqual(this.lastSent);
    expect(metadata).toBe(committedOffset < 0n ? '' : String(committedOffset));
    expect(second.committedOffset, 'the other half of the same commit').toBe(committedOffset);
    this.promised = committedOffset;
  }
}
