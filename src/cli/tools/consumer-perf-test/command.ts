import { randomInt } from 'node:crypto';
import { Option, type Command } from 'commander';
import { withConnection } from '../../connection/connect';
import { addLoadOptions, commandProperties, olderName, settingOf, type LoadFlags } from '../../load-tests/load-flags';
import { chosenFlag, MAX_INT32, namePattern, needed, wholeNumber } from '../../shell/options';
import type { Terminal } from '../../shell/terminal';
import { runConsumerTest } from './consumer-test';
import { dateFormat } from './date-format';

const EXAMPLES = `
Examples:
  millrace consumer-perf-test --topic load --num-records 1000000
  millrace consumer-perf-test --include 'load-.*' --num-records 50000000 --show-detailed-stats`;

const DEFAULTS = { 'client.id': 'perf-consumer-client', 'check.crcs': 'false' };

interface Flags extends LoadFlags {
  readonly topic?: string;
  readonly include?: string;
  readonly numRecords?: number;
  readonly messages?: number;
  readonly group?: string;
  readonly fromLatest?: boolean;
  readonly timeout: number;
  readonly fetchSize?: number;
  readonly socketBufferSize?: number;
  readonly showDetailedStats?: boolean;
  readonly hideHeader?: boolean;
  readonly dateFormat: string;
  readonly brokerList?: string;
  readonly 'consumer.config'?: string;
  readonly threads?: string;
  readonly numFetchThreads?: string;
}

export function define(command: Command, terminal: Terminal): void {
  command
    .option('--topic <topic>', 'what to read')
    .option('--include <pattern>', 'or every topic whose whole name matches this regular expression')
    .option('--num-records <count>', 'stop after so many', wholeNumber(1))
    .option('--timeout <ms>', 'or when none has come for so long', wholeNumber(0, MAX_INT32), 10_000)
    .option('--group <id>', 'read as this group, and move its offsets; by default a new one')
    .option('--from-latest', 'start at the end, where the group has no offset')
    .option('--fetch-size <bytes>', 'sets max.partition.fetch.bytes', wholeNumber(1, MAX_INT32))
    .option('--socket-buffer-size <bytes>', 'sets receive.buffer.bytes', wholeNumber(-1, MAX_INT32))
    .option('--show-detailed-stats', 'print a line for each interval in place of the summary')
    .option('--hide-header', 'leave out the names of the columns')
    .option('--date-format <pattern>', "how to print times, in Java's letters", 'yyyy-MM-dd HH:mm:ss:SSS');
  addLoadOptions(command, 'consumer')
    .addOption(olderName('--messages <count>', '--num-records').argParser(wholeNumber(1)))
    .addOption(olderName('--broker-list <host:port,…>', '--bootstrap-server').conflicts('zookeeper'))
    .addOption(new Option('--threads <count>').hideHelp())
    .addOption(new Option('--num-fetch-threads <count>').hideHelp())
    .addOption(new Option('--new-consumer').hideHelp())
    .addHelpText('after', EXAMPLES)
    .action(async (flags: Flags) => {
      chosenFlag(command, ['--topic', '--include']);
      await run(flags, terminal);
    });
}

async function run(flags: Flags, terminal: Terminal): Promise<void> {
  const plan = {
    topic: flags.topic ?? namePattern('--include', flags.include ?? ''),
    recordCount: needed(flags.numRecords ?? flags.messages, '--num-records', 'consumer-perf-test'),
    groupId: flags.group ?? `perf-consumer-${randomInt(2 ** 47)}`,
    autoOffsetReset: flags.fromLatest ? 'latest' : 'earliest',
    timeoutMs: flags.timeout,
    reportingIntervalMs: flags.reportingInterval,
    isDetailed: flags.showDetailedStats === true,
    showsHeader: !flags.hideHeader,
    formatDate: dateFormat(flags.dateFormat),
    printsMetrics: flags.printMetrics === true,
    isJson: flags.json === true,
  } as const;
  const overrides = [
    ...commandProperties(flags),
    ...settingOf('--fetch-size', 'max.partition.fetch.bytes', flags.fetchSize),
    ...settingOf('--socket-buffer-size', 'receive.buffer.bytes', flags.socketBufferSize),
  ];
  if ((flags.threads ?? flags.numFetchThreads) !== undefined) {
    terminal.warn(
      '--threads and --num-fetch-threads have no effect. For more consumers, run several with one --group.',
    );
  }
  const connectionFlags = {
    ...flags,
    bootstrapServer: flags.bootstrapServer ?? flags.brokerList,
    commandConfig: flags.commandConfig ?? flags['consumer.config'],
  };
  await withConnection(connectionFlags, terminal, (connection) => runConsumerTest(plan, connection, terminal), {
    defaults: DEFAULTS,
    overrides,
  });
}
