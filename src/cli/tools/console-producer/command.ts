import type { Command } from 'commander';
import { quoted } from '../../../base/settings/quoted';
import { invalidEntry, type SettingEntry } from '../../../base/settings/setting-table';
import type { Partitioner } from '../../../client/api/producer';
import { checkTopic } from '../../../client/arguments';
import { hasCode } from '../../../client/client-error';
import { withConnection, type Connection } from '../../connection/connect';
import { chunksOf } from '../../records/lines';
import { entriesOf, Properties } from '../../records/properties';
import {
  failureOf,
  refuseTransactions,
  SENDING_DEFAULTS,
  sendLines,
  windowOf,
  type LineJob,
} from '../../records/send-lines';
import type { Terminal } from '../../shell/terminal';
import { addFlags, clientSettingsOf, type ProducerFlags } from './flags';
import { LineReader } from './line-reader';

const MORE_HELP = `
Reader properties, with their defaults:
  parse.key=false      key.separator=<tab>
  parse.headers=false  headers.delimiter=<tab>  headers.separator=,  headers.key.separator=:
  null.marker          a key, value or header value that equals it is null
  ignore.error=false   true sends a line that lacks a separator, without that part

Examples:
  millrace console-producer --topic orders < orders.txt
  echo 'alice:{"total":12}' | millrace console-producer --topic orders \\
      --reader-property parse.key=true --reader-property key.separator=:
  printf 'alice\\tNULL\\n' | millrace console-producer --topic orders --json \\
      --reader-property parse.key=true --reader-property null.marker=NULL
      Send a tombstone, and print its partition and offset.`;

const LINE_READER_CLASS = /^(?:org\.apache\.)?kafka\.tools\.(?:ConsoleProducer\$)?LineMessageReader$/;
const PARTITIONER_SETTING = 'partitioner.class';

export function define(command: Command, terminal: Terminal): void {
  addFlags(command)
    .addHelpText('after', MORE_HELP)
    .action(async (flags: ProducerFlags) => {
      const reader = readerOf(flags, terminal);
      const settings = clientSettingsOf(flags);
      const partitioner = partitionerOf(settings.findLast(({ name }) => name === PARTITIONER_SETTING));
      const overrides = settings.filter(({ name }) => name !== PARTITIONER_SETTING);
      await withConnection(
        { ...flags, commandConfig: undefined },
        terminal,
        (connection) => produce(connection, { flags, reader, partitioner }, terminal),
        { defaults: SENDING_DEFAULTS, overrides },
      );
    });
}

function readerOf(flags: ProducerFlags, terminal: Terminal): LineReader {
  if (flags.lineReader !== undefined && !LINE_READER_CLASS.test(flags.lineReader)) {
    const advice = 'Turn the input into lines first, or into NDJSON for millrace import.';
    throw new Error(`--line-reader ${quoted(flags.lineReader)} is a Java class, which can't be loaded. ${advice}`);
  }
  const byFlag = { '--property': flags.property, '--reader-property': flags.readerProperty };
  const properties = new Properties(entriesOf(flags.readerConfig, byFlag, 'parse.key=true'));
  const reader = new LineReader(checkTopic('--topic', flags.topic), properties);
  properties.warnOfUnused(terminal);
  return reader;
}

/** Kafka's round robin takes no notice of keys, and the client's own does. */
function partitionerOf(entry: SettingEntry | undefined): Partitioner | undefined {
  const name = entry?.value.trim().replace(/^org\.apache\.kafka\.clients\.producer\./, '');
  if (entry === undefined || name === 'internals.DefaultPartitioner') return undefined;
  if (name !== 'RoundRobinPartitioner') {
    throw invalidEntry(entry, "can only be Kafka's RoundRobinPartitioner, since Java classes can't be loaded.");
  }
  let turn = 0;
  return ({ available }) => available[turn++ % available.length];
}

interface Plan {
  readonly flags: ProducerFlags;
  readonly reader: LineReader;
  readonly partitioner: Partitioner | undefined;
}

async function produce(
  connection: Connection,
  { flags, reader, partitioner }: Plan,
  terminal: Terminal,
): Promise<void> {
  refuseTransactions(connection);
  const { stdin, stdout } = terminal.streams;
  const producer = connection.client.producer({ partitioner });
  const signal = terminal.stopSignal();
  const prompts = stdin.isTTY === true && stdout.isTTY === true && !flags.json;
  if (prompts) terminal.write('>');
  const job: LineJob = {
    chunks: (stop) => chunksOf(stdin, stop),
    signal,
    windowBytes: flags.sync ? 0 : windowOf(connection),
    recordOf(line) {
      const record = reader.recordOf(line);
      if (prompts) terminal.write('>');
      return record;
    },
    onSent(line, { topic, partition, offset, timestamp }) {
      if (flags.json) terminal.printJson({ line, topic, partition, offset: offset < 0 ? null : offset, timestamp });
    },
    excuses(line, error) {
      if (flags.sync || !hasCode(error, 'RECORD_TOO_LARGE', 'INVALID_RECORD')) return false;
      terminal.fail(`stdin:${line}: ${error.message}`);
      return true;
    },
    pace: async () => flags.json && terminal.flushed(),
  };
  const report = await sendLines(producer, job, connection, terminal);
  if (prompts) terminal.write('\n');
  const failure = failureOf(report, 'stdin', 'sent');
  if (failure) throw failure;
  if (terminal.isOutputClosed && !report.isInputOver) {
    terminal.warn(`The output was closed, so nothing after line ${report.lineCount} was sent.`);
  }
}
