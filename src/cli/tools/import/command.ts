import { closeSync, createReadStream, fstatSync, open } from 'node:fs';
import { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';
import type { Command } from 'commander';
import type { ProducerRecord } from '../../../client/api/producer';
import { checkTopic } from '../../../client/arguments';
import { recordOfJson } from '../../../client/record-json';
import { ignore } from '../../../client/thenable';
import { unreadableFile } from '../../../entry/bounded-file';
import { withConnection, type Connection } from '../../connection/connect';
import { addConnectionOptions, type ConnectionFlags } from '../../connection/connection-flags';
import { chunksOf } from '../../records/lines';
import {
  failureOf,
  refuseTransactions,
  SENDING_DEFAULTS,
  sendLines,
  windowOf,
  type LineJob,
} from '../../records/send-lines';
import type { Terminal } from '../../shell/terminal';
import { inUtf8, jsonOf } from './ndjson';

const EXAMPLES = `
Examples:
  millrace import --input orders.ndjson --keep-partitions
      Put each record back in the topic and partition that it came from.
  millrace export --topic orders | millrace import --topic orders-copy
  echo '{"key":"alice","value":{"base64":"AP8="}}' | millrace import --topic orders`;

/** What was exported may be large, so the topic's limit decides. A broker takes requests of up to 100 MiB. */
const DEFAULTS = { ...SENDING_DEFAULTS, 'max.request.size': '100000000', 'buffer.memory': '134217728' };

interface ImportFlags extends ConnectionFlags {
  readonly input?: string;
  readonly topic?: string;
  readonly keepPartitions?: boolean;
}

export function define(command: Command, terminal: Terminal): void {
  command
    .option('--input <file>', 'the export to read; by default stdin')
    .option('--topic <name>', 'send every record here, and not to the topic that it names')
    .option('--keep-partitions', 'send each record to the partition that it names, and not by its key');
  addConnectionOptions(command)
    .addHelpText('after', EXAMPLES)
    .action(async (flags: ImportFlags) => {
      if (flags.topic !== undefined) checkTopic('--topic', flags.topic);
      const path = flags.input === '-' ? undefined : flags.input;
      const input = path === undefined ? terminal.streams.stdin : await openFile(path);
      try {
        const work = (connection: Connection): Promise<void> =>
          importFrom(input, path ?? 'stdin', flags, connection, terminal);
        await withConnection(flags, terminal, work, { defaults: DEFAULTS });
      } finally {
        input.destroy();
      }
    });
}

async function openFile(path: string): Promise<Readable> {
  try {
    const fd = await promisify(open)(path, 'r');
    const stats = fstatSync(fd);
    // A file's read can't be cancelled, so one from an idle pipe would keep the process alive.
    if (stats.isFIFO()) return new Socket({ fd, readable: true, writable: false }).on('error', ignore);
    if (!stats.isDirectory()) return createReadStream('', { fd });
    closeSync(fd);
    throw Object.assign(new Error(), { code: 'EISDIR' });
  } catch (cause) {
    throw unreadableFile(path, 'NDJSON file', cause);
  }
}

async function importFrom(
  input: Readable,
  source: string,
  flags: ImportFlags,
  connection: Connection,
  terminal: Terminal,
): Promise<void> {
  refuseTransactions(connection);
  const job: LineJob = {
    chunks: (signal) => inUtf8(chunksOf(input, signal)),
    signal: terminal.stopSignal(),
    windowBytes: windowOf(connection),
    recordOf: (line) => recordOf(line, flags),
  };
  const report = await sendLines(connection.client.producer(), job, connection, terminal);
  const failure = failureOf(report, source, 'imported');
  const { sentCount, lineCount } = report;
  const records = `${sentCount} record${sentCount === 1 ? '' : 's'}`;
  if (flags.json) terminal.printJson({ recordCount: sentCount });
  if (failure) throw failure;
  if (!report.isInputOver) throw new Error(`Stopped after line ${lineCount} of ${source}, with ${records} imported.`);
  if (!flags.json) terminal.print(`Imported ${records}.`);
}

function recordOf(line: Buffer, flags: ImportFlags): ProducerRecord | undefined {
  const json = jsonOf(line);
  if (json === undefined) return undefined;
  const record = recordOfJson(json);
  const topic = flags.topic ?? record.topic;
  if (topic === undefined) throw new Error('the record has no "topic". Name one with --topic.');
  checkTopic('"topic"', topic);
  if (!flags.keepPartitions) return { ...record, topic, partition: undefined };
  if (record.partition === undefined) throw new Error('the record has no "partition" for --keep-partitions to keep.');
  return { ...record, topic };
}
