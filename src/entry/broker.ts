import { stderrLogger } from '../platform/logger';
import type { BrokerOptions, RunningBroker } from './broker-options';
import { checkOptionNames, settingsOption } from './check-options';
import { loggerOption, propertiesFileOption } from './common-options';
import { launchBroker } from './launch-broker';

export type { BrokerOptions, RunningBroker } from './broker-options';

/** Starts a broker in this process, and resolves once it accepts connections. A failed start leaves nothing open. */
export async function startBroker(options: BrokerOptions = {}): Promise<RunningBroker> {
  checkOptionNames('startBroker', options, ['propertiesFile', 'settings', 'logger']);
  const logger = loggerOption('startBroker', options.logger) ?? stderrLogger('warn');
  const overrides = settingsOption('startBroker', options.settings);
  const fromFile = propertiesFileOption('startBroker', options.propertiesFile);
  const { image, storage, stop, ...running } = await launchBroker([...fromFile, ...overrides], logger);
  return running;
}
