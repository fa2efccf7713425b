import { isRefusal, type ControllerApi, type NewTopic } from '../controller/controller-api';
import { MAX_PARTITIONS_PER_REQUEST } from '../controller/topics/partition-limits';
import type { ImageSource } from '../metadata/cluster-image';
import { isInternalTopic } from '../protocol/internal-topics';
import { KRAFT_METADATA_TOPIC, topicNameProblem } from '../protocol/topic-name';
import type { Host } from '../ports/host';
import { ErrorCode } from '../protocol/error-codes';
import { waitAtMost } from './cluster/waiters';
import { COORDINATOR_TOPICS } from './coordinator-topics';
import type { BrokerSettings } from './settings/broker-settings';

/** The request that waits holds up those behind it on its connection, which may be writes to other topics. */
export const MAX_CREATION_WAIT_MS = 5000;

export interface TopicAutoCreation {
  /**
   * Creates what it can of these missing topics, with the broker's defaults, and the coordinators' with their own
   * settings. Read the image again afterwards. `auto.create.topics.enable` is the caller's to check.
   */
  create(names: readonly string[]): Promise<unknown>;
}

interface Parts extends Pick<Host, 'clock' | 'logger'> {
  readonly cluster: ImageSource & { readonly hasController: boolean };
  readonly controller: Pick<ControllerApi, 'createTopics'>;
  readonly settings: { readonly broker: BrokerSettings };
  /** How many brokers there can ever be. Infinity on ZooKeeper, where more may be about to start. */
  readonly maxBrokerCount: number;
}

/** The internal topics of features that we lack would get the wrong settings, and keep them. */
function mayAutoCreate(name: string): boolean {
  if (isInternalTopic(name)) return COORDINATOR_TOPICS.has(name);
  return name !== KRAFT_METADATA_TOPIC && topicNameProblem(name) === undefined;
}

function newTopic(name: string, settings: BrokerSettings, maxBrokerCount: number): NewTopic {
  const layout = COORDINATOR_TOPICS.get(name)?.layoutOf(settings);
  if (layout === undefined) {
    const { numPartitions: partitionCount, defaultReplicationFactor: replicationFactor } = settings;
    return { name, partitionCount, replicationFactor, assignments: [], configs: [] };
  }
  return { name, ...layout, replicationFactor: Math.min(layout.replicationFactor, maxBrokerCount), assignments: [] };
}

export class TopicAutoCreator implements TopicAutoCreation {
  /** Clients ask again and again, and are told only that the topic is unknown, so each cause is logged, but once. */
  private readonly loggedErrors = new Set<ErrorCode>();
  private readonly loggedWaits = new Set<string>();
  /** By topic, while the controller hasn't answered: the wait that all who ask for it share. */
  private readonly underWay = new Map<string, Promise<void>>();

  constructor(private readonly parts: Parts) {}

  async create(names: readonly string[]): Promise<void> {
    const { cluster, clock } = this.parts;
    if (!cluster.hasController) return;
    const topics = this.topicsFor(names.filter((name) => mayAutoCreate(name) && !this.underWay.has(name)));
    if (topics.length > 0) {
      const wait = waitAtMost(this.askController(topics), MAX_CREATION_WAIT_MS, clock);
      for (const { name } of topics) this.underWay.set(name, wait);
    }
    await Promise.all(new Set(names.flatMap((name) => this.underWay.get(name) ?? [])));
  }

  private topicsFor(names: readonly string[]): NewTopic[] {
    const { settings, maxBrokerCount } = this.parts;
    const topics: NewTopic[] = [];
    let partitionCount = 0;
    for (const name of names) {
      const topic = newTopic(name, settings.broker, maxBrokerCount);
      if (this.awaitsBrokers(topic)) continue;
      partitionCount += topic.partitionCount;
      // The client will ask again for the rest.
      if (topics.length > 0 && partitionCount > MAX_PARTITIONS_PER_REQUEST) break;
      topics.push(topic);
    }
    return topics;
  }

  /** Made with fewer replicas, a coordinator's topic would keep them, and all its state would hang on those brokers. */
  private awaitsBrokers({ name, replicationFactor }: NewTopic): boolean {
    const warning = COORDINATOR_TOPICS.get(name)?.tooFewBrokers;
    const liveBrokers = this.parts.cluster.image.brokers.size;
    if (warning === undefined || liveBrokers >= replicationFactor) return false;
    if (!this.loggedWaits.has(name)) this.parts.logger.warn(warning, { liveBrokers, replicationFactor });
    this.loggedWaits.add(name);
    return true;
  }

  private async askController(topics: readonly NewTopic[]): Promise<void> {
    const { controller, logger } = this.parts;
    const outcomes = await controller.createTopics(topics, false);
    for (const { name } of topics) this.underWay.delete(name);
    for (const [index, outcome] of outcomes.entries()) {
      if (!isRefusal(outcome) || outcome.errorCode === ErrorCode.TOPIC_ALREADY_EXISTS) continue;
      if (this.loggedErrors.has(outcome.errorCode)) continue;
      this.loggedErrors.add(outcome.errorCode);
      logger.warn("Couldn't create a topic on demand", { topic: topics[index]?.name, cause: outcome.errorMessage });
    }
  }
}
