import type { Command } from 'commander';
import { outcomesOf, successesOf } from '../../../client/admin/outcomes';
import { WITH_BATCH_FACTS } from '../../../client/consumer/batch-facts';
import { withConnection, type Connection } from '../../connection/connect';
import type { Terminal } from '../../shell/terminal';
import { consume } from './consume';
import { addFlags, type ConsumerFlags } from './flags';
import { formatterOf } from './formatters';
import { Printer } from './printer';
import { sourceOf } from './source';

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
  const { options, settings, hasGroup } = sourceOf(command, flags);
  const format = await formatterOf(flags, terminal);
  const printer = new Printer(terminal, {
    format,
    skipsFailures: flags.skipMessageOnError ?? false,
    isExact: hasGroup,
  });
  const limits = { maxCount: limitOf(flags.maxMessages), idleMs: limitOf(flags.timeoutMs) };
  const work = async (connection: Connection): Promise<void> => {
    await checkPartition(flags, connection);
    const consumer = connection.client.consumer({ ...options, [WITH_BATCH_FACTS]: true } as typeof options);
    try {
      await consume(consumer, printer, limits, terminal);
    } finally {
      await consumer.close();
      terminal.note(`Processed a total of ${printer.count} messages`);
    }
  };
  await withConnection({ ...flags, commandConfig: undefined }, terminal, work, { overrides: settings });
  if (flags.enableSystestEvents) terminal.print('shutdown_complete');
}

function limitOf(flagValue = -1): number {
  return flagValue < 0 ? Infinity : flagValue;
}

/** A topic that is missing may be created on first use, and is waited for. A partition wouldn't be. */
async function checkPartition({ topic, partition }: ConsumerFlags, { admin }: Connection): Promise<void> {
  if (topic === undefined || partition === undefined) return;
  const count = successesOf(await outcomesOf(admin.describeTopics([topic])))[0]?.partitions.length ?? Infinity;
  if (partition >= count) throw new Error(`${topic} has no partition ${partition}. Its last is ${count - 1}.`);
}
