import { resolve, sep } from 'node:path';
import type { Command } from 'commander';
import { STDOUT, stderrLogger, writeLine } from '../../platform/logger';
import { nodeHost } from '../../platform/node-host';
import { repairLog, type RepairReport } from '../../storage/repair';

export function define(command: Command): void {
  command
    .argument('<folder>', "the partition's folder, inside a data folder")
    .option('--dry-run', 'say what a repair would do, and change nothing')
    .addHelpText(
      'after',
      '\nExamples:\n  millrace repair-log millrace-data/orders-0 --dry-run\n  millrace repair-log millrace-data/orders-0',
    )
    .action(async (folder: string, { dryRun = false }: { dryRun?: boolean }) => {
      const host = nodeHost({ logger: stderrLogger('warn'), dataPath: 'tuned' });
      const report = await repairLog(resolve(folder).replaceAll(sep, '/'), dryRun ? 'dry-run' : 'repair', host);
      for (const line of describe(report, dryRun)) writeLine(STDOUT, line);
    });
}

function describe({ wasDamaged, damagedBytes, lostOffsets, logEndOffset }: RepairReport, dryRun: boolean): string[] {
  if (!wasDamaged) return ['The log is not damaged. Nothing was changed.'];
  const lost = lostOffsets.map(({ from, to }) => (to - from === 1 ? `${from}` : `${from} to ${to - 1}`));
  return [
    ...damagedBytes.map(
      ({ file, from, to, keptAs }) =>
        `${file}: ${to - from} damaged bytes at position ${from}${dryRun ? '' : `, kept in ${keptAs}`}`,
    ),
    `Lost offsets: ${lost.join(', ') || 'none'}`,
    dryRun
      ? 'Nothing was changed. To repair the log, run this again without --dry-run.'
      : `The log is repaired. Its next record gets offset ${logEndOffset}.`,
  ];
}
