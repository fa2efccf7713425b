import { InvalidArgumentError, Option, type Command } from 'commander';
import { addConnectionOptions, type ConnectionFlags } from '../../connection/connection-flags';
import { addSettingOptions } from '../../records/properties';
import { MAX_INT32, RepeatableOption, wholeNumber } from '../../shell/options';

export interface ConsumerFlags extends ConnectionFlags {
  readonly topic?: string;
  readonly include?: string;
  readonly whitelist?: string;
  readonly group?: string;
  readonly fromBeginning?: boolean;
  readonly partition?: number;
  readonly offset?: number | 'earliest' | 'latest';
  /** For these two, −1 is no limit. */
  readonly maxMessages?: number;
  readonly timeoutMs?: number;
  readonly isolationLevel?: string;
  readonly formatter?: string;
  readonly formatterConfig?: string;
  readonly formatterProperty?: string[];
  readonly property?: string[];
  readonly keyDeserializer?: string;
  readonly valueDeserializer?: string;
  readonly skipMessageOnError?: boolean;
  readonly enableSystestEvents?: boolean;
  readonly commandProperty?: string[];
  readonly consumerProperty?: string[];
  readonly 'consumer.config'?: string;
}

export function addFlags(command: Command): Command {
  command
    .option('--topic <name>', 'the topic to read')
    .option('--include <pattern>', 'read every topic whose whole name matches this regular expression')
    .option('--whitelist <pattern>', 'the older name of --include')
    .option('--group <id>', 'join this group, and commit what is printed')
    .option('--from-beginning', 'start at the first record, unless the group has an offset')
    .option('--partition <number>', 'read only this partition of --topic, in no group', wholeNumber(0, MAX_INT32))
    .addOption(
      new Option('--offset <offset>', 'where to start in it: a number, earliest or latest')
        .argParser(offsetOf)
        .conflicts('fromBeginning'),
    )
    .option('--max-messages <count>', 'end after this many records', wholeNumber(-1))
    .option('--timeout-ms <ms>', 'end when no record has come for this long', wholeNumber(-1))
    .option('--isolation-level <level>', 'read_committed leaves out aborted and open transactions');
  for (const option of [
    new RepeatableOption('--formatter-property <key=value>', 'what to print of a record, as listed below'),
    new RepeatableOption('--property <key=value>', 'the older name of --formatter-property'),
    new Option('--formatter-config <file>', 'a properties file of the same'),
    new Option('--key-deserializer <class>', "one of Kafka's own, to print keys as numbers, say"),
    new Option('--value-deserializer <class>', 'the same for values'),
    new Option('--formatter <class>', "one of Kafka's own, as listed below"),
  ]) {
    command.addOption(option.conflicts('json'));
  }
  command
    .option('--skip-message-on-error', "warn of a record that can't be formatted, and go on")
    .addOption(new Option('--enable-systest-events', 'print shutdown_complete at the end').conflicts('json'))
    .addOption(new Option('--new-consumer').hideHelp());
  return addConnectionOptions(addSettingOptions(command, 'consumer'));
}

function offsetOf(text: string): ConsumerFlags['offset'] {
  const word = text.toLowerCase();
  if (word === 'earliest' || word === 'latest') return word;
  if (/^\d+$/.test(text) && Number.isSafeInteger(Number(text))) return Number(text);
  throw new InvalidArgumentError('It must be earliest, latest, or a whole number, 0 or more.');
}
