import { InvalidArgumentError, Option, type Command } from 'commander';
import { addConnectionOptions, type ConnectionFlags } from '../../connection/connection-flags';
import { MAX_INT32, RepeatableOption, wholeNumber } from '../../shell/options';
import { parseDatetime, parseDuration } from './times';

export interface Flags extends ConnectionFlags {
  readonly validateRegex?: string;
  readonly group?: string[];
  readonly allGroups?: boolean;
  readonly topic?: string[];
  readonly allTopics?: boolean;
  readonly members?: boolean;
  readonly offsets?: boolean;
  /** True without a value. */
  readonly state?: string | true;
  readonly type?: string | true;
  readonly verbose?: boolean;
  readonly toOffset?: number;
  readonly shiftBy?: number;
  /** Both in milliseconds. */
  readonly toDatetime?: number;
  readonly byDuration?: number;
  readonly fromFile?: string;
  readonly execute?: boolean;
  readonly dryRun?: boolean;
  readonly export?: boolean;
  readonly timeout?: number;
}

export const ACTIONS = [
  '--list',
  '--describe',
  '--delete',
  '--delete-offsets',
  '--reset-offsets',
  '--validate-regex',
] as const;

export const RESET_WAYS = [
  '--to-earliest',
  '--to-latest',
  '--to-current',
  '--to-offset',
  '--shift-by',
  '--to-datetime',
  '--by-duration',
  '--from-file',
] as const;

/** An action also takes the flags that only repeat what it does anyway. */
export const ACTIONS_OF_FLAG = {
  '--group': ['--describe', '--delete', '--delete-offsets', '--reset-offsets'],
  '--all-groups': ['--list', '--describe', '--delete', '--reset-offsets'],
  '--topic': ['--delete-offsets', '--reset-offsets'],
  '--all-topics': ['--list', '--describe', '--delete', '--reset-offsets'],
  '--members': ['--describe'],
  '--offsets': ['--describe'],
  '--state': ['--list', '--describe'],
  '--type': ['--list'],
  '--execute': ['--reset-offsets', '--delete', '--delete-offsets'],
  ...Object.fromEntries([...RESET_WAYS, '--dry-run', '--export'].map((flag) => [flag, ['--reset-offsets']])),
};

export function addFlags(command: Command): Command {
  command
    .optionsGroup('Actions:')
    .option('--list', 'list the consumer groups')
    .option('--describe', "show groups' offsets and lag, their members or their state")
    .option('--reset-offsets', 'move the offsets of groups that have no members; a dry run without --execute')
    .option('--delete', 'delete groups that have no members, with their offsets')
    .option('--delete-offsets', "delete one group's offsets in topics that it doesn't subscribe to")
    .option('--validate-regex <regex>', 'check a subscription pattern against the syntax of RE2')
    .optionsGroup('What to act on:')
    .addOption(new RepeatableOption('--group <id>', 'a group'))
    .addOption(new Option('--all-groups', 'every consumer group').conflicts('group'))
    .addOption(new RepeatableOption('--topic <name[:0,1,…]>', 'a topic, or some of its partitions'))
    .addOption(new Option('--all-topics', 'every partition in which the group has an offset').conflicts('topic'))
    .optionsGroup('What to show:')
    .addOption(new Option('--offsets', 'with --describe: offsets and lag, the default').conflicts(['members', 'state']))
    .addOption(new Option('--members', 'with --describe: the members').conflicts('state'))
    .option('--state [states]', 'with --describe: the state; with --list: a column, or a filter like stable,empty')
    .option('--type [types]', 'with --list: a column, or a filter like classic,consumer')
    .option('--verbose', 'with --describe: epochs and assignments too');
  addResetWays(command)
    .option('--to-current', 'where the group is, or the end if it has no offset')
    .option('--from-file <file>', 'the offsets in a CSV file, as --export writes it')
    .optionsGroup('How to reset:')
    .option('--dry-run', 'only show the new offsets')
    .addOption(new Option('--execute', 'commit them').conflicts('dryRun'))
    .addOption(new Option('--export', 'print them as CSV').conflicts('json'))
    .optionsGroup('Options:')
    .option('--timeout <ms>', 'how long to wait for each answer; by default 15000', wholeNumber(1, MAX_INT32))
    // Kafka 0.9 needed it to look for groups on the brokers, as all do now.
    .addOption(new Option('--new-consumer').hideHelp());
  return addConnectionOptions(command);
}

/** Those that a streams application's reset has too. */
export function addResetWays(command: Command): Command {
  return command
    .optionsGroup('Where to reset to:')
    .option('--to-earliest', 'the start of the log')
    .option('--to-latest', 'the end of the log')
    .option('--to-offset <offset>', 'this offset', offsetCount)
    .option('--shift-by <count>', 'this far forward, or back if negative', offsetCount)
    .option(
      '--to-datetime <time>',
      'the first record since 2026-03-01T09:30:00.000, in UTC unless it has a zone',
      parseDatetime,
    )
    .option('--by-duration <duration>', 'the first record of the last PT15M, P2DT12H or the like', parseDuration);
}

/** Any size will do, since the result is brought within the log. */
function offsetCount(text: string): number {
  if (!/^[-+]?\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Math.max(Number.MIN_SAFE_INTEGER, Math.min(Number(text), Number.MAX_SAFE_INTEGER));
}
