import { resolve } from 'node:path';
import type { BrokerProcess } from '../test/interop/peers/broker-process';
import { startKafka } from '../test/interop/peers/kafka';
import { startMillrace } from '../test/interop/peers/millrace';
import type { Contender } from './figures';
import type { Options } from './options';

/** What kafka-server-start.sh passes, but for JMX and the log of garbage collections. */
const KAFKA_JVM_FLAGS = [
  '-Xmx1G',
  '-Xms1G',
  '-server',
  '-XX:+UseG1GC',
  '-XX:MaxGCPauseMillis=20',
  '-XX:InitiatingHeapOccupancyPercent=35',
  '-XX:+ExplicitGCInvokesConcurrent',
  '-XX:MaxInlineLevel=15',
  '-Djava.awt.headless=true',
];

/** The same for both, and otherwise their defaults. These only make a deleted topic leave the disk promptly. */
const SETTINGS = { 'log.segment.delete.delay.ms': 500, 'log.initial.task.delay.ms': 500 };

export function chosenContenders({ broker }: Options): Contender[] {
  return (['Millrace', 'Kafka'] as const).filter((name) => broker === undefined || name.toLowerCase() === broker);
}

export function startContender(
  contender: Contender,
  { portable, cpuProf }: Pick<Options, 'portable' | 'cpuProf'>,
): Promise<BrokerProcess> {
  if (contender === 'Kafka') return startKafka(SETTINGS, KAFKA_JVM_FLAGS);
  return startMillrace(
    { ...SETTINGS, ...(portable && { 'millrace.data.path': 'portable' }) },
    cpuProf === undefined ? [] : ['--cpu-prof', `--cpu-prof-dir=${resolve(cpuProf)}`],
  );
}
