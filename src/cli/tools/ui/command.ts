import { once } from 'node:events';
import { Option, type Command } from 'commander';
import { startConsole } from '../../../ui/server/console-server';
import { withConnection } from '../../connection/connect';
import { addClusterOptions, type ConnectionFlags } from '../../connection/connection-flags';
import { CHILD_FLAG, readyLine } from '../../console/child-messages';
import { consoleFlagsOf, consoleOptions, PASSWORD_VARIABLE } from '../../console/console-flags';
import { explainListening, readConsoleOptions } from '../../console/read-options';
import { logFormatOption, loggerOf, logLevelOption, type LogFlags } from '../../shell/log-flags';
import type { Terminal } from '../../shell/terminal';
import { serveForBroker } from './child-of-broker';
import { addressesIn, stopConsole } from './console-life';

const EXAMPLES = `
Examples:
  millrace ui
      Show the cluster at localhost:9092 on http://127.0.0.1:8080.
  millrace ui --bootstrap-server kafka1:9093 --command-config client.properties --read-only
      Look at a secured cluster, and change nothing.
  millrace ui --host 0.0.0.0 --users-file users.properties --tls-cert console.crt --tls-key console.key
      Serve a team over HTTPS, with logins.
  millrace ui --public-url https://kafka.example.com
      Run behind a reverse proxy, with ${PASSWORD_VARIABLE} set.

It works with any Kafka cluster. Ctrl-C or SIGTERM stops it.`;

interface UiFlags extends ConnectionFlags, LogFlags {
  readonly childOfBroker?: boolean;
}

export function define(command: Command, terminal: Terminal): void {
  for (const option of consoleOptions('--')) command.addOption(option);
  addClusterOptions(command)
    .addOption(logLevelOption())
    .addOption(logFormatOption())
    .addOption(new Option(CHILD_FLAG).hideHelp())
    .addHelpText('after', EXAMPLES)
    .action((flags: UiFlags) => (flags.childOfBroker ? serveForBroker(terminal) : serve(command, flags, terminal)));
}

async function serve(command: Command, flags: UiFlags, terminal: Terminal): Promise<void> {
  const options = readConsoleOptions(consoleFlagsOf(command, '--'), terminal.streams.env);
  const logger = loggerOf(flags);
  await withConnection(
    flags,
    terminal,
    async ({ client, admin, setting }) => {
      const stop = terminal.stopSignal();
      const clusterAddresses = addressesIn(setting('bootstrap.servers'));
      const running = await startConsole({ client, admin, logger }, { ...options, clusterAddresses }).catch(
        (error: unknown) => {
          throw explainListening(error, options, '--');
        },
      );
      await running.warmUp();
      terminal.print(readyLine(running.url));
      if (!stop.aborted) await once(stop, 'abort');
      await stopConsole(running, client);
    },
    { logger },
  );
  // Left to wind down, Node drops its signal handlers first, and a late echo would turn a clean stop into a kill.
  await terminal.finish();
  process.exit(terminal.exitCode);
}
