import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bundle, PROJECT_ROOT } from '../../scripts/bundle';
import { NodeDisk } from '../../src/platform/disk/node-disk';
import { appendNumbered, offsetsOf, openLog } from '../support/storage-rig';
import { temporaryFolder } from '../support/temporary-folder';

test('repair-log waits for the broker to stop, tells what is lost, and mends the log', async () => {
  mkdirSync(join(PROJECT_ROOT, '.cache'), { recursive: true });
  const build = mkdtempSync(join(PROJECT_ROOT, '.cache', 'build-'));
  onTestFinished(() => rmSync(build, { recursive: true, force: true }));
  await bundle(build);
  const cwd = temporaryFolder();
  const repairLog = (...args: string[]) =>
    spawnSync(process.execPath, [join(build, 'cli.js'), 'repair-log', ...args], { cwd, encoding: 'utf8' });

  const rig = await openLog({ disk: new NodeDisk(), paths: [`${cwd}/data`] });
  appendNumbered(rig.log, 5);
  expect(repairLog('data/orders-0')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^millrace: .* is locked by another broker.*\n$/),
  });
  await rig.close();
  const segment = join(cwd, 'data/orders-0/00000000000000000000.log');
  writeFileSync(segment, readFileSync(segment).fill(0, 190, 210));

  expect(repairLog('data/orders-0/', '--dry-run').stdout.split('\n')).toEqual([
    '00000000000000000000.log: 200 damaged bytes at position 100',
    'Lost offsets: 1 to 2',
    'Nothing was changed. To repair the log, run this again without --dry-run.',
    '',
  ]);
  expect(repairLog('data/orders-0')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/kept in .*\.damaged\nLost offsets: 1 to 2\n.*next record gets offset 5\.\n$/),
  });
  expect(repairLog('data/orders-0').stdout).toBe('The log is not damaged. Nothing was changed.\n');
  const { log, close } = await rig.reopen(new NodeDisk());
  expect(await offsetsOf(log)).toEqual([0, 3, 4]);
  await close();
});
