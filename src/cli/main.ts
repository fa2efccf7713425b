#!/usr/bin/env node
import { runCommandLine } from './command-line';
import { processStreams } from './shell/process-streams';

void runCommandLine(process.argv.slice(2), processStreams()).then((exitCode) => {
  process.exitCode = exitCode;
  // Output that was given up on would keep the process alive.
  if (exitCode !== 0 && process.stdout.writableLength > 0) process.exit();
});
