import { BrokerCluster } from './broker-cluster';
import type { BrokerProcess, Settings } from './broker-process';
import { startKafka } from './kafka';
import { startKafkaCluster } from './kafka-cluster';
import { startMillrace } from './millrace';
import { startMillraceCluster } from './millrace-cluster';

/** With INTEROP_BROKER=kafka a test runs on Apache Kafka, which shows whether what it expects is what Kafka does. */
export const BROKER_UNDER_TEST = process.env.INTEROP_BROKER ?? 'millrace';

const THREE_REPLICAS = {
  'default.replication.factor': 3,
  'min.insync.replicas': 2,
  // Every scenario has a new group, and would wait 3 s for it. The chaos and cluster tests keep the default.
  'group.initial.rebalance.delay.ms': 0,
};

function isKafka(): boolean {
  if (BROKER_UNDER_TEST === 'millrace' || BROKER_UNDER_TEST === 'kafka') return BROKER_UNDER_TEST === 'kafka';
  throw new Error(`INTEROP_BROKER must be millrace or kafka, got "${BROKER_UNDER_TEST}".`);
}

/** A killed broker is missed within seconds. */
export const QUICK_DEATH_SETTINGS: Settings = isKafka()
  ? { 'broker.session.timeout.ms': 4000, 'broker.heartbeat.interval.ms': 500 }
  : { 'zookeeper.session.timeout.ms': 3000, 'zookeeper.connection.timeout.ms': 60_000 };

export async function startBrokerUnderTest(settings: Settings = {}): Promise<BrokerProcess> {
  return isKafka() ? startKafka(settings) : startMillrace(settings);
}

async function startOneBroker(settings: Settings = {}): Promise<BrokerCluster> {
  return new BrokerCluster([await startBrokerUnderTest(settings)]);
}

async function startThreeBrokers(extraSettings: Settings = {}): Promise<BrokerCluster> {
  const settings = { ...THREE_REPLICAS, ...extraSettings };
  if (!isKafka()) return startMillraceCluster({ settings });
  return new BrokerCluster((await startKafkaCluster(3, settings)).brokers);
}

/** What every client must work with. */
export const DEPLOYMENTS = [
  { name: 'one broker', isReplicated: false, start: startOneBroker },
  { name: 'three brokers', isReplicated: true, start: startThreeBrokers },
] as const;
