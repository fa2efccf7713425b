import { expect, test } from 'vitest';
import { FakeDisk } from './fake-disk';
import { seededRandom } from './seeded-random';

function write(file, text: string, position = 0) {
  file.writeSync(Buffer.from(text), 0, text.length, position);
}

test('a power cut keeps a write only after its file and its folder were synced', async () => {
  const disk = new FakeDisk();
  const file = disk.open('/a', 'create');
  write(file, 'one');
  const synced = file.sync();
  write(file, 'two', 3);
  await synced;
  expect(disk.afterPowerLoss().exists('/a')).toBe(false);
  await disk.syncFolder('/');
  expect(disk.afterPowerLoss().contentOf('/a').toString()).toBe('one');
  expect(disk.afterKill().contentOf('/a').toString()).toBe('onetwo');
  expect(disk.afterKill().afterPowerLoss().contentOf('/a').toString()).toBe('one');
});

test('a power cut by chance loses, tears or keeps what was not synced', () => {
  const disk = new FakeDisk();
  disk.put('/a', 'x');
  write(disk.open('/a', 'existing'), 'yz', 1);
  const random = seededRandom(1);
  const outcomes = new Set(Array.from({ length: 200 }, () => disk.afterPowerLoss(random).contentOf('/a').toString()));
  expect([...outcomes].sort()).toEqual(['x', 'x\0\0', 'xy', 'xy\0', 'xyz']);
});

test('a sync that succeeds after a failed one does not bring the lost writes back', async () => {
  const disk = new FakeDisk();
  disk.put('/a', '');
  const file = disk.open('/a', 'existing');
  write(file, 'lost');
  disk.fail({ operation: 'sync' });
  await expect(file.sync()).rejects.toThrow('injected');
  await file.sync();
  expect(disk.afterPowerLoss().contentOf('/a')).toHaveLength(0);
});

test('a write that does not fit is cut short', () => {
  const disk = new FakeDisk();
  disk.capacityBytes = 2;
  expect(() => write(disk.open('/a', 'create'), 'abc')).toThrow('no space');
  expect(disk.contentOf('/a').toString()).toBe('ab');
});
