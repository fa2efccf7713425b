import { InvalidArgumentError, Option, type Command } from 'commander';
import { hasCode } from '../../../client/client-error';
import { withConnection, type Connection } from '../../connection/connect';
import { addConnectionOptions, type ConnectionFlags } from '../../connection/connection-flags';
import { jsonLine } from '../../records/json-line';
import { MAX_INT32, RepeatableOption, wholeNumber } from '../../shell/options';
import type { Terminal } from '../../shell/terminal';
import { writeWhole, type Write } from './output-file';
import { recordsOf, stretchesOf, type Range } from './range';

const EXAMPLES = `
Examples:
  millrace export --topic orders --output orders.ndjson
  millrace export --topic orders --partition 2 --from-offset 100 --to-offset 200
  millrace export --topic orders --from-time 2025-03-01 --to-time 2025-03-01T12:00+01:00 | jq .value`;

/** As a path, /dev/stdout would replace a file that the shell has opened to append to. */
const STDOUT_NAMES = ['-', '/dev/stdout'];
const WRITE_CHARACTERS = 64 * 1024;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d{1,3})?)?)(Z|[-+]\d\d:\d\d)?)?$/;

interface ExportFlags extends ConnectionFlags, Range {
  readonly output?: string;
  readonly isolationLevel?: string;
}

export function define(command: Command, terminal: Terminal): void {
  command
    .requiredOption('--topic <name>', 'the topic to export')
    .option('--output <file>', 'where to write; by default stdout')
    .addOption(new RepeatableOption('--partition <number>', 'only this partition', wholeNumber(0, MAX_INT32)))
    .option('--from-offset <offset>', 'start at this offset in each partition', wholeNumber(0))
    .option('--to-offset <offset>', 'end before this one', wholeNumber(0))
    .option('--from-time <time>', 'only records from this time on: ISO 8601, or milliseconds since 1970', timeOf)
    .option('--to-time <time>', 'only records from before this time', timeOf)
    .addOption(
      new Option('--isolation-level <level>', 'by default, aborted and open transactions are left out').choices([
        'read_committed',
        'read_uncommitted',
      ]),
    );
  addConnectionOptions(command)
    .addHelpText('after', EXAMPLES)
    .action((flags: ExportFlags) => exportTopic(flags, terminal));
}

/** UTC, unless it has a zone. */
function timeOf(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  const [, date = '', time = '00:00', zone = 'Z'] = ISO_TIME.exec(text) ?? [];
  const ms = Date.parse(`${date}T${time}${zone}`);
  // The 30th of February is parsed as a day in March.
  if (ms >= 0 && new Date(date).toISOString().startsWith(date)) return ms;
  throw new InvalidArgumentError('It must be like 2025-03-01, 2025-03-01T12:00:00Z or 1740830400000.');
}

async function exportTopic(flags: ExportFlags, terminal: Terminal): Promise<void> {
  const { fromOffset = 0, toOffset = Infinity, fromTime = 0, toTime = Infinity, output, isolationLevel } = flags;
  if (fromOffset > toOffset) throw new Error('--from-offset is past --to-offset.');
  if (fromTime > toTime) throw new Error('--from-time is after --to-time.');
  const settings = {
    defaults: { 'isolation.level': 'read_committed' },
    overrides: isolationLevel ? [{ name: 'isolation.level', value: isolationLevel, origin: '--isolation-level' }] : [],
  };
  const fill = (write: Write, isStoppable: boolean): Promise<number> =>
    withConnection(
      flags,
      terminal,
      (connection) => writeRecords(flags, connection, { write, isStoppable }, terminal),
      settings,
    );
  if (output === undefined || STDOUT_NAMES.includes(output)) {
    await fill((text) => terminal.flushed(text), true);
    return;
  }
  // Ctrl-C must leave time to remove an unfinished file.
  const recordCount = await writeWhole(output, fill, () => terminal.stopSignal());
  if (flags.json) terminal.printJson({ recordCount });
  else terminal.note(`Exported ${recordCount} record${recordCount === 1 ? '' : 's'} to ${output}.`);
}

interface Output {
  readonly write: Write;
  /** A write to a named pipe can't be cancelled, so there Ctrl-C is left to end the process. */
  readonly isStoppable: boolean;
}

async function writeRecords(
  range: Range,
  connection: Connection,
  { write, isStoppable }: Output,
  terminal: Terminal,
): Promise<number> {
  const stretches = await stretchesOf(range, connection, terminal);
  let count = 0;
  let lines = '';
  try {
    for await (const record of recordsOf(
      range,
      stretches,
      connection,
      isStoppable ? terminal.stopSignal() : undefined,
    )) {
      count++;
      lines += jsonLine(record);
      if (lines.length < WRITE_CHARACTERS) continue;
      await write(lines);
      lines = '';
    }
  } catch (cause) {
    if (!hasCode(cause, 'ABORTED')) throw cause;
    // A script must not take a part for the whole.
    if (!terminal.isOutputClosed) throw new Error('Stopped before the export was complete.', { cause });
  }
  await write(lines);
  return count;
}
