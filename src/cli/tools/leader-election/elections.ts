import { Option, type Command } from 'commander';
import type { Election, ElectionType } from '../../../client/api/admin-cluster';
import type { TopicPartition } from '../../../client/api/common';
import { comparePartitions, nameOf } from '../../../client/partitions';
import { withConnection } from '../../connection/connect';
import { addConnectionOptions, type ConnectionFlags } from '../../connection/connection-flags';
import { readPartitionList } from '../../files/partition-list';
import { reportingFailures } from '../../shell/failures';
import type { Terminal } from '../../shell/terminal';

export interface ElectionFlags extends ConnectionFlags {
  readonly pathToJsonFile?: string;
  readonly 'admin.config'?: string;
}

interface ElectionRequest {
  readonly type: ElectionType;
  /** Undefined for all. */
  readonly partitions: readonly TopicPartition[] | undefined;
  /** What the two lines of the output start with. */
  readonly headings: { readonly elected: string; readonly notNeeded: string };
}

/** Those that both election tools take. */
export function addElectionOptions(command: Command): Command {
  command.option('--path-to-json-file <file>', 'the partitions: {"partitions":[{"topic":"orders","partition":0}]}');
  return addConnectionOptions(command).addOption(
    new Option('--admin.config <file>', 'the older name of --command-config').conflicts('commandConfig'),
  );
}

export function partitionsInFile({ pathToJsonFile }: ElectionFlags): TopicPartition[] | undefined {
  return pathToJsonFile === undefined ? undefined : readPartitionList(pathToJsonFile, () => ({}));
}

export async function holdElections(flags: ElectionFlags, terminal: Terminal, request: ElectionRequest): Promise<void> {
  const { type, partitions, headings } = request;
  const connection = { ...flags, commandConfig: flags.commandConfig ?? flags['admin.config'] };
  const held = await withConnection(connection, terminal, ({ admin }) =>
    reportingFailures(terminal, admin.electLeaders(type, { partitions })),
  );
  // A partition that needed no election is mentioned only if it was asked for by name.
  const elections = held.filter(({ wasNeeded }) => wasNeeded || partitions !== undefined).sort(comparePartitions);
  if (flags.json) {
    terminal.printJson(elections);
    return;
  }
  const printLine = (heading: string, belongs: (election: Election) => boolean): void => {
    const names = elections.filter(belongs).map(nameOf);
    if (names.length > 0) terminal.print(`${heading} for partitions ${names.join(', ')}`);
  };
  printLine(headings.elected, ({ wasNeeded }) => wasNeeded);
  printLine(headings.notNeeded, ({ wasNeeded }) => !wasNeeded);
}
