import { expect } from 'vitest';
import { randomUuid } from '../../src/base/uuid';
import { AclAuthorizer } from '../../src/broker/authorization/acl-authorizer';
import { ALLOW_ALL } from '../../src/broker/authorization/authorizer';
import { handleConsumerGroupDescribe } from '../../src/broker/handlers/consumer-group-describe';
import { handleConsumerGroupHeartbeat } from '../../src/broker/handlers/consumer-group-heartbeat';
import { handleDeleteGroups } from '../../src/broker/handlers/delete-groups';
import { handleDescribeGroups } from '../../src/broker/handlers/describe-groups';
import { handleFindCoordinator } from '../../src/broker/handlers/find-coordinator';
import { handleHeartbeat } from '../../src/broker/handlers/heartbeat';
import { handleJoinGroup } from '../../src/broker/handlers/join-group';
import { handleLeaveGroup } from '../../src/broker/handlers/leave-group';
import { handleListGroups } from '../../src/broker/handlers/list-groups';
import { handleOffsetCommit } from '../../src/broker/handlers/offset-commit';
import { handleOffsetDelete } from '../../src/broker/handlers/offset-delete';
import { handleOffsetFetch } from '../../src/broker/handlers/offset-fetch';
import { handleSyncGroup } from '../../src/broker/handlers/sync-group';
import { GroupCoordinator } from '../../src/coordinator/group-coordinator';
import { GroupRecordFormat } from '../../src/coordinator/group-record-format';
import type { GroupSettings } from '../../src/coordinator/group-settings';
import { EMPTY_ACCESS, type AclBinding } from '../../src/metadata/access-image';
import type { ClusterImage, TopicImage } from '../../src/metadata/cluster-image';
import { OFFSETS_TOPIC } from '../../src/protocol/internal-topics';
import { crc32c } from '../../src/platform/checksum';
import { systemCompression } from '../../src/platform/compression/compression';
import { systemRegularExpressions } from '../../src/platform/regular-expressions';
import { describeGroupsApi } from '../../src/protocol/apis/describe-groups';
import { heartbeatApi } from '../../src/protocol/apis/heartbeat';
import { joinGroupApi, type JoinGroupRequestInput } from '../../src/protocol/apis/join-group';
import { leaveGroupApi } from '../../src/protocol/apis/leave-group';
import { offsetCommitApi, type OffsetCommitRequestInput } from '../../src/protocol/apis/offset-commit';
import { offsetFetchApi } from '../../src/protocol/apis/offset-fetch';
import { syncGroupApi, type SyncGroupRequestInput } from '../../src/protocol/apis/sync-group';
import { ErrorCode } from '../../src/protocol/error-codes';
import { payloadOf } from '../../src/protocol/records/batch-header';
import { decodeRecords, type StoredRecord } from '../../src/protocol/records/record-reader';
import type { Api, RequestInputOf, ResponseOf } from '../../src/protocol/schema/api';
import { Reader } from '../../src/protocol/wire/reader';
import { Writer } from '../../src/protocol/wire/writer';
import type { RequestContext } from '../../src/rpc/request-context';
import { FakeClock, settle } from '../support/fake-clock';
import { recordingLogger } from '../support/recording-logger';
import { seededRandom } from '../support/seeded-random';
import { FakeCoordinatorLog } from './fake-coordinator-log';

export const SESSION_MS = 10_000;
export const HEARTBEAT_MS = 3000;
export const REBALANCE_MS = 30_000;
export const MINUTE_MS = 60_000;

const NO_EXCEPTIONS = { superUsers: null, allowEveryoneIfNoAclFound: false };

const DEFAULT_SETTINGS: GroupSettings = {
  brokerId: 1,
  authorizerClassName: null,
  groupMinSessionTimeoutMs: 6000,
  groupMaxSessionTimeoutMs: 30 * MINUTE_MS,
  groupInitialRebalanceDelayMs: 0,
  groupMaxSize: 2 ** 31 - 1,
  groupConsumerSessionTimeoutMs: SESSION_MS,
  groupConsumerMinSessionTimeoutMs: 6000,
  groupConsumerMaxSessionTimeoutMs: MINUTE_MS,
  groupConsumerHeartbeatIntervalMs: HEARTBEAT_MS,
  groupConsumerMinHeartbeatIntervalMs: 1000,
  groupConsumerMaxHeartbeatIntervalMs: 5000,
  groupConsumerMaxSize: 2 ** 31 - 1,
  groupConsumerAssignors: ['uniform', 'range'],
  groupConsumerMigrationPolicy: 'bidirectional',
  millraceGroupsMaxBytes: 2 ** 28,
  offsetMetadataMaxBytes: 4096,
  offsetsRetentionMinutes: 10,
  offsetsRetentionCheckIntervalMs: MINUTE_MS,
  offsetsCommitTimeoutMs: 5000,
  offsetsLoadBufferSize: 5 * 1024 * 1024,
};

const HANDLERS: Record<string, (parts: never, request: never, context: RequestContext) => Promise<object>> = {
  ConsumerGroupDescribe: handleConsumerGroupDescribe,
  ConsumerGroupHeartbeat: handleConsumerGroupHeartbeat,
  DeleteGroups: handleDeleteGroups,
  DescribeGroups: handleDescribeGroups,
  FindCoordinator: handleFindCoordinator,
  Heartbeat: handleHeartbeat,
  JoinGroup: handleJoinGroup,
  LeaveGroup: handleLeaveGroup,
  ListGroups: handleListGroups,
  OffsetCommit: handleOffsetCommit,
  OffsetDelete: handleOffsetDelete,
  OffsetFetch: handleOffsetFetch,
  SyncGroup: handleSyncGroup,
};

export function written(write: (writer: Writer) => void) {
  const writer = new Writer();
  write(writer);
  return writer.buffer.subarray(0, writer.length);
}

export const subscription = (...topics: string[]) =>
  written((writer) => {
    writer.int16(0);
    writer.int32(topics.length);
    for (const topic of topics) writer.string(topic, false);
    writer.int32(-1);
  });

export const offering = (...names: string[]) => ({
  protocols: names.map((name) => ({ name, metadata: subscription('orders') })),
});

export async function isWaiting(promise: Promise<unknown>) {
  return Promise.race([promise.then(() => false), settle().then(() => true)]);
}

export const storedRecordsIn = (batches: Buffer[]) =>
  batches.flatMap((batch) => decodeRecords(batch, 0, payloadOf(batch, 0)) as StoredRecord[]);

const format = new GroupRecordFormat();
export const groupRecordsIn = (batches: Buffer[]) => storedRecordsIn(batches).map((record) => format.decode(record));

/** The handlers and the coordinator, on a fake clock and log. Every request and reply goes through its wire format. */
export class CoordinatorRig {
  readonly clock = new FakeClock();
  readonly logger = recordingLogger();
  /** Offsets cross 2^32 within a few records. */
  readonly log = new FakeCoordinatorLog(this.clock, 2 ** 32 - 3);
  image: ClusterImage = {
    clusterId: 'cluster',
    controllerId: 1,
    brokers: new Map([
      [1, { id: 1, epoch: 1, rack: null, endpoints: [{ listenerName: 'PLAINTEXT', host: 'one', port: 9092 }] }],
    ]),
    topics: new Map(),
    topicsById: new Map(),
    deletions: new Map(),
    brokerConfigs: new Map(),
    groupConfigs: new Map(),
    access: EMPTY_ACCESS,
  };
  /** Who sends the requests. */
  principal = 'User:ann';
  groups: GroupCoordinator;
  autoCreation = { create: async () => void this.createTopic(OFFSETS_TOPIC, 50) };
  private readonly random = seededRandom(1);

  constructor(private settings: Partial<GroupSettings> = {}) {
    this.groups = this.newCoordinator();
    this.createTopic(OFFSETS_TOPIC, 1);
    this.createTopic('orders', 3);
    this.createTopic('payments', 3);
    this.groups.lead(0, this.log);
  }

  get records() {
    return groupRecordsIn(this.log.batches);
  }

  async restart(settings: Partial<GroupSettings> = {}) {
    this.groups.close();
    this.settings = { ...this.settings, ...settings };
    this.groups = this.newCoordinator();
    this.groups.lead(0, this.log);
    await settle();
  }

  /** Replaces any topic of the same name. */
  createTopic(name: string, partitionCount: number, leader = 1, offline: number[] = []) {
    const partition = { replicas: [1], isr: [1], offline, leader, leaderEpoch: 0, partitionEpoch: 0 };
    const topic = { name, id: randomUuid(this.random), partitions: Array(partitionCount).fill(partition) };
    this.replaceTopic(name, [{ ...topic, configs: new Map() }]);
    return topic.id;
  }

  growTopic(name: string, partitionCount: number) {
    const topic = this.image.topics.get(name)!;
    this.replaceTopic(name, [{ ...topic, partitions: Array(partitionCount).fill(topic.partitions[0]) }]);
  }

  deleteTopic(name: string) {
    this.replaceTopic(name, []);
  }

  idOf(topic: string) {
    return this.image.topics.get(topic)!.id;
  }

  setAcls(...acls: AclBinding[]) {
    const previous = this.image;
    this.image = { ...previous, access: { ...previous.access, acls } };
    this.groups.imageChanged(this.image, previous);
  }

  async send<A extends Api>(api: A, apiVersion: number, input: RequestInputOf<A>, clientId = 'app') {
    const codec = api.codec(apiVersion);
    const request = codec.decodeRequest(new Reader().reset(written((writer) => codec.encodeRequest(writer, input))));
    const authorizer = this.settings.authorizerClassName ? new AclAuthorizer(NO_EXCEPTIONS, this, this) : ALLOW_ALL;
    const parts = { groups: this.groups, cluster: this, autoCreation: this.autoCreation, authorizer };
    const context = {
      apiVersion,
      clientId,
      principal: this.principal,
      clientHost: '127.0.0.1',
      listenerName: 'PLAINTEXT',
      localHost: '127.0.0.1',
    };
    const reply = await HANDLERS[api.name]!(parts as never, request as never, context);
    const bytes = written((writer) => codec.encodeResponse(writer, reply));
    return codec.decodeResponse(new Reader(Infinity).reset(bytes)) as ResponseOf<A>;
  }

  member(settings: JoinGroupRequestInput = {}) {
    return new TestMember(this, settings);
  }

  /** The first leads, and each is assigned its position as text. */
  async stableGroup(...settings: JoinGroupRequestInput[]) {
    const members = settings.map((each) => this.member(each));
    await members[0]!.join();
    if (members.length > 1) await Promise.all([...members.slice(1), members[0]!].map((member) => member.join()));
    const replies = await Promise.all(members.map((member) => member.sync(members)));
    expect(replies.map(({ errorCode }) => errorCode)).toEqual(members.map(() => ErrorCode.NONE));
    return members as [TestMember, TestMember, TestMember];
  }

  /** Lets time pass while these members send heartbeats. */
  async advance(durationMs: number, ...living: { heartbeat(): Promise<unknown> }[]) {
    for (let leftMs = durationMs; leftMs > 0; leftMs -= SESSION_MS / 2) {
      for (const member of living) await member.heartbeat();
      await this.clock.advance(Math.min(leftMs, SESSION_MS / 2));
    }
  }

  async describe(groupId = 'billing') {
    return (await this.send(describeGroupsApi, 5, { groups: [groupId] })).groups[0]!;
  }

  async state(groupId = 'billing') {
    return (await this.describe(groupId)).groupState;
  }

  async memberIds() {
    return (await this.describe()).members.map(({ memberId }) => memberId);
  }

  /** To partition 0. Returns the error code. */
  async commit(topic: string, offset: number | bigint, request: OffsetCommitRequestInput = {}, version = 9) {
    const topics = [{ name: topic, partitions: [{ partitionIndex: 0, committedOffset: BigInt(offset) }] }];
    const reply = await this.send(offsetCommitApi, version, { groupId: 'billing', topics, ...request });
    return reply.topics[0]!.partitions[0]!.errorCode;
  }

  fetch(topic: string, groupId = 'billing') {
    return this.send(offsetFetchApi, 7, { groupId, topics: [{ name: topic, partitionIndexes: [0] }] });
  }

  async committed(topic: string, groupId = 'billing') {
    const reply = await this.fetch(topic, groupId);
    expect(reply.errorCode).toBe(ErrorCode.NONE);
    return Number(reply.topics[0]!.partitions[0]!.committedOffset);
  }

  private replaceTopic(name: string, replacement: TopicImage[]) {
    const previous = this.image;
    const topics = [...[...previous.topics.values()].filter((topic) => topic.name !== name), ...replacement];
    this.image = {
      ...previous,
      topics: new Map(topics.map((topic) => [topic.name, topic])),
      topicsById: new Map(topics.map((topic) => [topic.id, topic])),
    };
    this.groups.imageChanged(this.image, previous);
  }

  private newCoordinator() {
    const { clock, random, logger } = this;
    const host = {
      clock,
      random,
      logger,
      crc32c,
      compression: systemCompression,
      regularExpressions: systemRegularExpressions,
    };
    return new GroupCoordinator({ ...DEFAULT_SETTINGS, ...this.settings }, this, host);
  }
}

export class TestMember {
  memberId = '';
  generationId = -1;
  private protocol: Pick<SyncGroupRequestInput, 'protocolType' | 'protocolName'> = {
    protocolType: '',
    protocolName: '',
  };

  constructor(
    private readonly rig: CoordinatorRig,
    private readonly settings: JoinGroupRequestInput,
  ) {}

  get identity() {
    const { groupId = 'billing', groupInstanceId = null } = this.settings;
    return { groupId, groupInstanceId, memberId: this.memberId, generationId: this.generationId };
  }

  /** By default in a version that needs no second join. */
  async join(changes: JoinGroupRequestInput = {}, version = this.settings.groupInstanceId ? 9 : 3, clientId?: string) {
    const request = {
      ...this.identity,
      sessionTimeoutMs: SESSION_MS,
      rebalanceTimeoutMs: REBALANCE_MS,
      protocolType: 'consumer',
      ...offering('range'),
      ...this.settings,
      ...changes,
    };
    const reply = await this.rig.send(joinGroupApi, version, request, clientId);
    if (reply.errorCode === ErrorCode.MEMBER_ID_REQUIRED) this.memberId = reply.memberId;
    if (reply.errorCode !== ErrorCode.NONE) return reply;
    this.memberId = reply.memberId;
    this.generationId = reply.generationId;
    this.protocol = { protocolType: request.protocolType, protocolName: reply.protocolName };
    return reply;
  }

  /** Each of `assignees` is given its position as text. */
  sync(assignees: TestMember[] = [], changes: SyncGroupRequestInput = {}) {
    const assignments = assignees.map(({ memberId }, index) => ({ memberId, assignment: Buffer.from(`${index}`) }));
    return this.rig.send(syncGroupApi, 5, { ...this.identity, ...this.protocol, assignments, ...changes });
  }

  async heartbeat() {
    return (await this.rig.send(heartbeatApi, 4, this.identity)).errorCode;
  }

  async leave() {
    return (await this.rig.send(leaveGroupApi, 2, this.identity)).errorCode;
  }

  commit(topic: string, offset: number, generationIdOrMemberEpoch = this.generationId) {
    return this.rig.commit(topic, offset, { ...this.identity, generationIdOrMemberEpoch });
  }
}
