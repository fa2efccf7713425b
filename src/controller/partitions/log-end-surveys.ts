import type { Uuid } from '../../base/uuid';
import type { PartitionImage } from '../../metadata/cluster-image';
import type { ImageDelta } from '../../metadata/image-delta';
import type { BrokerIdentity, ReplicaReport } from '../../metadata/replica-control';
import type { Clock } from '../../ports/clock';
import type { Brokers } from '../roster';

export type LogEnd = NonNullable<ReplicaReport['logEnd']>;

/** What the replicas of a partition with no leader have said of their logs. */
export interface Survey {
  /** By broker id. */
  readonly logEnds: ReadonlyMap<number, LogEnd>;
  /** Since the last news: a replica's first report, or the first of any after a change to the partition. */
  readonly waitedMs: number;
}

interface Answers {
  readonly byBroker: Map<number, { readonly brokerEpoch: number; readonly logEnd: LogEnd }>;
  readonly leaderEpoch: number;
  sinceMs: number | undefined;
}

export const NO_SURVEY: Survey = { logEnds: new Map(), waitedMs: 0 };

/** Nothing here is stored: brokers repeat their reports, to a new controller too. */
export class LogEndSurveys {
  private readonly byTopic = new Map<Uuid, Map<number, Answers>>();

  constructor(private readonly clock: Clock) {}

  record(broker: BrokerIdentity, { topicId, partition, leaderEpoch }: ReplicaReport, logEnd: LogEnd): void {
    const partitions = this.byTopic.get(topicId) ?? new Map<number, Answers>();
    let answers = partitions.get(partition);
    if (answers?.leaderEpoch !== leaderEpoch) answers = { byBroker: new Map(), leaderEpoch, sinceMs: undefined };
    if (answers.byBroker.get(broker.id)?.brokerEpoch !== broker.epoch) answers.sinceMs = undefined;
    answers.byBroker.set(broker.id, { brokerEpoch: broker.epoch, logEnd });
    answers.sinceMs ??= this.clock.monotonicMs();
    this.byTopic.set(topicId, partitions.set(partition, answers));
  }

  /** A report dies with the registration that made it. */
  of(topicId: Uuid, index: number, partition: PartitionImage, brokers: Brokers): Survey {
    const answers = this.byTopic.get(topicId)?.get(index);
    if (answers?.leaderEpoch !== partition.leaderEpoch) return NO_SURVEY;
    const current = [...answers.byBroker].filter(([id, { brokerEpoch }]) => brokers.get(id)?.epoch === brokerEpoch);
    const nowMs = this.clock.monotonicMs();
    return {
      logEnds: new Map(current.map(([id, { logEnd }]) => [id, logEnd])),
      waitedMs: nowMs - (answers.sinceMs ?? nowMs),
    };
  }

  update(delta: ImageDelta): void {
    for (const change of delta) {
      if (change.type === 'topic-deleted') this.byTopic.delete(change.topicId);
      if (change.type !== 'partitions-changed') continue;
      const partitions = this.byTopic.get(change.topicId);
      if (partitions === undefined) continue;
      for (const [index, { leaderEpoch }] of change.partitions) {
        const answers = partitions.get(index);
        if (answers?.leaderEpoch === leaderEpoch) answers.sinceMs = undefined;
        else partitions.delete(index);
      }
      if (partitions.size === 0) this.byTopic.delete(change.topicId);
    }
  }
}
