import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Teardown } from '../broker/teardown';
import type { Settings } from '../entry/broker-options';
import { checkOptionNames, settingsOption } from '../entry/check-options';
import { invalidOption, loggerOption } from '../entry/common-options';
import { launchCluster, MAX_BROKERS_IN_PROCESS, refuseChosenSettings } from '../entry/one-process-cluster';
import { EmbeddedStore } from '../metadata/embedded/embedded-store';
import { silentLogger, type Logger } from '../ports/logger';

export interface ClusterOptions {
  /** From 1, the default, to 16. Their ids start at 1. */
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

/** Starts an empty cluster in this process, on free loopback ports and in a temporary folder. */
export async function startCluster(options: ClusterOptions = {}): Promise<TestCluster> {
  checkOptionNames(CALLER, options, ['brokers', 'settings', 'logger']);
  const brokerCount = options.brokers ?? 1;
  if (!Number.isInteger(brokerCount) || brokerCount < 1 || brokerCount > MAX_BROKERS_IN_PROCESS) {
    throw invalidOption(CALLER, `brokers must be a whole number from 1 to ${MAX_BROKERS_IN_PROCESS}.`);
  }
  const logger = loggerOption(CALLER, options.logger) ?? silentLogger;
  const settings = settingsOption(CALLER, options.settings);
  refuseChosenSettings(settings, 'startBroker');

  const teardown = new Teardown();
  const close = (): Promise<void> => teardown.run();
  try {
    const folder = mkdtempSync(join(tmpdir(), 'millrace-'));
    teardown.add(() => rm(folder, { recursive: true, force: true }));
    if (folder.includes(',')) throw invalidOption(CALLER, `the temporary folder's path can't hold a comma: ${folder}`);
    // The cluster never starts again, so its metadata need not reach the disk.
    const store = new EmbeddedStore();
    teardown.add(() => store.close());
    const cluster = await launchCluster({ brokerCount, settings, folder, firstPort: 0 }, store, logger);
    teardown.add(() => cluster.close());
    const bootstrapServers = cluster.brokers.flatMap((broker) => broker.bootstrapServers);
    return { bootstrapServers, close, [Symbol.asyncDispose]: close };
  } catch (error) {
    await close();
    throw error;
  }
}
