import { InvalidArgumentError, Option, type Command } from 'commander';
import { NAMED_TIMES, TIME_NAMES } from '../../../client/admin/records';
import type { OffsetSpec } from '../../../client/api/admin-topics';
import { nameOf } from '../../../client/partitions';
import { withConnection } from '../../connection/connect';
import { addConnectionOptions, type ConnectionFlags } from '../../connection/connection-flags';
import { reportingFailures } from '../../shell/failures';
import { refuseHiddenTopics } from '../../shell/hidden-topics';
import type { Terminal } from '../../shell/terminal';
import { partitionFilter, type FilterFlags } from './partition-filter';

const EXAMPLES = `
Examples:
  millrace get-offsets --topic orders
  millrace get-offsets --topic orders --partitions 0,1 --time earliest
  millrace get-offsets --topic-partitions 'orders:0-3,audit.*:0' --time 1767225600000
  millrace get-offsets --exclude-internal-topics --json`;

const TIMES = `milliseconds since 1970, or ${TIME_NAMES.map((name) => `${name} (${NAMED_TIMES[name]})`).join(', ')}`;

interface Flags extends ConnectionFlags, FilterFlags {
  readonly time?: OffsetSpec;
  readonly excludeInternalTopics?: boolean;
  readonly brokerList?: string;
}

export function define(command: Command, terminal: Terminal): void {
  command
    .option('--topic <pattern>', 'a name or a regular expression; by default every topic')
    .option('--partitions <0,1,…>', 'only these partitions')
    .addOption(
      new Option(
        '--topic-partitions <pattern:range,…>',
        'topics with their partitions; a range is like 1, 0-3 (without 3), 2- or -4',
      ).conflicts(['topic', 'partitions']),
    )
    .option('--time <when>', `${TIMES}; by default latest`, offsetSpec)
    .option('--exclude-internal-topics', 'leave out __consumer_offsets and its like')
    .addOption(
      new Option('--broker-list <host:port,…>', 'an older name of --bootstrap-server').conflicts([
        'bootstrapServer',
        'zookeeper',
      ]),
    )
    // Kafka 2 took these two and did nothing with them.
    .addOption(new Option('--offsets <count>').hideHelp())
    .addOption(new Option('--max-wait-ms <ms>').hideHelp());
  addConnectionOptions(command)
    .addHelpText('after', EXAMPLES)
    .action((flags: Flags) =>
      getOffsets({ ...flags, bootstrapServer: flags.bootstrapServer ?? flags.brokerList }, terminal),
    );
}

function offsetSpec(text: string): OffsetSpec {
  const named = TIME_NAMES.find((name) => text === name || text === String(NAMED_TIMES[name]));
  if (named !== undefined) return named;
  // Scripts pass Java's largest long for a time after every record.
  if (/^\d+$/.test(text)) return { timestamp: Math.min(Number(text), Number.MAX_SAFE_INTEGER) };
  throw new InvalidArgumentError(`It must be ${TIMES}.`);
}

async function getOffsets(flags: Flags, terminal: Terminal): Promise<void> {
  const isWanted = partitionFilter(flags);
  await withConnection(flags, terminal, async ({ admin }) => {
    const topics = await admin.listTopics({ includeInternal: !flags.excludeInternalTopics });
    const partitions = topics
      .flatMap(({ topic, partitionCount }) =>
        Array.from({ length: partitionCount }, (_, partition) => ({ topic, partition })),
      )
      .filter(isWanted)
      // As text, like Kafka's tool: partition 10 comes before partition 2.
      .sort((left, right) => (nameOf(left) < nameOf(right) ? -1 : 1));
    if (partitions.length === 0) {
      const named = flags.topic ?? flags.topicPartitions ?? '';
      await refuseHiddenTopics(
        admin,
        named.split(',').map((each) => each.replace(/:.*/, '')),
      );
      throw new Error('No partition matches. `millrace topics --describe` shows them all.');
    }
    const found = await reportingFailures(terminal, admin.listOffsets(partitions, flags.time ?? 'latest'));
    if (flags.json) {
      terminal.printJson(found);
      return;
    }
    for (const { topic, partition, offset } of found) {
      if (offset !== null) terminal.print(`${topic}:${partition}:${offset}`);
    }
  });
}
