import type { Uuid } from '../base/uuid';
import type { ClusterImage, TopicImage } from '../metadata/cluster-image';
import type { TopicPolicy } from '../metadata/topic-policy';
import { ErrorCode } from '../protocol/error-codes';
import type { Log } from '../storage/log';
import type { LogStore } from '../storage/log-store';
import type { Leader } from './leader';
import { Replica, type ReplicaParts } from './replica';
import type { Standing } from './replica-duty';
import type { RoleQueue } from './role-queue';

export interface HostedTopic {
  readonly name: string;
  readonly id: Uuid;
  readonly image: TopicImage;
  readonly policy: TopicPolicy;
  /** The partition's leader, or why this broker can't serve it. */
  leader(partition: number): Leader | ErrorCode;
  /** This broker's copy, while it follows the partition's leader. */
  followedLog(partition: number): Log | undefined;
}

/** How handlers find the partitions of a request, in any topic of the cluster. Look again after every await. */
export interface Leaders {
  byName(topic: string): HostedTopic | undefined;
  byId(topicId: Uuid): HostedTopic | undefined;
}

export function leaderByName(leaders: Leaders, topic: string, partition: number): Leader | ErrorCode {
  return leaders.byName(topic)?.leader(partition) ?? ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
}

interface LocalReplicaParts extends ReplicaParts {
  readonly queue: Pick<RoleQueue, 'add' | 'delete' | 'run'>;
  readonly logs: Pick<LogStore, 'get'>;
  brokerEpoch(): number;
  /** The same object until a setting changes. */
  policyOf(topic: string): TopicPolicy;
}

class LocalTopic implements HostedTopic {
  readonly name: string;
  readonly id: Uuid;
  /** The partitions that this broker holds, or has held. */
  readonly replicas = new Map<number, Replica>();

  constructor(
    public image: TopicImage,
    public policy: TopicPolicy,
  ) {
    this.name = image.name;
    this.id = image.id;
  }

  leader(partition: number): Leader | ErrorCode {
    const replica = this.replicas.get(partition);
    if (replica !== undefined) return replica.findLeader();
    const exists = this.image.partitions[partition] !== undefined;
    return exists ? ErrorCode.NOT_LEADER_OR_FOLLOWER : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
  }

  followedLog(partition: number): Log | undefined {
    return this.replicas.get(partition)?.followedLog;
  }
}

/** Keeps this broker's replicas in step with the cluster image, and touches only those that an image changes. */
export class LocalReplicas implements Leaders {
  private readonly topicsByName = new Map<string, LocalTopic>();
  private readonly topicsById = new Map<Uuid, LocalTopic>();
  private image: ClusterImage | undefined;
  private standing: Standing = 'absent';
  /** The last of this process's registrations that an image showed. */
  private shownEpoch: number | undefined;

  constructor(private readonly parts: LocalReplicaParts) {}

  byName(topic: string): HostedTopic | undefined {
    return this.topicsByName.get(topic);
  }

  byId(topicId: Uuid): HostedTopic | undefined {
    return this.topicsById.get(topicId);
  }

  follow(image: ClusterImage): void {
    const previous = this.image;
    const standing = this.standingIn(image);
    const touchesAll = standing !== this.standing || image.brokerConfigs !== previous?.brokerConfigs;
    this.image = image;
    this.standing = standing;
    if (!touchesAll && image.topicsById === previous.topicsById) return;
    for (const topicImage of image.topicsById.values()) {
      const topic = this.topicsById.get(topicImage.id);
      if (topic?.image !== topicImage || touchesAll) this.update(topic, topicImage, touchesAll);
    }
    if (this.topicsById.size > image.topicsById.size) this.removeDeleted(image);
    this.parts.queue.run();
  }

  logWentOffline(log: Log): void {
    this.topicsById.get(log.topicId)?.replicas.get(log.partition)?.logWentOffline(log);
  }

  /** The topics stay known, so that a request which still comes is sent on to another broker. */
  close(): void {
    for (const { replicas } of this.topicsById.values()) {
      for (const replica of replicas.values()) replica.close(ErrorCode.NOT_LEADER_OR_FOLLOWER);
    }
  }

  private standingIn({ brokers }: ClusterImage): Standing {
    const shown = brokers.get(this.parts.brokerId);
    if (shown?.epoch === this.parts.brokerEpoch()) this.shownEpoch = shown.epoch;
    if (shown === undefined || shown.epoch !== this.shownEpoch) return 'absent';
    return shown.isStopping ? 'stopping' : 'serving';
  }

  private update(known: LocalTopic | undefined, image: TopicImage, touchesAll: boolean): void {
    const { parts, standing } = this;
    const { name, id } = image;
    const policy = parts.policyOf(name);
    const settled = known?.policy === policy && !touchesAll ? known.image.partitions : [];
    const topic = known ?? new LocalTopic(image, policy);
    topic.image = image;
    topic.policy = policy;
    this.topicsByName.set(name, topic);
    this.topicsById.set(id, topic);
    image.partitions.forEach((state, partition) => {
      if (state === settled[partition]) return;
      const assignment = { state, policy, standing };
      const replica = topic.replicas.get(partition);
      if (replica !== undefined) {
        replica.assign(assignment);
        return;
      }
      const log = parts.logs.get(id, partition);
      if (log === undefined && !state.replicas.includes(parts.brokerId)) return;
      topic.replicas.set(partition, new Replica({ topic: name, topicId: id, partition }, log, assignment, parts));
    });
  }

  private removeDeleted(image: ClusterImage): void {
    for (const topic of this.topicsById.values()) {
      if (image.topicsById.has(topic.id)) continue;
      this.topicsById.delete(topic.id);
      if (this.topicsByName.get(topic.name) === topic) this.topicsByName.delete(topic.name);
      for (const replica of topic.replicas.values()) replica.close(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
    }
  }
}
