import { Option, type Command } from 'commander';
import type { RunningBroker } from '../../entry/broker-options';
import type { Logger } from '../../ports/logger';
import { isGiven } from '../shell/options';
import { consoleFlagsOf, consoleOptions } from './console-flags';

/** What a command that runs brokers has of its console. */
export interface BrokerConsole {
  /** Once the brokers are ready. It resolves only if the console can't start with what it was given. */
  start(listeners: RunningBroker['listeners']): Promise<Error>;
  close(): Promise<void>;
}

const NO_CONSOLE: BrokerConsole = { start: () => new Promise(() => undefined), close: () => Promise.resolve() };

export function addUiOptions(command: Command): Command {
  const options = [
    new Option('--ui', 'also run the web console, in a process of its own'),
    new Option('--no-ui', 'undo an earlier --ui, such as that of npm start'),
    ...consoleOptions('--ui-'),
    new Option(
      '--ui-command-config <file>',
      'a properties file of its client settings, such as those for TLS and SASL',
    ),
  ];
  for (const option of options) command.addOption(option.helpGroup('Console:'));
  return command;
}

/** Before the brokers start, so that a wrong flag doesn't make one join its cluster only to leave it. */
export async function prepareConsole(command: Command, logger: Logger): Promise<BrokerConsole> {
  const { ui, uiCommandConfig } = command.opts<{ ui?: boolean; uiCommandConfig?: string }>();
  if (ui === true) {
    const { ConsoleProcess } = await import('./console-process');
    return ConsoleProcess.prepare(consoleFlagsOf(command, '--ui-'), uiCommandConfig, command.opts(), logger);
  }
  const stray = command.options.find(({ long = '' }) => long.startsWith('--ui-') && isGiven(command, long));
  if (stray !== undefined && ui === undefined) throw new Error(`${stray.long ?? ''} needs --ui.`);
  return NO_CONSOLE;
}
