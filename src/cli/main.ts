#!/usr/bin/env node
import { Command } from 'commander';
import { version } from '../../package.json';
import { messageOf } from '../base/millrace-error';
import { STDERR, writeLine } from '../platform/logger';
import { clusterCommand } from './cluster';
import { migrateMetadataCommand } from './migrate-metadata';
import { repairLogCommand } from './repair-log';
import { startCommand } from './start';

/** Commander repeats a wrong argument in full, and what follows an `=` may be a secret. */
function writeUsageError(text: string): void {
  const line = text.trim().replace(/^error: /, '');
  writeLine(STDERR, `millrace: ${line.replace(/=.*'/s, "=…'").replaceAll('\n', ' ')}`);
}

const program = new Command('millrace')
  .description('A broker that Apache Kafka clients use unchanged.')
  .version(version)
  .configureOutput({ outputError: writeUsageError })
  .addHelpText(
    'after',
    '\nExamples:\n  millrace start\n  millrace start server.properties\n  millrace cluster --brokers 3\n  millrace help start',
  );
for (const command of [startCommand(), clusterCommand(), migrateMetadataCommand(), repairLogCommand()])
  program.addCommand(command.copyInheritedSettings(program));

program.parseAsync().catch((error: unknown) => {
  writeLine(STDERR, `millrace: ${messageOf(error)}`);
  process.exitCode = 1;
});
