import type { Command } from 'commander';
import { hostAndPort } from '../../ports/network';
import { launchBroker } from '../../entry/launch-broker';
import { STDOUT, writeLine } from '../../platform/logger';
import { handBackLargeBlocks } from '../../platform/malloc-tuning';
import { addUiOptions, prepareConsole } from '../console/broker-console';
import { logFormatOption, loggerOf, logLevelOption } from '../shell/log-flags';
import { brokerEntries, overrideOption, type BrokerFlags } from './broker-flags';
import { allocateYoung, fixHeapGrowth } from './heap-growth';
import { collectOnceWhenIdle } from './idle-collection';
import { stopRequested } from './stop-request';

const EXAMPLES = `
Examples:
  millrace start
      Listen on 127.0.0.1:9092 and keep the data in ./millrace-data.
  millrace start --ui
      The same, with the web console on http://127.0.0.1:8080.
  millrace start config/server.properties
      Use a Kafka broker's settings.
  millrace start --override listeners=PLAINTEXT://:19092 --override log.dirs=/var/lib/millrace
      Listen on every interface, with the data elsewhere.
  millrace start --override broker.id=2 --override zookeeper.connect=zk1:2181/millrace
      Join the cluster in that ZooKeeper chroot.
  KAFKA_NUM_PARTITIONS=3 KAFKA_MILLRACE_METRICS_LISTENER=127.0.0.1:9404 millrace start
      Take settings from variables, and serve /metrics, /healthz and /readyz.

Ctrl-C or SIGTERM stops the broker cleanly. A second one ends it at once.`;

export function define(command: Command): void {
  command
    .argument('[server.properties]', "a file of broker settings, under Kafka's names")
    .addOption(overrideOption('a setting that wins over the file and the KAFKA_* variables'))
    .addOption(logLevelOption())
    .addOption(logFormatOption())
    .addHelpText('after', EXAMPLES)
    .action(start);
  addUiOptions(command);
}

async function start(file: string | undefined, flags: BrokerFlags, command: Command): Promise<void> {
  const logger = loggerOf(flags);
  const entries = brokerEntries(file, flags, logger);
  const webConsole = await prepareConsole(command, logger);
  const stopping = new AbortController();
  const stop = stopRequested(logger).then(() => stopping.abort());
  try {
    const broker = await launchBroker(entries, logger, undefined, stopping.signal);
    const addresses = broker.listeners.map(
      ({ name, host, port }) => `${name}://${hostAndPort(host || '0.0.0.0', port)}`,
    );
    writeLine(STDOUT, `Millrace is ready on ${addresses.join(', ')}`);
    collectOnceWhenIdle();
    fixHeapGrowth();
    allocateYoung();
    handBackLargeBlocks();
    const failure = await Promise.race([stop, broker.failure, webConsole.start(broker.listeners)]);
    await webConsole.close();
    await broker.close().catch((error: unknown) => {
      throw failure ?? error;
    });
    if (failure) throw failure;
  } catch (error) {
    if (error !== stopping.signal.reason) throw error;
  }
  // Left to wind down, Node drops its signal handlers first, and a late echo would turn a clean stop into a kill.
  process.exit(0);
}
