import { Option, type Command } from 'commander';
import { version } from '../../../../package.json';
import { MAX_INT16 } from '../../../client/admin/admin-arguments';
import { withConnection, type Work } from '../../connection/connect';
import { addConnectionOptions, type ConnectionFlags } from '../../connection/connection-flags';
import { isGiven, MAX_INT32, refuseRepeatedOptions, wholeNumber } from '../../shell/options';
import type { Terminal } from '../../shell/terminal';
import { abort, forceTerminate } from './endings';
import { findHanging } from './find-hanging';
import { describe, describeProducers, list } from './views';

const EXAMPLES = {
  list: 'list --duration-filter 60000',
  describe: 'describe --transactional-id transfers',
  'describe-producers': 'describe-producers --topic orders --partition 0',
  'find-hanging': 'find-hanging --broker-id 1',
  abort: 'abort --topic orders --partition 0 --start-offset 42',
  forceTerminateTransaction: 'forceTerminateTransaction --transactionalId transfers',
};

/** Checks its flags, and gives what is to be done once connected. */
type Action<Flags> = (flags: Flags, terminal: Terminal) => Work;

export function define(command: Command, terminal: Terminal): void {
  const examplesOf = (lines: string[]): string =>
    ['\nExamples:', ...lines.map((line) => `  millrace transactions ${line}`)].join('\n');
  addConnectionOptions(command)
    .version(version, '-v', 'show the version')
    .addHelpText('after', examplesOf(Object.values(EXAMPLES)));

  const add = <Flags>(name: keyof typeof EXAMPLES, summary: string, action: Action<Flags>, options: Option[]): void => {
    const subcommand = command.command(name).description(summary);
    for (const option of options) subcommand.addOption(option);
    addConnectionOptions(subcommand)
      .addHelpText('after', examplesOf([EXAMPLES[name]]))
      .action(() => {
        const flags = mergedFlags(command, subcommand);
        return withConnection(flags, terminal, action(flags as Flags, terminal));
      });
    refuseRepeatedOptions(subcommand);
  };

  add('list', 'list the transactional ids, with their states', list, [
    numberOption('--duration-filter <ms>', 'only those whose transaction began longer ago', Number.MIN_SAFE_INTEGER),
    new Option('--transactional-id-pattern <regex>', 'only ids that match this RE2 expression as a whole'),
  ]);
  add('describe', "show a transactional id's producer and transaction", describe, [
    new Option('--transactional-id <id>', 'the id to show').makeOptionMandatory(),
  ]);
  add(
    'describe-producers',
    "show a partition's producers, and where their open transactions start",
    describeProducers,
    [
      ...partitionOptions(true),
      numberOption('--broker-id <id>', "ask this broker's replica and not the leader", 0, MAX_INT32),
    ],
  );
  add('find-hanging', 'find open transactions that no coordinator will end', findHanging, [
    ...partitionOptions(false),
    numberOption('--broker-id <id>', "search this broker's replicas and not the leaders", 0, MAX_INT32),
    numberOption('--max-transaction-timeout <minutes>', 'pass over those with a later write', 0, MAX_INT32).default(15),
  ]);
  add('abort', 'abort a hanging transaction in one partition', abort, [
    ...partitionOptions(true),
    numberOption('--start-offset <offset>', 'where the transaction starts', 0).conflicts([
      'producerId',
      'producerEpoch',
      'coordinatorEpoch',
    ]),
    numberOption('--producer-id <id>', 'with the next two, in the place of --start-offset', 0),
    numberOption('--producer-epoch <epoch>', "the producer's epoch", 0, MAX_INT16),
    numberOption('--coordinator-epoch <epoch>', "the coordinator's epoch, or -1", -1, MAX_INT32),
  ]);
  add('forceTerminateTransaction', 'abort a live transaction everywhere, and shut out its producer', forceTerminate, [
    new Option('--transactionalId, --transactional-id <id>', "the producer's id").makeOptionMandatory(),
  ]);
}

function numberOption(flags: string, description: string, min: number, max?: number): Option {
  return new Option(flags, description).argParser(wholeNumber(min, max));
}

function partitionOptions(areNeeded: boolean): Option[] {
  return [
    new Option('--topic <name>', areNeeded ? 'the topic' : 'only in this topic'),
    numberOption('--partition <number>', 'its partition', 0, MAX_INT32),
  ].map((option) => option.makeOptionMandatory(areNeeded));
}

/** Kafka's tool takes the connection's flags before the action. Here they may come after it too. */
function mergedFlags(command: Command, subcommand: Command): ConnectionFlags {
  for (const { long, required } of command.options) {
    const isTwice = required && long !== undefined && isGiven(command, long) && isGiven(subcommand, long);
    if (isTwice) throw new Error(`${long} is given more than once.`);
  }
  const flags = subcommand.optsWithGlobals<ConnectionFlags>();
  if (flags.zookeeper !== undefined && flags.bootstrapServer !== undefined) {
    throw new Error("--zookeeper and --bootstrap-server can't be used together.");
  }
  return flags;
}
