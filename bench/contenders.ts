import { resolve } from 'node:path';
import { BrokerCluster } from '../test/interop/peers/broker-cluster';
import type { BrokerProcess, Settings } from '../test/interop/peers/broker-process';
import { startKafka } from '../test/interop/peers/kafka';
import { startKafkaCluster } from '../test/interop/peers/kafka-cluster';
import { startMillrace } from '../test/interop/peers/millrace';
import { type ClusterPlan, MillraceCluster, startMillraceCluster } from '../test/interop/peers/millrace-cluster';
import type { Contender } from './figures';
import type { Options } from './options';

/** What all of Kafka's scripts pass, but for JMX and the log of garbage collections. */
const SCRIPT_JVM_FLAGS = [
  '-server',
  '-XX:+UseG1GC',
  '-XX:MaxGCPauseMillis=20',
  '-XX:InitiatingHeapOccupancyPercent=35',
  '-XX:+ExplicitGCInvokesConcurrent',
  '-XX:MaxInlineLevel=15',
  '-Djava.awt.headless=true',
];
const KAFKA_JVM_FLAGS = ['-Xmx1G', '-Xms1G', ...SCRIPT_JVM_FLAGS];
export const KAFKA_TOOL_JVM_FLAGS = ['-Xmx256M', ...SCRIPT_JVM_FLAGS];

/** The same for both, and otherwise their defaults. */
const SETTINGS = {
  // A deleted topic leaves the disk promptly.
  'log.segment.delete.delay.ms': 500,
  'log.initial.task.delay.ms': 500,
  // The system sizes Millrace's socket buffers. Left to its defaults, Kafka would have 64 to 100 KiB.
  'socket.send.buffer.bytes': -1,
  'socket.receive.buffer.bytes': -1,
  'replica.socket.receive.buffer.bytes': -1,
};

const REPLICATED_SETTINGS = { ...SETTINGS, 'min.insync.replicas': 2 };

type Tuning = Pick<Options, 'portable' | 'cpuProf'>;

const dataPathOf = ({ portable }: Tuning): Settings => (portable ? { 'millrace.data.path': 'portable' } : {});
const nodeFlagsOf = ({ cpuProf }: Tuning): string[] =>
  cpuProf === undefined ? [] : ['--cpu-prof', `--cpu-prof-dir=${resolve(cpuProf)}`];

export function startLoneBroker(contender: Contender, tuning: Tuning, settings: Settings = {}): Promise<BrokerProcess> {
  if (contender === 'Kafka') return startKafka({ ...SETTINGS, ...settings }, KAFKA_JVM_FLAGS);
  return startLoneMillrace(tuning, () => settings);
}

/** `settingsWith` is given the usual listener. */
export function startLoneMillrace(
  tuning: Tuning,
  settingsWith: (listener: string) => Settings,
): Promise<BrokerProcess> {
  return startMillrace(
    (listener) => ({ ...SETTINGS, ...dataPathOf(tuning), ...settingsWith(listener) }),
    nodeFlagsOf(tuning),
  );
}

const replicatedPlanOf = (tuning: Tuning, settings: Settings): ClusterPlan => ({
  settings: { ...REPLICATED_SETTINGS, ...dataPathOf(tuning), ...settings },
  nodeFlags: nodeFlagsOf(tuning),
});

/** Three brokers and one ZooKeeper server. */
export function startReplicatedMillrace(tuning: Tuning, settings: Settings = {}): Promise<MillraceCluster> {
  return startMillraceCluster(replicatedPlanOf(tuning, settings));
}

/** `settingsWith` is given each broker's usual listener. */
export async function startContender(
  contender: Contender,
  brokerCount: 1 | 3,
  tuning: Tuning,
  settingsWith: (listener: string) => Settings = () => ({}),
): Promise<BrokerCluster> {
  if (contender === 'Millrace') {
    if (brokerCount === 1) return new BrokerCluster([await startLoneMillrace(tuning, settingsWith)]);
    return startMillraceCluster({
      ...replicatedPlanOf(tuning, {}),
      settingsOf: ({ listener }) => settingsWith(listener),
    });
  }
  const common = brokerCount === 1 ? SETTINGS : REPLICATED_SETTINGS;
  const settings = (listener: string) => ({ ...common, ...settingsWith(listener) });
  const cluster = new BrokerCluster((await startKafkaCluster(brokerCount, settings, KAFKA_JVM_FLAGS)).brokers);
  await cluster.untilWhole();
  return cluster;
}

/** ZooKeeper counts too, since Kafka's brokers are their own controllers. */
export function processIdsOf(cluster: BrokerCluster): number[] {
  const servers = cluster instanceof MillraceCluster ? cluster.zooKeeper.servers : [];
  return [...cluster.brokers.map(({ pid }) => pid), ...servers.map(({ program }) => program.child.pid!)];
}
