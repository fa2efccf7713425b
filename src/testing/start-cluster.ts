import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MillraceError } from '../base/millrace-error';
import type { Settings } from '../entry/broker-options';
import { checkOptionNames, invalidOption, loggerOption, settingsOption } from '../entry/check-options';
import { launchBroker } from '../entry/launch-broker';
import { silentLogger, type Logger } from '../ports/logger';

export interface ClusterOptions {
  /** Only 1, the default, works so far. */
  readonly brokers?: number | undefined;
  /** For every broker. The cluster chooses ids, listeners and data folders itself. */
  readonly settings?: Settings | undefined;
  /** `console` fits. By default nothing is logged. */
  readonly logger?: Logger | undefined;
}

export interface TestCluster extends AsyncDisposable {
  /** The `host:port` of each broker. */
  readonly bootstrapServers: string[];
  /** Stops the brokers and removes their data. It may be called more than once. */
  close(): Promise<void>;
}

const CALLER = 'startCluster';
const CHOSEN_BY_CLUSTER = ['broker.id', 'node.id', 'listeners', 'advertised.listeners', 'log.dir', 'log.dirs'];

/** Starts an empty cluster in this process, on free loopback ports and in a temporary folder. */
export async function startCluster(options: ClusterOptions = {}): Promise<TestCluster> {
  checkOptionNames(CALLER, options, ['brokers', 'settings', 'logger']);
  checkBrokerCount(options.brokers ?? 1);
  const logger = loggerOption(CALLER, options.logger) ?? silentLogger;
  const given = settingsOption(CALLER, options.settings);
  const clash = given.find(({ name }) => CHOSEN_BY_CLUSTER.includes(name));
  if (clash) throw invalidOption(CALLER, `the cluster chooses ${clash.name}. To set it, use startBroker instead.`);

  const folder = mkdtempSync(join(tmpdir(), 'millrace-'));
  const removeFolder = (): Promise<void> => rm(folder, { recursive: true, force: true });
  try {
    const chosen = settingsOption(CALLER, { listeners: 'PLAINTEXT://127.0.0.1:0', 'log.dirs': [folder] });
    const broker = await launchBroker([...given, ...chosen], logger);
    let closing: Promise<void> | undefined;
    const close = (): Promise<void> => (closing ??= broker.close().finally(removeFolder));
    return { bootstrapServers: broker.bootstrapServers, close, [Symbol.asyncDispose]: close };
  } catch (error) {
    await removeFolder();
    throw error;
  }
}

function checkBrokerCount(brokers: number): void {
  if (!Number.isInteger(brokers) || brokers < 1) throw invalidOption(CALLER, 'brokers must be a whole number from 1.');
  if (brokers > 1) {
    throw new MillraceError('UNSUPPORTED_SETTING', `${CALLER}: brokers is ${brokers}, but only 1 works so far.`);
  }
}
