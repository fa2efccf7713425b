import type { Command } from 'commander';
import { WITH_BATCH_FACTS } from '../../../client/consumer/batch-facts';
import { withConnection, type Connection } from '../../connection/connect';
import { checkPartitions } from '../../records/partition-check';
import type { Terminal } from '../../shell/terminal';
import { consume, type Job } from './consume';
import { addFlags, type ConsumerFlags } from './flags';
import { formatterOf } from './formatters';
import { Printer } from './printer';
import { sourceOf } from './source';
import { Uncommitted } from './uncommitted';

const MORE_HELP = `
Formatter properties, with their defaults:
  print.timestamp  print.partition  print.offset  print.epoch  print.headers  print.key  (all false)
  print.value=true  key.separator=<tab>  line.separator=<newline>  headers.separator=,  null.literal=null
  key.deserializer  value.deserializer  headers.deserializer

Formatters:
  DefaultMessageFormatter, NoOpMessageFormatter, and for the internal topics OffsetsMessageFormatter,
  GroupMetadataMessageFormatter and TransactionLogMessageFormatter

Examples:
  millrace console-consumer --topic orders --from-beginning
  millrace console-consumer --topic orders --group audit --formatter-property print.key=true
  millrace console-consumer --topic orders --partition 0 --offset 42 --max-messages 1 --json
  millrace console-consumer --topic counts --value-deserializer LongDeserializer`;

export function define(command: Command, terminal: Terminal): void {
  addFlags(command)
    .addHelpText('after', MORE_HELP)
    .action((flags: ConsumerFlags) => printRecords(command, flags, terminal));
}

async function printRecords(command: Command, flags: ConsumerFlags, terminal: Terminal): Promise<void> {
  const { options, settings, commits } = sourceOf(command, flags);
  const format = await formatterOf(flags, terminal);
  const printer = new Printer(terminal, {
    format,
    skipsFailures: flags.skipMessageOnError ?? false,
    isExact: commits,
  });
  const limits = { maxCount: limitOf(flags.maxMessages), idleMs: limitOf(flags.timeoutMs) };
  const work = async (connection: Connection): Promise<void> => {
    for (const { topic, partition } of options.partitions ?? []) await checkPartitions(connection, topic, [partition]);
    const uncommitted = new Uncommitted();
    const ownOptions = { ...options, interceptors: [uncommitted], [WITH_BATCH_FACTS]: true };
    const consumer = connection.client.consumer(ownOptions as typeof options);
    const onPrinted: Job['onPrinted'] = (records) => commits && uncommitted.notePrinted(records);
    try {
      await consume(consumer, { ...limits, printer, onPrinted, onIdle: connection.checkAlive }, terminal);
    } finally {
      await consumer.close();
      terminal.note(`Processed a total of ${printer.count} messages`);
    }
    uncommitted.check();
  };
  await withConnection({ ...flags, commandConfig: undefined }, terminal, work, { overrides: settings });
  if (flags.enableSystestEvents) terminal.print('shutdown_complete');
}

function limitOf(flagValue = -1): number {
  return flagValue < 0 ? Infinity : flagValue;
}
