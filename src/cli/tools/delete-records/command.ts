import type { Command } from 'commander';
import type { RecordDeletion } from '../../../client/api/admin-topics';
import { comparePartitions, nameOf } from '../../../client/partitions';
import { withConnection } from '../../connection/connect';
import { addConnectionOptions, type ConnectionFlags } from '../../connection/connection-flags';
import { readPartitionList } from '../../files/partition-list';
import { reportingFailures } from '../../shell/failures';
import { needed } from '../../shell/options';
import type { Terminal } from '../../shell/terminal';

const EXAMPLES = `
The file gives the first offset to keep in each partition. -1 deletes all of its records:
  {"version":1,"partitions":[{"topic":"orders","partition":0,"offset":1500}]}

Examples:
  millrace delete-records --offset-json-file offsets.json
  millrace delete-records --offset-json-file offsets.json --json`;

const ALL_RECORDS = -1;

interface Flags extends ConnectionFlags {
  readonly offsetJsonFile?: string;
}

export function define(command: Command, terminal: Terminal): void {
  command.option('--offset-json-file <file>', 'the partitions, each with the offset that it is to start at');
  addConnectionOptions(command)
    .addHelpText('after', EXAMPLES)
    .action((flags: Flags) => deleteRecords(flags, terminal));
}

async function deleteRecords(flags: Flags, terminal: Terminal): Promise<void> {
  const deletions = readDeletions(needed(flags.offsetJsonFile, '--offset-json-file', 'delete-records'));
  await withConnection(flags, terminal, async ({ admin }) => {
    if (!flags.json) terminal.print('Executing records delete operation');
    const deleted = await reportingFailures(terminal, admin.deleteRecords(deletions));
    if (flags.json) {
      terminal.printJson(deleted);
      return;
    }
    terminal.print('Records delete operation completed:');
    for (const each of deleted) terminal.print(`partition: ${nameOf(each)}\tlow_watermark: ${each.lowWatermark}`);
  });
}

function readDeletions(path: string): RecordDeletion[] {
  const deletions = readPartitionList(path, (item): Pick<RecordDeletion, 'beforeOffset'> => {
    const offset = item.field('offset').wholeNumber(ALL_RECORDS);
    return { beforeOffset: offset === ALL_RECORDS ? 'latest' : offset };
  });
  return deletions.sort(comparePartitions);
}
