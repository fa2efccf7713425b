import type { Uuid } from '../base/uuid';
import type { ClusterImage, TopicImage } from '../metadata/cluster-image';
import type { TopicPolicy } from '../metadata/topic-policy';
import { asDiskError } from '../ports/disk';
import type { Host } from '../ports/host';
import { ErrorCode } from '../protocol/error-codes';
import type { Log } from '../storage/log';
import type { LogStore } from '../storage/log-store';
import { Leader } from './leader';

/** Making a log's folder blocks, so a large new topic is opened over many turns, or where a request asks first. */
const OPENS_PER_TURN = 64;
const RETRY_OPEN_MS = 1000;

export interface HostedTopic {
  readonly name: string;
  readonly id: Uuid;
  readonly policy: TopicPolicy;
  /** The partition's leader, or why this broker can't serve it. */
  leader(partition: number): Leader | ErrorCode;
}

/** How handlers find the partitions of a request. Look again after every await. */
export interface Leaders {
  byName(topic: string): HostedTopic | undefined;
  byId(topicId: Uuid): HostedTopic | undefined;
}

export function leaderByName(leaders: Leaders, topic: string, partition: number): Leader | ErrorCode {
  return leaders.byName(topic)?.leader(partition) ?? ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
}

export interface ReplicaParts extends Pick<Host, 'clock' | 'logger'> {
  readonly brokerId: number;
  readonly logs: Pick<LogStore, 'get' | 'create' | 'named' | 'setAside'>;
  policyOf(topic: string): TopicPolicy;
  leadershipGained(leader: Leader): void;
  leadershipLost(leader: Leader): void;
}

interface LocalTopic extends HostedTopic {
  image: TopicImage;
  policy: TopicPolicy;
  readonly leaders: Map<number, Leader>;
  /** Partitions that this broker should lead and hasn't opened yet. */
  readonly unopened: Set<number>;
}

/** Keeps this broker's leaders in step with the cluster image. */
export class LocalReplicas implements Leaders {
  private readonly topicsByName = new Map<string, LocalTopic>();
  private readonly topicsById = new Map<Uuid, LocalTopic>();
  private readonly topicsToOpen = new Set<LocalTopic>();
  private brokerConfigs: ClusterImage['brokerConfigs'] | undefined;
  private openingScheduled = false;
  private lastOpenFailed = false;

  constructor(private readonly parts: ReplicaParts) {}

  byName(topic: string): HostedTopic | undefined {
    return this.topicsByName.get(topic);
  }

  byId(topicId: Uuid): HostedTopic | undefined {
    return this.topicsById.get(topicId);
  }

  follow(image: ClusterImage): void {
    for (const topic of this.topicsById.values()) {
      if (!image.topicsById.has(topic.id)) this.remove(topic, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
    }
    const defaultsChanged = image.brokerConfigs !== this.brokerConfigs;
    this.brokerConfigs = image.brokerConfigs;
    for (const topicImage of image.topics.values()) {
      const known = this.topicsById.get(topicImage.id);
      if (known?.image !== topicImage || defaultsChanged) this.update(known ?? this.add(topicImage), topicImage);
    }
    this.openSome();
  }

  logWentOffline(log: Log): void {
    const topic = this.topicsById.get(log.topicId);
    if (topic !== undefined) this.resign(topic, log.partition, ErrorCode.KAFKA_STORAGE_ERROR);
  }

  close(): void {
    for (const topic of this.topicsById.values()) this.remove(topic, ErrorCode.NOT_LEADER_OR_FOLLOWER);
  }

  private add(image: TopicImage): LocalTopic {
    const topic: LocalTopic = {
      name: image.name,
      id: image.id,
      image,
      policy: this.parts.policyOf(image.name),
      leaders: new Map(),
      unopened: new Set(),
      leader: (partition) => topic.leaders.get(partition) ?? this.open(topic, partition),
    };
    this.topicsByName.set(topic.name, topic);
    this.topicsById.set(topic.id, topic);
    return topic;
  }

  private remove(topic: LocalTopic, errorCode: ErrorCode): void {
    this.topicsByName.delete(topic.name);
    this.topicsById.delete(topic.id);
    this.topicsToOpen.delete(topic);
    topic.unopened.clear();
    for (const partition of topic.leaders.keys()) this.resign(topic, partition, errorCode);
  }

  private update(topic: LocalTopic, image: TopicImage): void {
    const { brokerId, logs } = this.parts;
    topic.image = image;
    topic.policy = this.parts.policyOf(image.name);
    topic.unopened.clear();
    for (const [partition, { leader, leaderEpoch }] of image.partitions.entries()) {
      const log = logs.get(topic.id, partition);
      if (log !== undefined) log.config = topic.policy;
      if (leader === brokerId && topic.leaders.get(partition)?.epoch === leaderEpoch) continue;
      this.resign(topic, partition, ErrorCode.NOT_LEADER_OR_FOLLOWER);
      if (leader === brokerId) topic.unopened.add(partition);
    }
    if (topic.unopened.size > 0) this.topicsToOpen.add(topic);
  }

  private resign(topic: LocalTopic, partition: number, errorCode: ErrorCode): void {
    const leader = topic.leaders.get(partition);
    if (leader === undefined) return;
    topic.leaders.delete(partition);
    leader.close(errorCode);
    this.parts.leadershipLost(leader);
  }

  private open(topic: LocalTopic, partition: number): Leader | ErrorCode {
    const state = topic.image.partitions[partition];
    if (state === undefined) return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
    const existing = this.parts.logs.get(topic.id, partition);
    if (existing?.isOffline === true) {
      topic.unopened.delete(partition);
      return ErrorCode.KAFKA_STORAGE_ERROR;
    }
    if (!topic.unopened.has(partition)) return ErrorCode.NOT_LEADER_OR_FOLLOWER;
    const log = existing ?? this.createLog(topic, partition);
    if (log === undefined) return ErrorCode.KAFKA_STORAGE_ERROR;
    topic.unopened.delete(partition);
    const leader = new Leader(log, state.leaderEpoch);
    topic.leaders.set(partition, leader);
    this.parts.leadershipGained(leader);
    return leader;
  }

  private createLog({ name, id, policy }: LocalTopic, partition: number): Log | undefined {
    const { logs, logger } = this.parts;
    // Nothing proves that its topic was deleted, so it is kept.
    for (const stray of logs.named(name, partition)) {
      logs.setAside(stray).catch((error: unknown) => {
        logger.error('Could not set aside a log of an unknown topic', {
          topic: name,
          cause: asDiskError(error).message,
        });
      });
    }
    try {
      const log = logs.create({ topic: name, topicId: id, partition }, policy);
      this.lastOpenFailed = false;
      return log;
    } catch (error) {
      const cause = asDiskError(error).message;
      if (!this.lastOpenFailed) logger.error('Could not create a log; will keep trying', { topic: name, cause });
      this.lastOpenFailed = true;
      return undefined;
    }
  }

  private nextToOpen(): [LocalTopic, number][] {
    const next: [LocalTopic, number][] = [];
    for (const topic of this.topicsToOpen) {
      if (topic.unopened.size === 0) this.topicsToOpen.delete(topic);
      for (const partition of topic.unopened) if (next.push([topic, partition]) === OPENS_PER_TURN) return next;
    }
    return next;
  }

  private openSome(): void {
    let openedAny = false;
    for (const [topic, partition] of this.nextToOpen()) {
      this.open(topic, partition);
      // One that can't be created goes last, or it would keep those behind it from being opened.
      if (topic.unopened.delete(partition)) {
        topic.unopened.add(partition);
        this.topicsToOpen.delete(topic);
        this.topicsToOpen.add(topic);
      } else {
        openedAny = true;
        if (topic.unopened.size === 0) this.topicsToOpen.delete(topic);
      }
    }
    if (this.topicsToOpen.size === 0 || this.openingScheduled) return;
    this.openingScheduled = true;
    const carryOn = (): void => {
      this.openingScheduled = false;
      this.openSome();
    };
    if (openedAny) this.parts.clock.nextTurn(carryOn);
    else this.parts.clock.after(RETRY_OPEN_MS, carryOn);
  }
}
