import { isRefusal, type ControllerApi, type NewTopic } from '../controller/controller-api';
import { MAX_PARTITIONS_PER_REQUEST } from '../controller/partition-limits';
import type { ImageSource } from '../metadata/cluster-image';
import { isInternalTopic, OFFSETS_TOPIC } from '../metadata/internal-topics';
import { KRAFT_METADATA_TOPIC, topicNameProblem } from '../metadata/topic-name';
import type { Logger } from '../ports/logger';
import { ErrorCode } from '../protocol/error-codes';
import type { BrokerSettings } from './settings/broker-settings';

export interface TopicAutoCreation {
  /**
   * Creates what it can of these missing topics, with the broker's defaults, and `__consumer_offsets` with its own
   * settings. Read the image again afterwards. `auto.create.topics.enable` is the caller's to check.
   */
  create(names: readonly string[]): Promise<unknown>;
}

interface Parts {
  readonly cluster: ImageSource;
  readonly controller: Pick<ControllerApi, 'createTopics'>;
  readonly settings: { readonly broker: BrokerSettings };
  readonly logger: Logger;
}

/** The internal topics of features that we lack would get the wrong settings, and keep them. */
function mayAutoCreate(name: string): boolean {
  if (isInternalTopic(name)) return name === OFFSETS_TOPIC;
  return name !== KRAFT_METADATA_TOPIC && topicNameProblem(name) === undefined;
}

function newTopic(name: string, settings: BrokerSettings, brokerCount: number): NewTopic {
  if (name !== OFFSETS_TOPIC) {
    const { numPartitions, defaultReplicationFactor } = settings;
    return {
      name,
      partitionCount: numPartitions,
      replicationFactor: defaultReplicationFactor,
      assignments: [],
      configs: [],
    };
  }
  return {
    name,
    partitionCount: settings.offsetsTopicNumPartitions,
    replicationFactor: Math.min(settings.offsetsTopicReplicationFactor, brokerCount),
    assignments: [],
    configs: [
      { name: 'cleanup.policy', value: 'compact' },
      { name: 'compression.type', value: 'producer' },
      { name: 'segment.bytes', value: String(settings.offsetsTopicSegmentBytes) },
    ],
  };
}

export class TopicAutoCreator implements TopicAutoCreation {
  /** Clients ask again and again, and are told only that the topic is unknown, so each cause is logged, but once. */
  private readonly loggedErrors = new Set<ErrorCode>();

  constructor(private readonly parts: Parts) {}

  async create(names: readonly string[]): Promise<void> {
    const { cluster, controller, settings, logger } = this.parts;
    const topics: NewTopic[] = [];
    let partitionCount = 0;
    for (const name of names.filter(mayAutoCreate)) {
      const topic = newTopic(name, settings.broker, cluster.image.brokers.size);
      partitionCount += topic.partitionCount;
      // The client will ask again for the rest.
      if (topics.length > 0 && partitionCount > MAX_PARTITIONS_PER_REQUEST) break;
      topics.push(topic);
    }
    if (topics.length === 0) return;

    for (const [index, outcome] of (await controller.createTopics(topics, false)).entries()) {
      if (!isRefusal(outcome) || outcome.errorCode === ErrorCode.TOPIC_ALREADY_EXISTS) continue;
      if (this.loggedErrors.has(outcome.errorCode)) continue;
      this.loggedErrors.add(outcome.errorCode);
      logger.warn("Couldn't create a topic on demand", { topic: topics[index]?.name, cause: outcome.errorMessage });
    }
  }
}
