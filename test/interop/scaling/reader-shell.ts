import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { PROJECT_ROOT } from '../../../scripts/bundle';
import { temporaryFolder } from '../../support/temporary-folder';
import { atExit } from '../peers/at-exit';
import { millraceCommand } from '../peers/millrace';

const END_OF_BLOCK = 'the block has ended';

/** The shell commands of a page under docs/, by the heading that they are under. */
export function commandsIn(page: string): Map<string, string[]> {
  const sections = readFileSync(join(PROJECT_ROOT, 'docs', page), 'utf8').split(/^## /m);
  const blocksIn = (section: string) => Array.from(section.matchAll(/^```sh\n(.*?)^```$/gms), ([, block]) => block!);
  return new Map(sections.map((section) => [section.split('\n')[0]!, blocksIn(section)]));
}

/** A reader's shell, in an empty folder and with `millrace` on its path. All that it starts ends with the test. */
export async function openShell(env: Record<string, string>) {
  const [folder, bin] = [temporaryFolder(), temporaryFolder()];
  const launcher = `#!/bin/sh\nexec '${process.execPath}' '${await millraceCommand()}' "$@"\n`;
  writeFileSync(join(bin, 'millrace'), launcher, { mode: 0o755 });
  // In a process group of its own, which takes in its background jobs.
  const shell = spawn('sh', ['-e'], {
    cwd: folder,
    env: { ...process.env, ...env, PATH: bin + delimiter + process.env.PATH },
    detached: true,
  });
  const output = { stdout: '', stderr: '' };
  shell.stdout.on('data', (chunk) => (output.stdout += chunk));
  shell.stderr.on('data', (chunk) => (output.stderr += chunk));
  let isClosed = false;
  const closed = once(shell, 'close').then(() => (isClosed = true));
  const killAll = () => isClosed || process.kill(-shell.pid!, 'SIGKILL');
  const cancelKill = atExit(killAll);
  onTestFinished(async () => {
    killAll();
    await closed;
    cancelKill();
  });
  return {
    folder,
    /** So far, with that of the background jobs. */
    output,
    /** Gives what it printed. A command that fails ends the shell, and so the test. */
    async run(block: string): Promise<string> {
      const start = output.stdout.length;
      shell.stdin.write(`${block}\necho '${END_OF_BLOCK}'\n`);
      const isOver = () => output.stdout.includes(END_OF_BLOCK, start) || shell.exitCode !== null;
      await expect.poll(isOver, { timeout: 120_000, message: block }).toBe(true);
      expect(shell.exitCode, `${block}${output.stderr}`).toBeNull();
      return output.stdout.slice(start).replace(`${END_OF_BLOCK}\n`, '');
    },
  };
}
