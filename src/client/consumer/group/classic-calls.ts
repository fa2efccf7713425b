import { quoted } from '../../../base/settings/quoted';
import { heartbeatApi } from '../../../protocol/apis/heartbeat';
import { joinGroupApi } from '../../../protocol/apis/join-group';
import { leaveGroupApi } from '../../../protocol/apis/leave-group';
import { syncGroupApi } from '../../../protocol/apis/sync-group';
import { CONSUMER_PROTOCOL_TYPE, decodeAssignment } from '../../../protocol/consumer-protocol';
import { ErrorCode } from '../../../protocol/error-codes';
import type { ResponseOf } from '../../../protocol/schema/api';
import type { TopicPartition } from '../../api/common';
import { ClientError } from '../../client-error';
import type { Cluster } from '../../cluster/cluster';
import { CoordinatorLink } from '../../cluster/coordinator-link';
import type { Committer } from '../../cluster/group-offsets';
import type { ConsumerSettings } from '../../settings/consumer-settings';
import { ignore } from '../../thenable';
import type { GroupLeader } from './group-leader';
import { heartbeatTimeoutMs, sayGoodbye } from './member';

const FIRST_LEAVE_WITH_LIST = 3;

interface Round {
  readonly committer: Committer;
  readonly assigned: readonly TopicPartition[];
  readonly userData: Buffer | undefined;
}

/** The requests of the classic protocol. Each method makes one try, and throws for an error in the reply. */
export class ClassicCalls {
  /** A join can wait for minutes, so it doesn't share a connection with the heartbeats. */
  readonly joins: CoordinatorLink;
  private readonly heartbeats: CoordinatorLink;
  private memberId = '';
  private askingForId: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly groupId: string,
    private readonly settings: ConsumerSettings,
    private readonly cluster: Cluster,
    private readonly leader: GroupLeader,
    coordinatorLinks: Set<CoordinatorLink>,
  ) {
    this.joins = new CoordinatorLink(cluster, 'group', groupId, coordinatorLinks);
    this.heartbeats = new CoordinatorLink(cluster, 'group', groupId, coordinatorLinks);
  }

  forgetMemberId(): void {
    this.memberId = '';
  }

  /** Undefined if it only got its member id, and has to ask again. */
  async joinAndSync(metadata: Buffer): Promise<Round | undefined> {
    const { groupId, joins, leader } = this;
    const { groupInstanceId, maxPollIntervalMs: waitMs } = this.settings;
    const doing = `join group ${quoted(groupId)}`;
    const joining = this.join(metadata);
    if (this.memberId === '' && groupInstanceId === null) this.askingForId = joining;
    const joined = await joining;
    if (joined.errorCode === ErrorCode.MEMBER_ID_REQUIRED) return undefined;
    joins.check(joined.errorCode, doing);

    const { memberId, generationId, protocolName } = joined;
    const strategy = this.strategies.find((name) => name === protocolName);
    if (strategy === undefined) {
      throw new ClientError('INCONSISTENT_GROUP_PROTOCOL', `Couldn't ${doing}: it chose an assignor we didn't offer.`);
    }
    if (joined.leader !== memberId) leader.resign();
    const shares = joined.leader === memberId ? await leader.assign(strategy, joined.members) : [];
    const member = { groupId, generationId, memberId, groupInstanceId, protocolType: CONSUMER_PROTOCOL_TYPE };
    const assignments = joined.skipAssignment ? [] : shares;
    const synced = await this.watched(
      joins.request(syncGroupApi, { ...member, protocolName, assignments }, { waitMs }),
    );
    joins.check(synced.errorCode, doing);
    const { assigned, userData } = decodeAssignment(synced.assignment) ?? {};
    if (assigned === undefined) {
      throw new ClientError('INVALID_REQUEST', `Couldn't ${doing}: its leader sent a malformed assignment.`);
    }
    return {
      committer: { groupId, memberId, generation: generationId, instanceId: groupInstanceId },
      assigned: assigned.flatMap(({ topic, partitions }) => partitions.map((partition) => ({ topic, partition }))),
      userData,
    };
  }

  async heartbeat({ groupId, memberId, generation, instanceId }: Committer): Promise<void> {
    const request = { groupId, generationId: generation, memberId, groupInstanceId: instanceId };
    const reply = await this.heartbeats.request(heartbeatApi, request, {
      timeoutMs: heartbeatTimeoutMs(this.settings),
    });
    this.heartbeats.check(reply.errorCode, `stay in group ${quoted(groupId)}`);
  }

  /** Never rejects, and no request follows it. */
  async end(leavesGroup: boolean): Promise<void> {
    const { groupId, heartbeats } = this;
    // The coordinator holds every round for an id that it has handed out, until that joins or leaves.
    const wait = { timeoutMs: heartbeatTimeoutMs(this.settings) };
    await this.cluster.waits.within('get a member id', wait, () => this.askingForId).catch(ignore);
    this.joins.close();
    const { memberId } = this;
    if (leavesGroup && memberId !== '') {
      const members = [{ memberId, groupInstanceId: this.settings.groupInstanceId }];
      await sayGoodbye(heartbeats, () =>
        heartbeats.request(leaveGroupApi, (version) =>
          version >= FIRST_LEAVE_WITH_LIST ? { groupId, members } : { groupId, memberId },
        ),
      );
    }
    heartbeats.close();
  }

  private get strategies(): readonly string[] {
    const { assignor } = this.leader;
    return assignor === undefined ? this.settings.partitionAssignmentStrategy : [assignor.name];
  }

  private async join(metadata: Buffer): Promise<ResponseOf<typeof joinGroupApi>> {
    const { sessionTimeoutMs, maxPollIntervalMs, groupInstanceId } = this.settings;
    const request = {
      groupId: this.groupId,
      memberId: this.memberId,
      groupInstanceId,
      sessionTimeoutMs,
      rebalanceTimeoutMs: maxPollIntervalMs,
      protocolType: CONSUMER_PROTOCOL_TYPE,
      protocols: this.strategies.map((name) => ({ name, metadata })),
    };
    const reply = await this.watched(this.joins.request(joinGroupApi, request, { waitMs: maxPollIntervalMs }));
    const { errorCode } = reply;
    if (errorCode === ErrorCode.NONE || errorCode === ErrorCode.MEMBER_ID_REQUIRED) this.memberId = reply.memberId;
    return reply;
  }

  /** A reply can rightly take minutes, and a new member has no heartbeats to tell that from a frozen coordinator. */
  private async watched<Reply>(reply: Promise<Reply>): Promise<Reply> {
    const { clock } = this.cluster.host;
    const pauseMs = this.settings.heartbeatIntervalMs;
    const look = (): void => {
      this.joins.lookAgain().catch(ignore);
      timer = clock.after(pauseMs, look);
    };
    let timer = clock.after(pauseMs, look);
    return reply.finally(() => timer.cancel());
  }
}
