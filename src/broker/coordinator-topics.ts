import type { NewTopic } from '../controller/controller-api';
import { OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../protocol/internal-topics';
import type { BrokerSettings } from './settings/broker-settings';

interface CoordinatorTopic {
  /** The warning while it can't be created. */
  readonly tooFewBrokers: string;
  layoutOf(settings: BrokerSettings): Pick<NewTopic, 'partitionCount' | 'replicationFactor' | 'configs'>;
}

const offsets: CoordinatorTopic = {
  tooFewBrokers:
    'Consumer groups wait until there are enough brokers. Start more, or lower offsets.topic.replication.factor',
  layoutOf: (settings) => ({
    partitionCount: settings.offsetsTopicNumPartitions,
    replicationFactor: settings.offsetsTopicReplicationFactor,
    configs: [
      { name: 'cleanup.policy', value: 'compact' },
      { name: 'compression.type', value: 'producer' },
      { name: 'segment.bytes', value: String(settings.offsetsTopicSegmentBytes) },
    ],
  }),
};

const transactions: CoordinatorTopic = {
  tooFewBrokers:
    'Transactions wait until there are enough brokers. Start more, or lower transaction.state.log.replication.factor',
  layoutOf: (settings) => ({
    partitionCount: settings.transactionStateLogNumPartitions,
    replicationFactor: settings.transactionStateLogReplicationFactor,
    configs: [
      { name: 'cleanup.policy', value: 'compact' },
      { name: 'compression.type', value: 'uncompressed' },
      { name: 'min.insync.replicas', value: String(settings.transactionStateLogMinIsr) },
      { name: 'segment.bytes', value: String(settings.transactionStateLogSegmentBytes) },
      { name: 'unclean.leader.election.enable', value: 'false' },
    ],
  }),
};

/** The topics that hold the coordinators' state, and what they are created with. */
export const COORDINATOR_TOPICS: ReadonlyMap<string, CoordinatorTopic> = new Map([
  [OFFSETS_TOPIC, offsets],
  [TRANSACTIONS_TOPIC, transactions],
]);
