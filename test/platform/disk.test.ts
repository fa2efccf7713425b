import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Descriptors, DescriptorSlot } from '../../src/platform/disk/descriptors';
import { toDiskError } from '../../src/platform/disk/disk-errors';
import { NodeDisk } from '../../src/platform/disk/node-disk';
import { WarmTail } from '../../src/platform/disk/warm-tail';
import { loadSystemCalls } from '../../src/platform/system-calls';
import type { DiskFile } from '../../src/ports/disk';
import { readWholeFile, replaceFileDurably } from '../../src/ports/whole-files';
import { temporaryFolder } from '../support/temporary-folder';

function write(file: DiskFile, text: string) {
  file.writeSync(Buffer.from(text), 0, text.length, 0);
}

function read(file: DiskFile) {
  const bytes = Buffer.alloc(100);
  return bytes.toString('utf8', 0, file.readSync(bytes, 0, 100, 0));
}

test('only the files used most recently, and those that are pinned, keep a descriptor', () => {
  const folder = temporaryFolder();
  const descriptors = new Descriptors(8);
  const slots = Array.from({ length: 50 }, (_, index) => new DescriptorSlot(`${folder}/${index}`));
  onTestFinished(() => slots.forEach((slot) => descriptors.close(slot)));
  slots[0]!.pins = 1;
  for (const slot of slots) descriptors.use(slot, true);
  const open = slots.filter((slot) => slot.descriptor !== undefined);
  expect(open.length).toBeLessThanOrEqual(8);
  expect(open).toEqual([slots[0], ...slots.slice(1 - open.length)]);
});

test('a file that lost its descriptor opens again by itself', async () => {
  const folder = temporaryFolder();
  const disk = new NodeDisk(undefined, { maxKeptFiles: 2 });
  const files = ['a', 'b', 'c', 'd', 'e'].map((name) => disk.open(`${folder}/${name}`, 'create'));
  for (const file of files) write(file, file.path.slice(-1));
  await Promise.all(files.map((file) => file.sync()));
  expect(files.map(read)).toEqual(['a', 'b', 'c', 'd', 'e']);
  for (const file of files) file.close();
});

test('a retained file stays readable after it is removed and its name is reused', async () => {
  const folder = temporaryFolder();
  const disk = new NodeDisk(undefined, { maxKeptFiles: 1 });
  const file = disk.open(`${folder}/log`, 'create');
  write(file, 'old');
  disk.open(`${folder}/takes-the-descriptor`, 'create').close();
  file.retain();
  file.close();
  await disk.remove(file.path);
  writeFileSync(file.path, 'new');
  expect(read(file)).toBe('old');
  file.release();
  expect(() => read(file)).toThrow(/is closed/);
});

test('failures say what was tried on which path, and whether the disk is to blame', () => {
  const folder = temporaryFolder();
  expect(() => new NodeDisk().open(`${folder}/none`, 'existing')).toThrow(
    expect.objectContaining({
      fault: 'missing',
      message: `Can't open ${folder}/none: ENOENT: no such file or directory`,
    }),
  );
  const faultOf = (fields: object) => toDiskError(Object.assign(new Error('x'), fields), 'write', '/a').fault;
  expect([{ code: 'ENOSPC' }, { errno: -122 }, { code: 'EMFILE' }, { code: 'EIO' }].map(faultOf)).toEqual([
    'full',
    'full',
    'exhausted',
    'failed',
  ]);
});

test('a replaced file holds the new content, and one over its limit is refused', async () => {
  const path = `${temporaryFolder()}/state`;
  const disk = new NodeDisk();
  writeFileSync(`${path}.tmp`, 'left over from a crash');
  await replaceFileDurably(disk, path, Buffer.from('fresh'));
  expect(readFileSync(path, 'utf8')).toBe('fresh');
  expect(String(await readWholeFile(disk, path, 5))).toBe('fresh');
  await expect(readWholeFile(disk, path, 4)).rejects.toThrow(/over its limit of 4/);
});

test('only what was appended lately counts as the warm tail', () => {
  const tail = new WarmTail();
  for (let second = 0; second < 100; second++) tail.written(1000 + second * 10, 10, second * 1000);
  expect(tail.holds(1900, 100, 100_000)).toBe(true);
  expect(tail.holds(1900, 101, 100_000)).toBe(false);
  expect(tail.holds(1000, 10, 100_000)).toBe(false);
  expect(tail.holds(1990, 10, 200_000)).toBe(false);
});

describe.each([
  ['tuned', 'tuned'],
  ['tuned', 'portable'],
  ['portable', 'tuned'],
  ['portable', 'portable'],
])('a folder locked on the %s path, tried on the %s path', (holderPath, rivalPath) => {
  const diskOn = (dataPath: string) => new NodeDisk(dataPath === 'tuned' ? loadSystemCalls() : undefined);

  test('is refused in the same process until it is released', () => {
    const folder = temporaryFolder();
    const lock = diskOn(holderPath).tryLock(folder)!;
    expect(diskOn(rivalPath).tryLock(folder)).toBeUndefined();
    lock.release();
    diskOn(rivalPath).tryLock(folder)!.release();
    expect(readdirSync(folder)).toEqual(['.lock']);
  });

  test('is refused while its holder lives, and free once that is killed', async () => {
    const folder = temporaryFolder();
    const program = `
      import { NodeDisk } from './src/platform/disk/node-disk';
      import { loadSystemCalls } from './src/platform/system-calls';
      new NodeDisk(process.argv[2] === 'tuned' ? loadSystemCalls() : undefined).tryLock(process.argv[1]);
      console.log('locked');
      process.stdin.resume();`;
    const holder = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', program, folder, holderPath]);
    onTestFinished(() => void holder.kill('SIGKILL'));
    await once(holder.stdout, 'data');
    expect(diskOn(rivalPath).tryLock(folder)).toBeUndefined();
    holder.kill('SIGKILL');
    await once(holder, 'exit');
    diskOn(rivalPath).tryLock(folder)!.release();
    expect(readdirSync(folder)).toEqual(['.lock']);
  });
});

test('a claim left by an earlier process with our process id does not lock the folder', () => {
  const folder = temporaryFolder();
  writeFileSync(`${folder}/.lock.pid.${process.pid}.1.abc`, '');
  new NodeDisk().tryLock(folder)!.release();
  expect(readdirSync(folder)).toEqual(['.lock']);
});

test('a retained file that got no descriptor when it was closed blames the limit, and not the disk', () => {
  const folder = temporaryFolder();
  const disk = new NodeDisk(undefined, { maxOpenFiles: 1 });
  const files = ['first', 'second'].map((name) => disk.open(`${folder}/${name}`, 'create'));
  for (const file of files) file.retain();
  for (const file of files) file.close();
  expect(() => read(files[1]!)).toThrow(expect.objectContaining({ fault: 'exhausted' }));
  for (const file of files) file.release();
});

// Only Linux has the system calls.
test.runIf(process.platform === 'linux')(
  'a file that is read outside its recent tail is marked as sequential, once for each descriptor',
  () => {
    const systemCalls = loadSystemCalls()!;
    const advise = vi.spyOn(systemCalls, 'adviseSequential');
    const [folder, disk] = [temporaryFolder(), new NodeDisk(systemCalls, { maxKeptFiles: 1 })];
    writeFileSync(`${folder}/segment`, 'old');
    const file = disk.open(`${folder}/segment`, 'existing');
    onTestFinished(() => file.close());
    const advisedAfterAsking = (position: number) => {
      file.isCached(position, 3);
      return advise.mock.calls.length;
    };
    file.writeSync(Buffer.from('new'), 0, 3, 3);
    expect([3, 0, 0].map(advisedAfterAsking)).toEqual([0, 1, 1]);
    disk.open(`${folder}/wants-the-descriptor`, 'create').close();
    expect(read(file)).toBe('oldnew');
    expect(advisedAfterAsking(0)).toBe(2);
  },
);
