import type { ClusterImage, ImageSource } from '../metadata/cluster-image';
import { OFFSETS_TOPIC } from '../metadata/internal-topics';
import { yieldTurn } from '../ports/clock';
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
import type { CoordinatorLog } from './coordinator-log';
import { MemoryBudget } from './footprint';
import type { GroupRecord } from './group-record';
import { GroupRecordFormat } from './group-record-format';
import type { GroupSettings } from './group-settings';
import { GroupShard } from './group-shard';
import { commitOffsets, type Committer, type NewOffset } from './offsets/commit';
import { deleteGroup, deleteOffsets } from './offsets/deletion';
import { fetchAllOffsets, type FetchedEntry, type FetchedOffset, fetchOffsets } from './offsets/fetch';
import type { TopicPartition } from './offsets/offset-table';
import { CoordinatorRuntime } from './runtime/coordinator-runtime';
import type { CoordinatorHost } from './runtime/state-machine';

const GROUPS_PER_TURN = 1000;

/** A bare error code refuses the whole request. */
type Answer<Reply> = Promise<Reply | ErrorCode>;

/** Coordinates the groups whose partitions of `__consumer_offsets` this broker leads. */
export class GroupCoordinator {
  private readonly runtime: CoordinatorRuntime<GroupRecord, GroupShard>;

  constructor(
    private readonly settings: GroupSettings,
    private readonly imageSource: ImageSource,
    private readonly host: CoordinatorHost,
  ) {
    const budget = new MemoryBudget(
      settings.millraceGroupsMaxBytes,
      () => this.runtime.loadedStates().map(({ footprint }) => footprint),
      host.logger,
    );
    this.runtime = new CoordinatorRuntime(
      {
        topic: OFFSETS_TOPIC,
        format: new GroupRecordFormat(),
        commitTimeoutMs: settings.offsetsCommitTimeoutMs,
        loadBufferBytes: settings.offsetsLoadBufferSize,
        createState: (schedule) => new GroupShard(settings, imageSource, schedule, budget, host),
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
    if (image.topicsById === previous.topicsById) return;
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

  /** For a request that names many groups. It runs in slices, so that it can't starve heartbeats or fill memory. */
  async answerEach<Item, Reply>(items: readonly Item[], answer: (item: Item) => Promise<Reply>): Promise<Reply[]> {
    const replies: Reply[] = [];
    for (let start = 0; start < items.length; start += GROUPS_PER_TURN) {
      if (start > 0) await yieldTurn(this.host.clock);
      replies.push(...(await Promise.all(items.slice(start, start + GROUPS_PER_TURN).map(answer))));
    }
    return replies;
  }

  join(request: JoinGroupRequest, client: JoiningClient): Answer<JoinGroupResponseInput> {
    const errorCode = checkJoinRequest(request, this.settings);
    if (errorCode !== ErrorCode.NONE) return Promise.resolve({ errorCode, memberId: request.memberId });
    return this.runtime.run(request.groupId, (shard) => joinGroup(shard, request, client));
  }

  sync(request: SyncGroupRequest): Answer<SyncGroupResponseInput> {
    return this.runtime.run(request.groupId, (shard) => syncGroup(shard, request));
  }

  heartbeat(request: HeartbeatRequest): Promise<ErrorCode> {
    return this.runtime.run<ErrorCode>(request.groupId, (shard) => ({ reply: heartbeat(shard, request) }));
  }

  leave(groupId: string, leavers: readonly MemberIdentity[]): Answer<Departure[]> {
    return this.runtime.run(groupId, (shard) => leaveGroup(shard, groupId, leavers));
  }

  commitOffsets(committer: Committer, offsets: readonly NewOffset[]): Answer<ErrorCode[]> {
    return this.runtime.run(committer.groupId, (shard) => commitOffsets(shard, committer, offsets));
  }

  fetchOffsets(
    groupId: string,
    partitions: readonly TopicPartition[],
    requireStable = false,
  ): Answer<(FetchedOffset | undefined)[]> {
    return this.runtime.run(groupId, (shard) => ({ reply: fetchOffsets(shard, groupId, partitions, requireStable) }));
  }

  fetchAllOffsets(groupId: string, requireStable = false): Answer<FetchedEntry[]> {
    return this.runtime.run(groupId, (shard) => ({ reply: fetchAllOffsets(shard, groupId, requireStable) }));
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

  /** A list that silently lacked some groups would mislead, so a partition that isn't ready fails the whole. */
  async listGroups(): Answer<GroupListing[]> {
    const partitions = this.imageSource.image.topics.get(OFFSETS_TOPIC)?.partitions ?? [];
    if (partitions.some(({ leader }, index) => leader === this.settings.brokerId && !this.runtime.leads(index))) {
      return ErrorCode.COORDINATOR_NOT_AVAILABLE;
    }
    const answers = await this.runtime.runOnAll<GroupListing[]>(({ groups }) => ({
      reply: [...groups.values()].map(listingOf),
    }));
    const failure = answers.find((answer) => typeof answer === 'number' && answer !== ErrorCode.NOT_COORDINATOR);
    return failure ?? answers.flatMap((answer) => (typeof answer === 'number' ? [] : answer));
  }
}
