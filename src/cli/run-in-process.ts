import { runCommandLine } from './command-line';
import type { Loaders } from './commands';
import { processStreams } from './shell/process-streams';

export async function runInProcess(loaders: Loaders): Promise<void> {
  const exitCode = await runCommandLine(process.argv.slice(2), processStreams(), loaders);
  process.exitCode = exitCode;
  // Output that was given up on would keep the process alive.
  if (exitCode !== 0 && process.stdout.writableLength > 0) process.exit();
}
