import { offsetCommitApi } from '../../../../src/protocol/apis/offset-commit';
import { offsetFetchApi } from '../../../../src/protocol/apis/offset-fetch';
import { ErrorCode } from '../../../../src/protocol/error-codes';
import { OffsetRegister } from '../../checks/offset-register';
import type { Client } from '../client';
import type { CoordinatorLink } from '../coordinator-link';
import { EVENTS } from '../topics';
import { GROUP_ID, type Member } from './member';
import type { Ownership } from '../../checks/ownership';

const REFUSALS: readonly number[] = [
  ErrorCode.ILLEGAL_GENERATION,
  ErrorCode.UNKNOWN_MEMBER_ID,
  ErrorCode.FENCED_INSTANCE_ID,
  ErrorCode.REBALANCE_IN_PROGRESS,
  ErrorCode.STALE_MEMBER_EPOCH,
  ErrorCode.GROUP_ID_NOT_FOUND,
];

/** The work of members that have no transactions: each reads the offset of a partition that it owns, and commits one. */
export class MemberCommits {
  private readonly registers: OffsetRegister[] = [];

  constructor(private readonly ownership: Ownership) {}

  async work(client: Client, coordinator: CoordinatorLink, member: Member) {
    const partitionIndex = client.chance.pick(member.owned);
    const register = (this.registers[partitionIndex] ??= new OffsetRegister(
      `${EVENTS}-${partitionIndex} in ${GROUP_ID}`,
      client.world,
    ));
    if (!(await this.fetch(client, coordinator, partitionIndex, register))) return coordinator.lose();
    if (client.chance.oneIn(10)) await client.rest(1500, 3000);

    const { memberId, generationId, groupInstanceId } = member.membership;
    const successor = this.ownership.rivalOf(client.name, partitionIndex);
    const committedOffset = register.propose();
    const topics = [{ name: EVENTS, partitions: [{ partitionIndex, committedOffset }] }];
    const request = { groupId: GROUP_ID, memberId, groupInstanceId, generationIdOrMemberEpoch: generationId, topics };
    const reply = await coordinator.ask(offsetCommitApi, 9, request);
    const errorCode = reply?.topics[0]!.partitions[0]!.errorCode;
    const commit = `the commit of ${committedOffset} for ${partitionIndex} in ${generationId}`;
    if (successor) client.count('commit of a former owner');
    if (!client.isSuccess(errorCode, commit, REFUSALS)) {
      return errorCode !== undefined && REFUSALS.includes(errorCode) ? undefined : coordinator.lose();
    }
    register.acknowledge(committedOffset);
    client.note(`${commit} is acknowledged`);
    client.count("member's commit");
    if (successor === undefined) return;
    const detail = `${client.name} was allowed ${commit}, though ${successor} had been given that partition`;
    client.world.verdict.fail('one owner per partition', detail);
  }

  private async fetch(client: Client, coordinator: CoordinatorLink, partitionIndex: number, register: OffsetRegister) {
    const topics = [{ name: EVENTS, partitionIndexes: [partitionIndex] }];
    const reply = await coordinator.ask(offsetFetchApi, 7, { groupId: GROUP_ID, topics });
    if (!client.isSuccess(reply?.errorCode, `OffsetFetch at ${coordinator.brokerId}`)) return false;
    const offset = reply!.topics[0]?.partitions[0]?.committedOffset;
    if (coordinator.wasInOffice) register.sawFetched(offset, coordinator.sentAtMs, coordinator.brokerId!);
    return true;
  }
}
