import { Option, type Command } from 'commander';

export const BOOTSTRAP_VARIABLE = 'MILLRACE_BOOTSTRAP_SERVER';
export const DEFAULT_PORT = 9092;
export const DEFAULT_BOOTSTRAP_SERVER = `localhost:${DEFAULT_PORT}`;

export interface ConnectionFlags {
  readonly bootstrapServer?: string | undefined;
  readonly zookeeper?: string | undefined;
  readonly listener?: string | undefined;
  readonly commandConfig?: string | undefined;
  readonly json?: boolean | undefined;
}

/** What every tool that talks to a cluster takes. Add them last, so that the help starts with the tool's own. */
export function addConnectionOptions(command: Command): Command {
  return addClusterOptions(command.option('--json', 'print JSON'));
}

/** The same, for a command that prints no results. */
export function addClusterOptions(command: Command): Command {
  return command
    .option(
      '--bootstrap-server <host:port,…>',
      `brokers to connect to; by default $${BOOTSTRAP_VARIABLE}, or ${DEFAULT_BOOTSTRAP_SERVER}`,
    )
    .addOption(
      new Option('--zookeeper <host:port/chroot>', "find the brokers in the cluster's ZooKeeper instead").conflicts(
        'bootstrapServer',
      ),
    )
    .option('--listener <name>', "with --zookeeper: which of the brokers' listeners; by default, as security.protocol")
    .option('--command-config <file>', 'a properties file of client settings, such as those for TLS and SASL');
}
