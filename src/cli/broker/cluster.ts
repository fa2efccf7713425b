import { resolve, sep } from 'node:path';
import { Option, type Command } from 'commander';
import { MAX_PORT } from '../../base/ip-address';
import { messageOf, MillraceError } from '../../base/millrace-error';
import { openClusterFolder, refuseStrandedReplicas } from '../../entry/cluster-folder';
import { launchCluster, MAX_BROKERS_IN_PROCESS, refuseChosenSettings } from '../../entry/one-process-cluster';
import { STDOUT, writeLine } from '../../platform/logger';
import { nodeHost } from '../../platform/node-host';
import { SECURITY_PROTOCOLS } from '../../protocol/security-protocols';
import { addUiOptions, prepareConsole } from '../console/broker-console';
import { wholeNumber } from '../shell/options';
import { logFormatOption, loggerOf, logLevelOption } from '../shell/log-flags';
import { overrideEntries, overrideOption, type BrokerFlags } from './broker-flags';
import { collectOnceWhenIdle } from './idle-collection';
import { stopRequested } from './stop-request';

const DEFAULT_BROKER_COUNT = 3;

const EXAMPLES = `
Examples:
  millrace cluster --brokers 3
      Listen on 127.0.0.1, ports 9092 to 9094, and keep the data in ./millrace-cluster.
  millrace cluster --ui
      The same, with the web console on http://127.0.0.1:8080.
  millrace cluster --port 0 --override default.replication.factor=3 --override min.insync.replicas=2
      Take free ports, and replicate every new topic.

The brokers share one process, and fail together: this is for development and tests.
Ctrl-C or SIGTERM stops them cleanly. A second one ends them at once.`;

interface ClusterFlags extends BrokerFlags {
  readonly brokers?: number;
  readonly port: number;
  readonly dataDir: string;
  readonly securityProtocol?: string;
}

export function define(command: Command): void {
  command
    .option(
      '--brokers <count>',
      `how many; by default as many as the folder has, or ${DEFAULT_BROKER_COUNT}`,
      wholeNumber(1, MAX_BROKERS_IN_PROCESS),
    )
    .option(
      '--port <port>',
      "the first broker's; the others get the next ones, or free ones with 0",
      wholeNumber(0, MAX_PORT),
      9092,
    )
    .option('--data-dir <folder>', 'where the cluster keeps its data', './millrace-cluster')
    .addOption(
      new Option(
        '--security-protocol <protocol>',
        'for clients and between the brokers; its settings go in --override',
      ).choices(SECURITY_PROTOCOLS),
    )
    .addOption(overrideOption('a setting for every broker'))
    .addOption(logLevelOption())
    .addOption(logFormatOption())
    .addHelpText('after', EXAMPLES)
    .action(runCluster);
  addUiOptions(command);
}

async function runCluster(flags: ClusterFlags, command: Command): Promise<void> {
  const settings = overrideEntries(flags);
  refuseChosenSettings(settings, 'millrace start');
  const { securityProtocol: protocol } = flags;
  const listenerNames = protocol === undefined ? undefined : [protocol];
  if (protocol !== undefined) {
    settings.push({ name: 'security.inter.broker.protocol', value: protocol, origin: '--security-protocol' });
  }
  const folder = absoluteFolder(flags.dataDir);
  const logger = loggerOf(flags);
  const webConsole = await prepareConsole(command, logger);
  const stop = stopRequested(logger);
  const data = await openClusterFolder(folder, nodeHost({ logger, dataPath: 'tuned' }));
  try {
    const brokerCount = flags.brokers ?? (data.lastBrokerCount || DEFAULT_BROKER_COUNT);
    if (flags.port + brokerCount - 1 > MAX_PORT) {
      throw new MillraceError(
        'INVALID_SETTING',
        `--port ${flags.port} leaves no room for ${brokerCount} brokers: ports end at ${MAX_PORT}.`,
      );
    }
    await refuseStrandedReplicas(data.store, brokerCount);
    const cluster = await launchCluster(
      { brokerCount, settings, folder, firstPort: flags.port, listenerNames },
      data.store,
      logger,
    ).catch(explainPorts);
    writeLine(
      STDOUT,
      `Millrace is ready on ${cluster.brokers.flatMap(({ bootstrapServers }) => bootstrapServers).join(',')}`,
    );
    collectOnceWhenIdle();
    const consoleFailure = webConsole.start(cluster.brokers.flatMap(({ listeners }) => listeners));
    const failure = await Promise.race([stop, consoleFailure, ...cluster.brokers.map((broker) => broker.failure)]);
    await webConsole.close();
    await cluster.close();
    if (failure) throw failure;
  } finally {
    await data.close();
  }
  // Left to wind down, Node drops its signal handlers first, and a late echo would turn a clean stop into a kill.
  process.exit(0);
}

/** The broker's own advice is to set listeners, which this command doesn't allow. */
function explainPorts(error: unknown): never {
  if (!(error instanceof MillraceError) || error.code !== 'LISTEN_FAILED') throw error;
  if (error.message.includes('millrace.metrics.listener')) throw error;
  const problem = `A port can't be used (${messageOf(error.cause)}). Choose other ports with --port, or free ones with --port 0.`;
  throw new MillraceError('LISTEN_FAILED', problem, { cause: error.cause });
}

function absoluteFolder(given: string): string {
  if (given.trim() === '') throw new MillraceError('INVALID_SETTING', '--data-dir is empty. Name a folder.');
  const folder = resolve(given).replaceAll(sep, '/');
  // It becomes part of each broker's log.dirs, which is a list.
  if (folder.includes(','))
    throw new MillraceError('INVALID_SETTING', `The path of --data-dir can't hold a comma: ${folder}`);
  return folder;
}
