import { Command, Option } from 'commander';
import { MillraceError } from '../base/millrace-error';
import type { SettingEntry } from '../base/settings/setting-table';
import { hostAndPort } from '../broker/settings/listener-types';
import { launchBroker } from '../entry/launch-broker';
import { readPropertiesFile } from '../entry/properties-file';
import { LOG_LEVELS, stderrLogger, STDOUT, writeLine, type LogLevel } from '../platform/logger';
import { stopRequested } from './stop-signals';

const EXAMPLES = `
Examples:
  millrace start
      Listen on 127.0.0.1:9092 and keep the data in ./millrace-data.
  millrace start config/server.properties
      Use a Kafka broker's settings.
  millrace start --override listeners=PLAINTEXT://:19092 --override log.dirs=/var/lib/millrace
      Listen on every interface, with the data elsewhere.

Ctrl-C or SIGTERM stops the broker cleanly. A second one ends it at once.`;

interface StartFlags {
  readonly override?: readonly string[];
  readonly logLevel: LogLevel;
}

export function startCommand(): Command {
  const collect = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];
  return new Command('start')
    .description('run a broker')
    .argument('[server.properties]', "a file of broker settings, under Kafka's names")
    .option('--override <key=value>', 'a setting that wins over the file; repeat it for more', collect)
    .addOption(new Option('--log-level <level>', 'the least that is logged').choices(LOG_LEVELS).default('info'))
    .addHelpText('after', EXAMPLES)
    .action(start);
}

async function start(file: string | undefined, { override = [], logLevel }: StartFlags): Promise<void> {
  const entries = [...(file === undefined ? [] : readPropertiesFile(file)), ...override.map(overrideEntry)];
  const logger = stderrLogger(logLevel);
  const stop = stopRequested(logger);
  const broker = await launchBroker(entries, logger);
  const addresses = broker.listeners.map(({ name, host, port }) => `${name}://${hostAndPort(host || '0.0.0.0', port)}`);
  writeLine(STDOUT, `Millrace is ready on ${addresses.join(', ')}`);
  await stop;
  await broker.close();
  // Left to wind down, Node drops its signal handlers first, and a late echo would turn a clean stop into a kill.
  process.exit(0);
}

function overrideEntry(text: string, index: number): SettingEntry {
  const separator = text.indexOf('=');
  if (separator < 1) {
    const problem = `--override number ${index + 1} must be key=value, like --override num.partitions=3.`;
    throw new MillraceError('INVALID_SETTING', problem);
  }
  return { name: text.slice(0, separator).trim(), value: text.slice(separator + 1), origin: '--override' };
}
