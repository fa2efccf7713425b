import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { bundle, PROJECT_ROOT } from '../../scripts/bundle';
import { temporaryFolder } from '../support/temporary-folder';

/** The folder of the bundles. */
export let build: string;

/** For a test file's `beforeAll`. */
export async function buildBundles() {
  mkdirSync(join(PROJECT_ROOT, '.cache'), { recursive: true });
  build = mkdtempSync(join(PROJECT_ROOT, '.cache', 'build-'));
  await bundle(build);
  return () => rmSync(build, { recursive: true, force: true });
}

/** Node, in a new folder that holds these files. */
export function node(args: string[], files: Record<string, string> = {}) {
  const cwd = temporaryFolder();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  const child = spawn(process.execPath, args, { cwd });
  const output = { stdout: '', stderr: '' };
  child.stdout.on('data', (chunk) => (output.stdout += chunk));
  child.stderr.on('data', (chunk) => (output.stderr += chunk));
  const ended = once(child, 'close').then(([status]) => ({ status, ...output }));
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await ended;
  });
  const readyPort = async () => {
    await expect.poll(() => output).toMatchObject({ stdout: expect.stringContaining('\n') });
    return Number(/:(\d+)\n/.exec(output.stdout)![1]);
  };
  return { cwd, child, output, ended, readyPort };
}

export const millrace = (args: string[], files?: Record<string, string>) =>
  node([join(build, 'cli.js'), ...args], files);
