import { InvalidArgumentError, type Command } from 'commander';
import { randomUuid } from '../../../base/uuid';
import { checkTopic } from '../../../client/arguments';
import { systemRandom } from '../../../platform/random';
import { withConnection } from '../../connection/connect';
import { addLoadOptions, commandProperties, olderName, settingOf, type LoadFlags } from '../../load-tests/load-flags';
import { chosenFlag, keyValueEntries, MAX_INT32, needed, wholeNumber } from '../../shell/options';
import type { Terminal } from '../../shell/terminal';
import { MAX_RECORD_BYTES, payloadsOf, type PayloadFlags } from './payloads';
import { runProducerTest } from './producer-test';

const TOOL = 'producer-perf-test';

const EXAMPLES = `
Give one of --record-size, --payload-file and --payload-monotonic.

Examples:
  millrace producer-perf-test --topic load --num-records 1000000 --record-size 100 --throughput -1
  millrace producer-perf-test --topic load --num-records 60000 --throughput 1000 --warmup-records 10000 \\
    --payload-file orders.ndjson --command-property acks=1 compression.type=lz4`;

interface Flags extends LoadFlags, PayloadFlags {
  readonly topic?: string;
  readonly numRecords?: number;
  readonly throughput?: number;
  readonly warmupRecords: number;
  readonly transactionalId?: string;
  readonly transactionDurationMs?: number;
  readonly producerProps?: string[];
  readonly 'producer.config'?: string;
}

export function define(command: Command, terminal: Terminal): void {
  command
    .option('--topic <topic>', 'where to send')
    .option('--num-records <count>', 'how many to send', wholeNumber(1))
    .option('--throughput <records>', 'at most so many a second, or -1 for no limit', throughputOf)
    .option('--record-size <bytes>', 'send values of so many random capitals', wholeNumber(1, MAX_RECORD_BYTES))
    .option('--payload-file <file>', 'send lines of this text file, chosen at random')
    .option('--payload-delimiter <pattern>', 'a regular expression that splits the file, in place of line ends')
    .option('--payload-monotonic', 'send the numbers 0, 1, 2 and so on')
    .option('--warmup-records <count>', 'add a summary that leaves out the first so many', wholeNumber(0), 0)
    .option('--transactional-id <id>', 'send in transactions, under this id')
    .option(
      '--transaction-duration-ms <ms>',
      'send in transactions this long; 3000 by default',
      wholeNumber(1, MAX_INT32),
    );
  addLoadOptions(command, 'producer')
    .addOption(olderName('--producer-props <key=value...>', '--command-property'))
    .addHelpText('after', EXAMPLES)
    .action(async (flags: Flags) => {
      chosenFlag(command, ['--record-size', '--payload-file', '--payload-monotonic']);
      await run(flags, terminal);
    });
}

function throughputOf(text: string): number {
  const rate = Number(text);
  if (!Number.isFinite(rate) || rate === 0) throw new InvalidArgumentError('It must be above 0, or -1 for no limit.');
  return rate < 0 ? Infinity : rate;
}

async function run(flags: Flags, terminal: Terminal): Promise<void> {
  const topic = checkTopic('--topic', needed(flags.topic, '--topic', TOOL));
  const recordCount = needed(flags.numRecords, '--num-records', TOOL);
  const recordsPerSecond = needed(flags.throughput, '--throughput (-1 for no limit)', TOOL);
  if (flags.warmupRecords >= recordCount) throw new Error('--warmup-records must be fewer than --num-records.');
  const overrides = [
    ...keyValueEntries('--producer-props', flags.producerProps, 'acks=1'),
    ...commandProperties(flags),
    ...settingOf('--transactional-id', 'transactional.id', flags.transactionalId),
  ];
  const defaults = {
    'client.id': 'perf-producer-client',
    ...(flags.transactionDurationMs && { 'transactional.id': `performance-producer-${randomUuid(systemRandom)}` }),
  };
  const plan = {
    topic,
    recordCount,
    recordsPerSecond,
    payloadAt: payloadsOf(flags, recordCount, (line) => flags.json ?? terminal.print(line)),
    warmupCount: flags.warmupRecords,
    transactionMs: flags.transactionDurationMs ?? 3000,
    reportingIntervalMs: flags.reportingInterval,
    printsMetrics: flags.printMetrics === true,
    isJson: flags.json === true,
  };
  const connectionFlags = { ...flags, commandConfig: flags.commandConfig ?? flags['producer.config'] };
  await withConnection(connectionFlags, terminal, (connection) => runProducerTest(plan, connection, terminal), {
    defaults,
    overrides,
  });
}
