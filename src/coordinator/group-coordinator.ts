import type { ClusterImage, ImageSource } from '../metadata/cluster-image';
import { OFFSETS_TOPIC } from '../protocol/internal-topics';
import type { Host } from '../ports/host';
import type { DescribedConsumerGroup } from '../protocol/apis/consumer-group-describe';
import type {
  ConsumerGroupHeartbeatRequest,
  ConsumerGroupHeartbeatResponseInput,
} from '../protocol/apis/consumer-group-heartbeat';
import type { HeartbeatRequest } from '../protocol/apis/heartbeat';
import type { JoinGroupRequest, JoinGroupResponseInput } from '../protocol/apis/join-group';
import type { SyncGroupRequest, SyncGroupResponseInput } from '../protocol/apis/sync-group';
import { ErrorCode } from '../protocol/error-codes';
import { checkJoinRequest } from './classic-group/admission';
import { descriptionOf, type GroupDescription, type GroupListing, listingOf } from './classic-group/description';
import { heartbeat } from './classic-group/heartbeat';
import { joinGroup, type JoiningClient } from './classic-group/join';
import { type Departure, leaveGroup } from './classic-group/leave';
import type { MemberIdentity } from './classic-group/roster';
import { syncGroup } from './classic-group/sync';
import { heartbeatAsClassic, joinAsClassic, leaveAsClassic, syncAsClassic } from './consumer-group/classic-members';
import { consumerDescriptionOf, consumerListingOf } from './consumer-group/consumer-description';
import { consumerHeartbeat, type HeartbeatClient } from './consumer-group/consumer-heartbeat';
import { checkHeartbeat } from './consumer-group/heartbeat-checks';
import { downgradeEmpty } from './consumer-group/migration';
import { PatternMatcher } from './consumer-group/patterns/pattern-matcher';
import type { CoordinatorLog } from './coordinator-log';
import type { Footprint } from './footprint';
import type { GroupRecord } from './group-record';
import { GroupRecordFormat } from './group-record-format';
import type { GroupSettings } from './group-settings';
import { GroupShard } from './group-shard';
import { GrowthBudget } from './growth-budget';
import { commitOffsets, type Committer, type NewOffset } from './offsets/commit';
import { deleteGroup, deleteOffsets } from './offsets/deletion';
import {
  admitReader,
  fetchAllOffsets,
  type FetchedEntry,
  type FetchedOffset,
  fetchOffsets,
  type OffsetReader,
} from './offsets/fetch';
import type { OffsetEntry, TopicPartition } from './offsets/offset-table';
import { CoordinatorRuntime } from './runtime/coordinator-runtime';
import { answerInSlices } from './runtime/in-slices';
import type { CoordinatorHost } from './runtime/state-machine';

/** A heartbeat that a load outlasts succeeds unchecked, which misleads a member that was removed before. */
const HEARTBEAT_PATIENCE_MS = 2000;

/** A bare error code refuses the whole request. */
type Answer<Reply> = Promise<Reply | ErrorCode>;

/** Coordinates the groups whose partitions of `__consumer_offsets` this broker leads. */
export class GroupCoordinator {
  private readonly runtime: CoordinatorRuntime<GroupRecord, GroupShard>;
  private readonly patternMatcher: PatternMatcher;

  constructor(
    private readonly settings: GroupSettings,
    private readonly imageSource: ImageSource,
    private readonly host: CoordinatorHost & Pick<Host, 'regularExpressions'>,
  ) {
    const budget = new GrowthBudget<keyof Footprint>(
      settings.millraceGroupsMaxBytes,
      () => this.runtime.loadedStates().map(({ footprint }) => footprint),
      host.logger,
      'Groups may not grow: delete unused ones, or raise millrace.groups.max.bytes',
    );
    this.patternMatcher = new PatternMatcher(imageSource, host);
    const shared = { settings, imageSource, budget, patternMatcher: this.patternMatcher, host };
    this.runtime = new CoordinatorRuntime(
      {
        topic: OFFSETS_TOPIC,
        format: new GroupRecordFormat(),
        commitTimeoutMs: settings.offsetsCommitTimeoutMs,
        loadBufferBytes: settings.offsetsLoadBufferSize,
        createState: (schedule, shard) => new GroupShard(shared, schedule, shard),
      },
      imageSource,
      host,
    );
  }

  /** Call it for each new leader epoch, once the image source shows that epoch. */
  lead(partition: number, log: CoordinatorLog): void {
    this.runtime.lead(partition, log);
  }

  resign(partition: number): void {
    this.runtime.resign(partition);
  }

  imageChanged(image: ClusterImage, previous: ClusterImage): void {
    if (image.access.acls !== previous.access.acls) this.patternMatcher.changeCount++;
    if (image.topicsById === previous.topicsById) return;
    if ([...image.topics.keys()].some((name) => !previous.topics.has(name))) this.patternMatcher.changeCount++;
    if ([...previous.topicsById.keys()].every((id) => image.topicsById.has(id))) return;
    void this.runtime.runOnAll((shard) => {
      shard.sweeper.sweepDeletedTopics();
      return { reply: ErrorCode.NONE };
    });
  }

  /** Answers every request that is waiting. */
  close(): void {
    this.runtime.close();
  }

  answerEach<Item, Reply>(items: readonly Item[], answer: (item: Item) => Promise<Reply>): Promise<Reply[]> {
    return answerInSlices(items, this.host.clock, answer);
  }

  join(request: JoinGroupRequest, client: JoiningClient): Answer<JoinGroupResponseInput> {
    const errorCode = checkJoinRequest(request, this.settings);
    if (errorCode !== ErrorCode.NONE) return Promise.resolve({ errorCode, memberId: request.memberId });
    return this.runtime.run(request.groupId, (shard) => {
      const group = shard.consumerGroups.get(request.groupId);
      if (group !== undefined && group.members.size > 0) return { reply: joinAsClassic(shard, group, request, client) };
      const refusal = group === undefined || request.memberId !== '' ? ErrorCode.NONE : downgradeEmpty(shard, group);
      return refusal === ErrorCode.NONE ? joinGroup(shard, request, client) : { reply: refusal };
    });
  }

  sync(request: SyncGroupRequest): Answer<SyncGroupResponseInput> {
    return this.runtime.run(request.groupId, (shard) => {
      const group = shard.consumerGroups.get(request.groupId);
      return group === undefined ? syncGroup(shard, request) : { reply: syncAsClassic(shard, group, request) };
    });
  }

  heartbeat(request: HeartbeatRequest): Promise<ErrorCode> {
    return this.runtime.runAfterLoad<ErrorCode>(request.groupId, HEARTBEAT_PATIENCE_MS, (shard) => {
      const group = shard.consumerGroups.get(request.groupId);
      return { reply: group === undefined ? heartbeat(shard, request) : heartbeatAsClassic(shard, group, request) };
    });
  }

  consumerHeartbeat(
    request: ConsumerGroupHeartbeatRequest,
    client: HeartbeatClient,
  ): Answer<ConsumerGroupHeartbeatResponseInput> {
    const refusal = checkHeartbeat(request, client.apiVersion, this.settings);
    if (refusal !== undefined) return Promise.resolve(refusal);
    return this.runtime.run(request.groupId, (shard) => ({ reply: consumerHeartbeat(shard, request, client) }));
  }

  leave(groupId: string, leavers: readonly MemberIdentity[]): Answer<Departure[]> {
    return this.runtime.run(groupId, (shard) => {
      const group = shard.consumerGroups.get(groupId);
      return group === undefined
        ? leaveGroup(shard, groupId, leavers)
        : { reply: leaveAsClassic(shard, group, leavers) };
    });
  }

  commitOffsets(committer: Committer, offsets: readonly NewOffset[]): Answer<ErrorCode[]> {
    return this.runtime.run(committer.groupId, (shard) => commitOffsets(shard, committer, offsets));
  }

  fetchOffsets(reader: OffsetReader, partitions: readonly TopicPartition[]): Answer<(FetchedOffset | undefined)[]> {
    return this.runtime.run(reader.groupId, (shard) => ({
      reply: admitReader(shard, reader) || fetchOffsets(shard, reader, partitions),
    }));
  }

  fetchAllOffsets(reader: OffsetReader): Answer<FetchedEntry[]> {
    return this.runtime.run(reader.groupId, (shard) => ({
      reply: admitReader(shard, reader) || fetchAllOffsets(shard, reader),
    }));
  }

  deleteOffsets(groupId: string, partitions: readonly TopicPartition[]): Answer<ErrorCode[]> {
    return this.runtime.run(groupId, (shard) => deleteOffsets(shard, groupId, partitions));
  }

  deleteGroup(groupId: string): Promise<ErrorCode> {
    return this.runtime.run(groupId, (shard) => deleteGroup(shard, groupId));
  }

  describeGroup(groupId: string): Answer<GroupDescription> {
    return this.runtime.run<GroupDescription>(groupId, ({ groups }) => {
      const group = groups.get(groupId);
      return { reply: group === undefined ? ErrorCode.GROUP_ID_NOT_FOUND : descriptionOf(group) };
    });
  }

  describeConsumerGroup(groupId: string): Answer<DescribedConsumerGroup> {
    return this.runtime.run<DescribedConsumerGroup>(groupId, (shard) => {
      const group = shard.consumerGroups.get(groupId);
      return { reply: group === undefined ? ErrorCode.GROUP_ID_NOT_FOUND : consumerDescriptionOf(shard, group) };
    });
  }

  /** For monitoring, which may pause between groups. It waits for nothing, so what it shows may not be committed yet. */
  *census(): Generator<{ groupId: string; state: string; offsets: OffsetEntry[] }> {
    for (const { groups, consumerGroups, offsets } of this.runtime.loadedStates()) {
      for (const ofKind of [groups, consumerGroups]) {
        for (const { id, state } of ofKind.values()) yield { groupId: id, state, offsets: offsets.entriesOf(id) };
      }
    }
  }

  /** A list that silently lacked some groups would mislead, so a partition that isn't ready fails the whole. */
  async listGroups(): Answer<GroupListing[]> {
    const partitions = this.imageSource.image.topics.get(OFFSETS_TOPIC)?.partitions ?? [];
    if (partitions.some(({ leader }, index) => leader === this.settings.brokerId && !this.runtime.leads(index))) {
      return ErrorCode.COORDINATOR_NOT_AVAILABLE;
    }
    const answers = await this.runtime.runOnAll<GroupListing[]>(({ groups, consumerGroups }) => ({
      reply: [...[...groups.values()].map(listingOf), ...[...consumerGroups.values()].map(consumerListingOf)],
    }));
    const failure = answers.find((answer) => typeof answer === 'number' && answer !== ErrorCode.NOT_COORDINATOR);
    return failure ?? answers.flatMap((answer) => (typeof answer === 'number' ? [] : answer));
  }
}
