import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { temporaryFolder } from '../../support/temporary-folder';
import { run } from '../peers/program';

export const CODECS = ['gzip', 'snappy', 'lz4', 'zstd'] as const;

export const npm = (cwd: string, ...args: string[]) =>
  run('npm', [...args, '--no-audit', '--no-fund', '--prefer-offline'], { cwd });

/** In a process group of its own, as a command at a terminal is. */
export async function startCommand(cwd: string, command: string, args: string[], host = '127.0.0.1') {
  const overrides = ['--override', `listeners=PLAINTEXT://${host}:0`, '--override', `log.dirs=${temporaryFolder()}`];
  const child = spawn(command, [...args, ...overrides], { cwd, detached: true });
  let output = '';
  let isOver = false;
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const ended = once(child, 'close').finally(() => (isOver = true));
  const signalGroup = (signal: NodeJS.Signals) => process.kill(-child.pid!, signal);
  onTestFinished(() => void (isOver || signalGroup('SIGKILL')));
  const ready = / on PLAINTEXT:\/\/(\S+)\n/;
  await expect.poll(() => output, { timeout: 60_000 }).toMatch(ready);
  return {
    child,
    signalGroup,
    address: ready.exec(output)![1]!,
    output: () => output,
    status: async () => (await ended)[0],
  };
}

/** Fetches the page and each file that it names, and asks the console for its session. */
export async function expectToServeConsole(output: () => string) {
  const ready = /The console is ready on (\S+)\n/;
  await expect.poll(output).toMatch(ready);
  const url = ready.exec(output())![1]!;
  const text = async (path: string) => (await fetch(url + path)).text();
  const files = Array.from((await text('/')).matchAll(/(?:href|src)="([^"]+)"/g), ([, path]) => text(path!));
  expect(await Promise.all(files)).toEqual(
    ['<svg', '.top-bar', 'Skip to the content'].map((part) => expect.stringContaining(part)),
  );
  expect(JSON.parse(await text('/api/session'))).toMatchObject({ needsLogin: false });
  return url;
}

export async function expectToServeKcat(project: string, host?: string, flags: string[] = []) {
  const broker = await startCommand(project, join(project, 'node_modules/.bin/millrace'), ['start', ...flags], host);
  const kcat = (args: string[], input?: string) =>
    run('kcat', ['-b', broker.address, '-t', 'lines', ...args], { input });
  const lines = CODECS.map((codec) => `${codec.repeat(20_000)}\n`);
  for (const [index, codec] of CODECS.entries()) await kcat(['-P', '-z', codec], lines[index]);
  expect((await kcat(['-C', '-e', '-q'])).stdout).toBe(lines.join(''));
  broker.child.kill('SIGTERM');
  expect(await broker.status()).toBe(0);
}
