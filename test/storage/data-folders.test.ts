import { expect, test } from 'vitest';
import { DataFolders } from '../../src/storage/data-folders';
import { FakeDisk } from '../support/fake-disk';
import { storageHost } from '../support/storage-rig';

const meta = (clusterId = 'one', brokerId = 1, version = 1) =>
  `millrace.format.version=${version}\ncluster.id=${clusterId}\nbroker.id=${brokerId}\n`;

const open = (disk: FakeDisk, paths = ['/a', '/b']) => DataFolders.open(paths, 1, storageHost(disk));

test('new folders are made, and a claim survives a power cut', async () => {
  const disk = new FakeDisk();
  const folders = await open(disk, ['/deep/down/a', '/b']);
  expect(folders.clusterId).toBeUndefined();
  await folders.claim('one');
  const after = disk.afterPowerLoss();
  expect(after.contentOf('/deep/down/a/meta.properties').toString()).toBe(meta());
  expect((await open(after, ['/b'])).clusterId).toBe('one');
});

test('a folder that is added later joins the cluster of the others, and no other', async () => {
  const disk = new FakeDisk();
  disk.put('/b/meta.properties', meta());
  const folders = await open(disk);
  await expect(folders.claim('two')).rejects.toMatchObject({ code: 'CLUSTER_MISMATCH' });
  expect(disk.exists('/a/meta.properties')).toBe(false);
  await folders.claim('one');
  expect(disk.contentOf('/a/meta.properties').toString()).toBe(meta());
});

test('a folder is locked until it is closed', async () => {
  const disk = new FakeDisk();
  const folders = await open(disk, ['/b']);
  await expect(open(disk)).rejects.toMatchObject({ code: 'DATA_FOLDER_LOCKED' });
  folders.close();
  expect((await open(disk)).paths).toEqual(['/a', '/b']);
});

test.each([
  ['a newer format', 'meta.properties', meta('one', 1, 2), 'NEWER_FORMAT', 'Upgrade'],
  ["another broker's", 'meta.properties', meta('one', 2), 'DATA_FOLDER_UNUSABLE', 'belongs to broker 2'],
  ["another cluster's", 'meta.properties', meta('two'), 'CLUSTER_MISMATCH', '/b to cluster two'],
  ["Kafka's", 'meta.properties', 'version=1\ncluster.id=one\nnode.id=1\n', 'DATA_FOLDER_UNUSABLE', 'Apache Kafka'],
  ['an empty meta file', 'meta.properties', '', 'DATA_FOLDER_UNUSABLE', 'is damaged'],
  ['a zeroed meta file', 'meta.properties', '\0\0\0', 'DATA_FOLDER_UNUSABLE', 'is damaged'],
  ['logs but no meta file', 'orders-0/partition.metadata', '', 'DATA_FOLDER_UNUSABLE', 'holds orders-0'],
])('a folder is refused, unchanged and left unlocked: %s', async (_, name, content, code, words) => {
  const disk = new FakeDisk();
  disk.put('/a/meta.properties', meta());
  disk.put(`/b/${name}`, content);
  await expect(open(disk)).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
  expect([disk.counts.write, disk.counts.remove, disk.counts.rename]).toEqual([undefined, undefined, undefined]);
  expect([disk.tryLock('/a'), disk.tryLock('/b')]).not.toContain(undefined);
});

test.each(['makeFolder', 'lock'] as const)('a folder where %s fails is refused by name', async (operation) => {
  const disk = new FakeDisk();
  disk.fail({ operation, path: '/b' });
  await expect(open(disk)).rejects.toMatchObject({
    code: 'DATA_FOLDER_UNUSABLE',
    message: expect.stringContaining('/b'),
  });
});
