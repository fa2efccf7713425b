import { expect, vi } from 'vitest';
import { BROKERS_RETENTION, type Committer } from '../../../src/coordinator/offsets/commit';
import { crc32c } from '../../../src/platform/checksum';
import { consumerGroupDescribeApi } from '../../../src/protocol/apis/consumer-group-describe';
import {
  consumerGroupHeartbeatApi,
  type ConsumerGroupHeartbeatRequest,
} from '../../../src/protocol/apis/consumer-group-heartbeat';
import type { JoinGroupRequestInput } from '../../../src/protocol/apis/join-group';
import { listGroupsApi } from '../../../src/protocol/apis/list-groups';
import { decodeAssignment, encodeAssignment } from '../../../src/protocol/consumer-protocol';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { buildBatch } from '../../../src/protocol/records/batch-builder';
import { stampBatch } from '../../../src/protocol/records/batch-header';
import { settle } from '../../support/fake-clock';
import { CoordinatorRig, REBALANCE_MS, storedRecordsIn, TestMember, written } from '../coordinator-rig';

type Heartbeat = Partial<ConsumerGroupHeartbeatRequest>;
type Partitions = NonNullable<Heartbeat['topicPartitions']>;

export const ORDERS = ['orders-0', 'orders-1', 'orders-2'];

export class ConsumerRig extends CoordinatorRig {
  get footprint() {
    return { ...this.groups['runtime'].loadedStates()[0]!.footprint };
  }

  consumer(memberId: string, settings: Heartbeat = {}) {
    return new TestConsumer(this, { groupId: 'billing', memberId, subscribedTopicNames: ['orders'], ...settings });
  }

  classicConsumer(settings: JoinGroupRequestInput = {}) {
    return new ClassicConsumer(this, settings);
  }

  /** They join in order, and are called a, b and c. */
  async stableConsumers(...settings: Heartbeat[]) {
    const consumers = settings.map((each, index) => this.consumer('abc'[index]!, each));
    await this.converge(...consumers);
    expect((await this.describeConsumers()).groupState).toBe('Stable');
    return consumers as [TestConsumer, TestConsumer, TestConsumer];
  }

  /** A classic group whose members have these partitions of `orders`. */
  async stableClassics(shares: number[][], settings: JoinGroupRequestInput[] = []) {
    const members = shares.map((_, index) => this.classicConsumer(settings[index]));
    await members[0]!.join();
    if (members.length > 1) await Promise.all([...members.slice(1), members[0]!].map((member) => member.join()));
    const assignments = members.map(({ memberId }, index) => ({
      memberId,
      assignment: encodeAssignment(1, [{ topic: 'orders', partitions: shares[index]! }]),
    }));
    for (const member of members) expect((await member.sync([], { assignments })).errorCode).toBe(ErrorCode.NONE);
    return members as [ClassicConsumer, ClassicConsumer];
  }

  /** Enough rounds for patterns to be matched, and for partitions to be given up and handed on. */
  async converge(...members: { poll(): Promise<unknown> }[]) {
    for (let round = 0; round < 6; round++) {
      for (const member of members) await member.poll();
      await settle();
    }
  }

  async describeConsumers(groupId = 'billing') {
    const group = (await this.send(consumerGroupDescribeApi, 1, { groupIds: [groupId] })).groups[0]!;
    return { ...group, members: group.members.toSorted((left, right) => (left.memberId < right.memberId ? -1 : 1)) };
  }

  async consumerIds() {
    return (await this.describeConsumers()).members.map(({ memberId }) => memberId);
  }

  async groupType() {
    return (await this.send(listGroupsApi, 5, {})).groups.find(({ groupId }) => groupId === 'billing')?.groupType;
  }

  /** To partition 0 of `orders`. Returns the error code. */
  async commitInTransaction(producerId: number, offset: number, member: Partial<Committer> = {}) {
    const outsider = { groupId: 'billing', memberId: '', groupInstanceId: null, generationIdOrMemberEpoch: -1 };
    const producer = { producerId, producerEpoch: 0 };
    const place = { topic: 'orders', topicId: this.idOf('orders'), partition: 0 };
    const result = await this.groups.commitOffsets(
      { ...outsider, ...member, retentionTimeMs: BROKERS_RETENTION, producer },
      [{ ...place, offset: BigInt(offset), leaderEpoch: -1, metadata: '' }],
    );
    return typeof result === 'number' ? result : result[0];
  }

  endTransaction(producerId: number, isCommit: boolean) {
    this.log.appendMarker({ producerId, producerEpoch: 0, coordinatorEpoch: 0, isCommit });
  }

  /** Keeps the last record of each key, in a log without transactions. */
  compact(tombstones: 'kept' | 'dropped') {
    const records = storedRecordsIn(this.log.batches);
    const latest = new Map(records.map((record) => [record.key!.toString('latin1'), record]));
    this.log.batches = [...latest.values()]
      .filter((record) => record.value !== null || tombstones === 'kept' || record === records.at(-1))
      .sort((left, right) => left.offset - right.offset)
      .map((record) => {
        const batch = buildBatch([record], crc32c);
        stampBatch(batch, 0, record.offset, 0);
        return batch;
      });
  }

  /** The log takes so many more batches, and then none until the action is over. */
  async cutShort<Result>(batchCount: number, action: () => Promise<Result>) {
    const append = this.log.append.bind(this.log);
    let left = batchCount;
    const spy = vi
      .spyOn(this.log, 'append')
      .mockImplementation((batch) => (left-- > 0 ? append(batch) : ErrorCode.KAFKA_STORAGE_ERROR));
    return action().finally(() => spy.mockRestore());
  }
}

/** A client of the consumer protocol that starts and stops reading the moment that it is told to. */
class TestConsumer {
  memberEpoch = 0;
  private owned: Partitions = [];

  constructor(
    private readonly rig: ConsumerRig,
    readonly settings: Heartbeat,
  ) {}

  get reads() {
    const names = this.owned.flatMap(({ topicId, partitions }) => {
      const topic = this.rig.image.topicsById.get(topicId)?.name ?? topicId;
      return partitions.map((partition) => `${topic}-${partition}`);
    });
    return names.sort();
  }

  get memberId() {
    return this.settings.memberId!;
  }

  get committer() {
    return { memberId: this.memberId, generationIdOrMemberEpoch: this.memberEpoch };
  }

  /** With every field. The reply is lost. */
  send(changes: Heartbeat = {}) {
    const { memberEpoch, owned: topicPartitions } = this;
    const request = { rebalanceTimeoutMs: REBALANCE_MS, ...this.settings, memberEpoch, topicPartitions, ...changes };
    return this.rig.send(consumerGroupHeartbeatApi, 1, request);
  }

  /** Joins, or says what it reads. */
  async poll(changes: Heartbeat = {}) {
    const reply = await this.send(changes);
    const { UNKNOWN_MEMBER_ID, FENCED_MEMBER_EPOCH, GROUP_ID_NOT_FOUND } = ErrorCode;
    if ([UNKNOWN_MEMBER_ID, FENCED_MEMBER_EPOCH, GROUP_ID_NOT_FOUND].includes(reply.errorCode)) this.reset();
    if (reply.errorCode !== ErrorCode.NONE) return reply;
    this.memberEpoch = reply.memberEpoch;
    this.owned = reply.assignment?.topicPartitions ?? this.owned;
    return reply;
  }

  /** Says nothing but that it is alive. */
  heartbeat() {
    return this.poll({ rebalanceTimeoutMs: -1, subscribedTopicNames: null, topicPartitions: null });
  }

  async leave(memberEpoch = -1) {
    this.reset();
    return (await this.send({ memberEpoch })).errorCode;
  }

  reset() {
    this.memberEpoch = 0;
    this.owned = [];
  }
}

/** Version 1 of a subscription, the first that says what its member still reads. */
export function owning(partitions: readonly number[], topics = ['orders']) {
  const metadata = written((writer) => {
    writer.int16(1);
    writer.int32(topics.length);
    for (const topic of topics) writer.string(topic, false);
    writer.int32(-1);
    writer.int32(1);
    writer.string('orders', false);
    for (const value of [partitions.length, ...partitions]) writer.int32(value);
  });
  return { protocols: [{ name: 'range', metadata }] };
}

/** A cooperative member of the classic protocol, which reads `orders`. */
class ClassicConsumer extends TestMember {
  private owned: readonly number[] = [];

  get reads() {
    return this.owned.map((partition) => `orders-${partition}`).sort();
  }

  override async sync(...parameters: Parameters<TestMember['sync']>) {
    const reply = await super.sync(...parameters);
    if (reply.errorCode === ErrorCode.NONE) {
      this.owned = decodeAssignment(reply.assignment)!.assigned.flatMap(({ partitions }) => partitions);
    }
    return reply;
  }

  /** Only for a group of the consumer protocol, which holds no request. */
  async poll() {
    const errorCode = this.memberId === '' ? ErrorCode.REBALANCE_IN_PROGRESS : await this.heartbeat();
    if (errorCode === ErrorCode.NONE) return;
    if (errorCode !== ErrorCode.REBALANCE_IN_PROGRESS) this.owned = [];
    if ((await this.join(owning(this.owned))).errorCode === ErrorCode.NONE) await this.sync();
  }
}

export const allReads = (...members: { reads: string[] }[]) => members.flatMap(({ reads }) => reads).sort();
