import { expect, test } from 'vitest';
import { MemoryDisk } from '../../src/platform/disk/memory-disk';
import type { DiskFile } from '../../src/ports/disk';
import { readWholeFile } from '../../src/ports/whole-files';
import { MountedDisk } from '../../src/testing/machine/mounted-disk';

const newDisk = (capacityBytes?: number) => new MemoryDisk({ nowMs: () => 0 }, capacityBytes);
const write = (file: DiskFile, text: string, position = 0) =>
  file.writeSync(Buffer.from(text), 0, text.length, position);

test('room is taken by writes, and given back by every way that bytes can go', async () => {
  const disk = newDisk(10);
  disk.makeFolder('/folder');
  const [first, second, third] = ['/a', '/b', '/folder/c'].map((path) => disk.open(path, 'create')) as DiskFile[];
  write(first!, '1234');
  write(first!, '12');
  write(second!, '123');
  expect(() => write(third!, '1234')).toThrow('no space');
  expect(disk.space('/')).toEqual({ totalBytes: 10, usableBytes: 0 });
  first!.truncate(1);
  expect(disk.usedBytes).toBe(7);
  disk.rename('/a', '/b');
  expect(disk.usedBytes).toBe(4);
  third!.retain();
  await disk.remove('/folder');
  write(third!, 'nameless');
  expect(disk.usedBytes).toBe(1);
});

test('a gap reads as zeros, also where a truncation has left old bytes', async () => {
  const disk = newDisk();
  const file = disk.open('/a', 'create');
  write(file, 'abcdef');
  file.truncate(1);
  write(file, 'x', 3);
  file.truncate(6);
  expect(String(await readWholeFile(disk, '/a', 10))).toBe('a\0\0x\0\0');
});

test('a run that has ended holds no file and no lock, and changes nothing', async () => {
  const disk = newDisk();
  const mounted = new MountedDisk(disk);
  const [open, retained] = [mounted.open('/a', 'create'), mounted.open('/b', 'create')];
  const lock = mounted.tryLock('/')!;
  retained.retain();
  retained.close();
  await mounted.unmount();
  expect(disk.openFiles.size).toBe(0);
  expect(() => write(open, 'late')).toThrow('crashed');
  await expect(mounted.remove('/a')).rejects.toThrow('crashed');
  retained.release();

  expect(disk.tryLock('/')).toBeDefined();
  lock.release();
  expect(disk.tryLock('/')).toBeUndefined();
});
