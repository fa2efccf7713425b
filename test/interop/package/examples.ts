import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PROJECT_ROOT } from '../../../scripts/bundle';
import { run } from '../peers/program';
import { npm } from './commands';

/** `npm run test:examples` asks for 20. */
const RUN_COUNT = Number(process.env.EXAMPLE_RUNS ?? 1);
if (!(RUN_COUNT >= 1)) throw new Error('EXAMPLE_RUNS must be a number of 1 or more.');
const TIMEOUT_MS = 180_000 + RUN_COUNT * 60_000;

/** The projects in examples/, each installed as a user would, with the packed package in the place of this clone. */
export function describeExampleProjects(packed: () => { root: string; tarball: string }) {
  async function install(name: string) {
    const { root, tarball } = packed();
    const cwd = join(root, name);
    const filter = (path: string) => !['node_modules', 'package-lock.json'].includes(basename(path));
    cpSync(join(PROJECT_ROOT, 'examples', name), cwd, { recursive: true, filter });
    const manifest = join(cwd, 'package.json');
    writeFileSync(manifest, readFileSync(manifest, 'utf8').replace('"file:../.."', JSON.stringify(`file:${tarball}`)));
    await npm(cwd, 'install', '--ignore-scripts');
    return async (...args: string[]) => {
      const { stdout, stderr } = await run(process.execPath, args, { cwd, env: { NO_COLOR: '1' } });
      return stdout + stderr;
    };
  }

  describe('an example project passes its tests on 4 workers, and ends by itself', { timeout: TIMEOUT_MS }, () => {
    test(`CommonJS with Jest, runs: ${RUN_COUNT}`, async () => {
      const node = await install('jest-commonjs');
      const jest = 'node_modules/jest/bin/jest.js';
      for (let count = 0; count < RUN_COUNT; count++) {
        // Without a memory limit, Jest uses no workers once it has learnt that the tests are quick.
        const output = await node(
          jest,
          '--maxWorkers=4',
          '--workerIdleMemoryLimit=2GB',
          '--workerGracefulExitTimeout=30000',
        );
        expect(output).toMatch(/Tests: +9 passed, 9 total/);
        expect(output).not.toMatch(/did not exit|failed to exit|console\./);
      }
    });

    test(`ESM with Vitest, runs: ${RUN_COUNT}`, async () => {
      const node = await install('vitest-esm');
      expect(await node(join(PROJECT_ROOT, 'node_modules/typescript/bin/tsc'))).toBe('');
      for (let count = 0; count < RUN_COUNT; count++) {
        const output = await node('node_modules/vitest/vitest.mjs', 'run', '--maxWorkers=4');
        expect(output).toMatch(/Tests +5 passed \(5\)/);
        expect(output).not.toMatch(/prevents .* from exiting|timed out|Unhandled/);
      }
    });
  });
}
