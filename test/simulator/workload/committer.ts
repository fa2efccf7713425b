import { offsetCommitApi } from '../../../src/protocol/apis/offset-commit';
import { offsetFetchApi } from '../../../src/protocol/apis/offset-fetch';
import { OffsetRegister } from '../checks/offset-register';
import type { Client } from './client';
import { findCoordinator } from './coordinator-link';

/**
 * Commits a new offset for one partition of a group, and then reads all of them back from the same broker. Having just
 * committed, that broker is no deposed coordinator, so it must know every commit that was acknowledged before.
 */
export class Committer {
  private readonly partitions: OffsetRegister[];

  constructor(
    private readonly client: Client,
    private readonly groupId: string,
    private readonly topic: string,
    partitionCount: number,
  ) {
    this.partitions = Array.from(
      { length: partitionCount },
      (_, index) => new OffsetRegister(`${topic}-${index} in ${groupId}`, client.world),
    );
  }

  async run() {
    const { client } = this;
    let coordinator: number | undefined;
    while (true) {
      const isLast = client.isFinishing;
      coordinator ??= await findCoordinator(client, 'group', this.groupId);
      if (coordinator !== undefined && (await this.commit(coordinator)) && (await this.readBack(coordinator))) {
        if (isLast) return;
        await client.rest(50, 2000);
      } else {
        coordinator = undefined;
        await client.backOff();
      }
    }
  }

  private async commit(coordinator: number) {
    const { client, groupId } = this;
    const partitionIndex = client.chance.below(this.partitions.length);
    const register = this.partitions[partitionIndex]!;
    const committedOffset = register.propose();
    const topics = [{ name: this.topic, partitions: [{ partitionIndex, committedOffset }] }];
    const reply = await client.ask(coordinator, offsetCommitApi, 8, { groupId, topics });
    const request = `the commit of ${committedOffset} for partition ${partitionIndex} at ${coordinator}`;
    if (!client.isSuccess(reply?.topics[0]!.partitions[0]!.errorCode, request)) return false;
    register.acknowledge(committedOffset);
    client.note(`${request} is acknowledged`);
    client.count('offset commit');
    return true;
  }

  private async readBack(coordinator: number) {
    const { client, groupId } = this;
    const topics = [{ name: this.topic, partitionIndexes: [...this.partitions.keys()] }];
    const askedAtMs = client.world.timeline.nowMs;
    const reply = await client.ask(coordinator, offsetFetchApi, 7, { groupId, topics });
    if (!client.isSuccess(reply?.errorCode, `OffsetFetch at ${coordinator}`)) return false;
    for (const [index, register] of this.partitions.entries()) {
      const found = reply!.topics[0]?.partitions.find(({ partitionIndex }) => partitionIndex === index);
      register.sawFetched(found?.committedOffset, askedAtMs, coordinator);
    }
    client.count('offset fetch');
    return true;
  }
}
