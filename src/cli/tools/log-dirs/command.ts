import type { Command } from 'commander';
import type { LogDir } from '../../../client/api/admin-cluster';
import { withConnection, type Connection } from '../../connection/connect';
import { addConnectionOptions, type ConnectionFlags } from '../../connection/connection-flags';
import { reportingFailures } from '../../shell/failures';
import { chosenFlag, MAX_INT32, wholeNumber } from '../../shell/options';
import type { Terminal } from '../../shell/terminal';

const EXAMPLES = `
Examples:
  millrace log-dirs --describe
  millrace log-dirs --describe --broker-list 1,2 --topic-list orders,payments
  millrace log-dirs --describe --json`;

/** What Kafka's tool names as the error of an offline folder. */
const STORAGE_ERROR = 'org.apache.kafka.common.errors.KafkaStorageException';

interface Flags extends ConnectionFlags {
  readonly brokerList?: number[];
  readonly topicList?: string[];
}

export function define(command: Command, terminal: Terminal): void {
  command
    .option('--describe', 'show each data folder with its replicas')
    .option('--broker-list <id,…>', 'only these brokers', (text) => itemsOf(text).map(wholeNumber(0, MAX_INT32)))
    .option('--topic-list <topic,…>', 'only the replicas of these topics', itemsOf);
  addConnectionOptions(command)
    .addHelpText('after', EXAMPLES)
    .action(async (flags: Flags) => {
      chosenFlag(command, ['--describe']);
      await withConnection(flags, terminal, (connection) => describe(flags, connection, terminal));
    });
}

function itemsOf(text: string): string[] {
  return text.split(',').flatMap((item) => item.trim() || []);
}

async function describe(flags: Flags, { admin, cluster }: Connection, terminal: Terminal): Promise<void> {
  const { brokerList = [], topicList = [] } = flags;
  const liveIds = cluster.brokers.map(({ id }) => id);
  const absentIds = brokerList.filter((id) => !liveIds.includes(id));
  if (absentIds.length > 0) {
    throw new Error(`--broker-list has ${absentIds.join(',')}, but the live brokers are ${liveIds.join(',')}.`);
  }
  const brokerIds = liveIds.filter((id) => brokerList.length === 0 || brokerList.includes(id));
  if (!flags.json) terminal.print('Querying brokers for log directories information');
  const folders = (await reportingFailures(terminal, admin.describeLogDirs({ brokerIds })))
    .map((folder) => ({
      ...folder,
      replicas: folder.replicas.filter(({ topic }) => topicList.length === 0 || topicList.includes(topic)),
    }))
    .sort((left, right) => left.brokerId - right.brokerId || (left.path < right.path ? -1 : 1));
  if (flags.json) {
    terminal.printJson(folders);
    return;
  }
  const answeredIds = [...new Set(folders.map(({ brokerId }) => brokerId))];
  terminal.print(`Received log directory information from brokers ${answeredIds.join(',')}`);
  const brokers = answeredIds.map((broker) => ({
    broker,
    logDirs: folders.filter(({ brokerId }) => brokerId === broker).map(inKafkasForm),
  }));
  terminal.printJson({ brokers, version: 1 });
}

function inKafkasForm({ path, isOnline, replicas }: LogDir): object {
  const partitions = replicas.map(({ topic, partition, sizeBytes, offsetLag, isFuture }) => ({
    partition: `${topic}-${partition}`,
    size: sizeBytes,
    offsetLag,
    isFuture,
  }));
  return { partitions, error: isOnline ? null : STORAGE_ERROR, logDir: path };
}
