import { Option, type Command } from 'commander';
import type { SettingEntry } from '../../../base/settings/setting-table';
import { addConnectionOptions, type ConnectionFlags } from '../../connection/connection-flags';
import { addSettingOptions, entriesOf } from '../../records/properties';
import { RepeatableOption } from '../../shell/options';

export interface ProducerFlags extends ConnectionFlags, Readonly<Record<string, unknown>> {
  readonly topic: string;
  readonly sync?: boolean;
  readonly lineReader?: string;
  readonly readerConfig?: string;
  readonly readerProperty?: string[];
  readonly property?: string[];
  readonly commandProperty?: string[];
  readonly producerProperty?: string[];
  readonly 'producer.config'?: string;
}

/** Each stands for a client setting. Of two for the same one, the later here wins. */
const SETTING_FLAGS: readonly (readonly [flags: string, setting: string, description: string])[] = [
  ['--compression-codec [codec]', 'compression.type', 'none, gzip, snappy, lz4 or zstd; gzip if none is named'],
  ['--request-required-acks <acks>', 'acks', 'who must have a record: all (or -1), 1 or 0'],
  ['--timeout <ms>', 'linger.ms', 'how long a batch waits to fill'],
  ['--batch-size <bytes>', 'batch.size', 'the size at which a batch leaves'],
  ['--max-partition-memory-bytes <bytes>', 'batch.size', 'the older name of --batch-size'],
  ['--max-memory-bytes <bytes>', 'buffer.memory', 'the memory for unacknowledged records'],
  ['--max-block-ms <ms>', 'max.block.ms', 'how long a record waits for memory, or for its topic'],
  ['--message-send-max-retries <count>', 'retries', 'how often a batch may be sent again'],
  ['--retry-backoff-ms <ms>', 'retry.backoff.ms', 'the pause before that'],
  ['--request-timeout-ms <ms>', 'request.timeout.ms', 'how long to wait for a reply'],
  ['--metadata-expiry-ms <ms>', 'metadata.max.age.ms', 'how often to look for new partitions and leaders'],
  ['--socket-buffer-size <bytes>', 'send.buffer.bytes', "the socket's send buffer"],
];

export function addFlags(command: Command): Command {
  command
    .requiredOption('--topic <name>', 'the topic to send to')
    .addOption(new RepeatableOption('--reader-property <key=value>', 'how to read a line, as listed below'))
    .addOption(new RepeatableOption('--property <key=value>', 'the older name of --reader-property'))
    .option('--reader-config <file>', 'a properties file of the same')
    .option('--line-reader <class>', "only Kafka's own LineMessageReader, which is the default")
    .option('--sync', 'wait for each record to be acknowledged, and stop at the first that fails');
  for (const [flags, setting, description] of SETTING_FLAGS) command.option(flags, `${description} (${setting})`);
  addSettingOptions(command, 'producer').addOption(
    new Option('--broker-list <host:port,…>', 'the older name of --bootstrap-server').conflicts('zookeeper'),
  );
  return addConnectionOptions(command);
}

/** A later one wins. */
export function clientSettingsOf(flags: ProducerFlags): SettingEntry[] {
  const ofFlags = [...SETTING_FLAGS, ['--broker-list', 'bootstrap.servers'] as const].flatMap(([spelling, name]) => {
    const option = new Option(spelling);
    const given = flags[option.attributeName()] as string | true | undefined;
    if (given === undefined) return [];
    const value = given === true || (option.optional && given === '') ? 'gzip' : given;
    return { name, value, origin: `--${option.name()}` };
  });
  const byFlag = { '--producer-property': flags.producerProperty, '--command-property': flags.commandProperty };
  return [...entriesOf(flags.commandConfig ?? flags['producer.config'], byFlag, 'acks=all'), ...ofFlags];
}
