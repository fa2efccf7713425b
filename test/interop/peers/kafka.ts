import { randomBytes } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { BrokerProcess, type Settings } from './broker-process';
import { PEERS_FOLDER } from './cache';
import { classArchiveFlags } from './class-archive';
import { freePort, LOOPBACK } from './loopback';
import { jarFolder } from './maven';
import { type Output, Program, run, type RunOptions } from './program';

/** For a JVM that does little work: it starts sooner and takes less from the other processes. */
export const QUICK_JVM_FLAGS = ['-Xmx512m', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1'];

/** Without a configuration, log4j prints errors only. */
export const JVM_LOG_FLAG = '-Dlog4j2.level=WARN';

export const KAFKA_POM = join(PEERS_FOLDER, 'java', 'pom.xml');

const kafkaJarFolder = () => jarFolder('kafka', KAFKA_POM);

/** Kafka's broker, tools and clients, with all that they need. */
export async function kafkaClassPath(): Promise<string> {
  return join(await kafkaJarFolder(), '*');
}

export async function kafkaClientsJar(): Promise<string> {
  const folder = await kafkaJarFolder();
  const jar = (await readdir(folder)).find((name) => /^kafka-clients-[\d.]+\.jar$/.test(name));
  if (jar === undefined) throw new Error(`No kafka-clients jar in ${folder}. Delete that folder to fetch it again.`);
  return join(folder, jar);
}

/** A broker from its formatting to its stop, and a tool that has an admin client, a producer and a consumer. */
async function rehearseKafka(jvmFlag: string): Promise<void> {
  const flags = [...QUICK_JVM_FLAGS, jvmFlag];
  const kafka = await startKafka({}, flags);
  try {
    const load = '--topic rehearsal --num-records 1 --producer-acks all --record-size 1'.split(' ');
    const tool = ['org.apache.kafka.tools.EndToEndLatency', '--bootstrap-server', kafka.bootstrapServer, ...load];
    await run('java', [...flags, '-cp', await kafkaClassPath(), ...tool]);
    await kafka.stop();
  } finally {
    await kafka.close();
  }
}

let archiveFlags: Promise<string[]> | undefined;

/** As `QUICK_JVM_FLAGS`, and quicker still, for a JVM whose class path begins with `kafkaClassPath`. */
export async function quickKafkaFlags(): Promise<string[]> {
  const jars = await kafkaClassPath();
  return [...QUICK_JVM_FLAGS, ...(await (archiveFlags ??= classArchiveFlags('kafka', KAFKA_POM, jars, rehearseKafka)))];
}

/** Runs the main class behind one of Kafka's scripts, such as `org.apache.kafka.tools.TopicCommand`. */
export async function runKafkaTool(mainClass: string, args: readonly string[], options?: RunOptions): Promise<Output> {
  return run('java', [...(await quickKafkaFlags()), '-cp', await kafkaClassPath(), mainClass, ...args], options);
}

interface KraftQuorum {
  readonly clusterId: string;
  /** Of nodes 1, 2 and so on. */
  readonly ports: readonly number[];
}

export async function newQuorum(nodeCount: number): Promise<KraftQuorum> {
  const ports = new Set<number>();
  while (ports.size < nodeCount) ports.add(await freePort());
  return { clusterId: randomBytes(16).toString('base64url'), ports: [...ports] };
}

/** A broker that is a KRaft controller too. It isn't ready before most of its quorum has started. */
export async function startKafkaNode(
  id: number,
  { clusterId, ports }: KraftQuorum,
  settings: Settings | ((listener: string) => Settings),
  jvmFlags: readonly string[],
): Promise<BrokerProcess> {
  const classPath = await kafkaClassPath();
  const format = ['kafka.tools.StorageTool', 'format', `--cluster-id=${clusterId}`];
  const withController = (given: Settings) => ({
    ...given,
    listeners: `${given.listeners},CONTROLLER://${LOOPBACK}:${ports[id - 1]}`,
  });
  return BrokerProcess.launch({
    settings: (listener) => ({
      'node.id': id,
      'process.roles': 'broker,controller',
      'advertised.listeners': listener,
      'controller.listener.names': 'CONTROLLER',
      'controller.quorum.voters': ports.map((port, index) => `${index + 1}@${LOOPBACK}:${port}`).join(','),
      'offsets.topic.replication.factor': Math.min(ports.length, 3),
      'transaction.state.log.replication.factor': Math.min(ports.length, 3),
      'transaction.state.log.min.isr': Math.min(ports.length, 2),
      // Millrace's default.
      'group.initial.rebalance.delay.ms': 0,
      ...withController({ listeners: listener, ...(typeof settings === 'function' ? settings(listener) : settings) }),
    }),
    prepare: (settingsFile) => run('java', [...jvmFlags, '-cp', classPath, ...format, '-c', settingsFile]),
    spawn: (settingsFile) =>
      new Program('java', [...jvmFlags, JVM_LOG_FLAG, '-cp', classPath, 'kafka.Kafka', settingsFile]),
  });
}

/** Apache Kafka as broker 1 and its own KRaft controller. `settings` add to a single node's, or replace them. */
export async function startKafka(
  settings: Settings | ((listener: string) => Settings) = {},
  jvmFlags?: readonly string[],
): Promise<BrokerProcess> {
  const flags = jvmFlags ?? (await quickKafkaFlags());
  return startKafkaNode(1, await newQuorum(1), settings, flags);
}
