import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { EmbeddedStore } from '../../src/metadata/embedded/embedded-store';
import { COMPACTION_SLACK_BYTES } from '../../src/metadata/embedded/journal';
import { NodeDisk } from '../../src/platform/disk/node-disk';
import type { MetadataSession } from '../../src/ports/metadata-store';
import { settle } from '../support/fake-clock';
import type { FakeDisk } from '../support/fake-disk';
import { create, describeMetadataStoreContract, ephemeral, remove, set } from '../support/metadata-store-contract';
import { seededRandom } from '../support/seeded-random';
import { diskWithFolders, fakeHost } from '../support/test-cluster';

const FOLDER = '/data/metadata';
const JOURNAL = `${FOLDER}/journal`;
const OVER_SLACK = 'x'.repeat(COMPACTION_SLACK_BYTES + 1000);

const realFolder = mkdtempSync(join(tmpdir(), 'millrace-store-'));
afterAll(() => rmSync(realFolder, { recursive: true }));

describeMetadataStoreContract('in memory', async () => new EmbeddedStore());
describeMetadataStoreContract('in a file', () => {
  const options = { folder: `${mkdtempSync(join(realFolder, 'data-'))}/metadata`, onDiskFull: () => undefined };
  return EmbeddedStore.create([], options, { ...fakeHost(), disk: new NodeDisk() });
});

async function newStore(disk = diskWithFolders('/data'), onDiskFull = () => {}) {
  const host = fakeHost(disk);
  const store = await EmbeddedStore.create([create('/n', '0')], { folder: FOLDER, onDiskFull }, host);
  return { ...host, store, session: await store.openSession() };
}

async function reopen(disk: FakeDisk) {
  const store = await EmbeddedStore.open({ folder: FOLDER, onDiskFull: () => undefined }, fakeHost(disk));
  return store.openSession();
}

const dataAt = async (session: MetadataSession, path = '/n') => (await session.read(path))?.data;
const diskWithJournal = (content: Buffer | string) => {
  const disk = diskWithFolders('/data');
  disk.put(JOURNAL, content);
  return disk;
};

describe('durability', () => {
  test('a restart finds the data, versions and sequences, and no ephemeral node', async () => {
    const { disk, session } = await newStore();
    await session.write([create('/gone'), create('/a', '\x1e\n\ud800'), ephemeral('/live'), set('/n', '1')]);
    await session.write([remove('/gone')]);
    const reopened = await reopen(disk.afterPowerLoss());
    expect((await reopened.children('/')).sort()).toEqual(['a', 'n']);
    for (const path of ['/a', '/n']) expect(await reopened.read(path)).toEqual(await session.read(path));
    await reopened.write([ephemeral('/live')]);
    const [before, after] = [await session.read('/live'), await reopened.read('/live')];
    expect(after!.createdSequence).toBeGreaterThan(before!.createdSequence);
  });

  test('a write is neither acknowledged, readable nor announced before its sync', async () => {
    const { disk, session } = await newStore();
    const [onChange, onAcknowledged] = [vi.fn(), vi.fn()];
    await session.watch('/n', onChange);
    const hold = disk.holdSyncs();
    const written = session.write([set('/n', '1')]).then(onAcknowledged);
    await settle();
    expect(hold.waiting).toBe(1);
    expect(await dataAt(session)).toBe('0');
    expect(onChange).not.toHaveBeenCalled();
    expect(onAcknowledged).not.toHaveBeenCalled();
    hold.release();
    await written;
    expect(await dataAt(session)).toBe('1');
  });

  test('power lost at any step, compaction included, keeps each acknowledged write and no half of one', async () => {
    const disk = diskWithFolders('/data');
    const random = seededRandom(7);
    const crashes: { disk: FakeDisk; acknowledged: number }[] = [];
    let acknowledged = -1;
    disk.onOperation = () => {
      for (const each of [undefined, random, random, random]) {
        crashes.push({ disk: disk.afterPowerLoss(each), acknowledged });
      }
    };
    const { store, session } = await newStore(disk);
    for (acknowledged = 0; acknowledged < 5; acknowledged++) {
      const next = acknowledged + 1;
      const ballast = next === 3 ? [create('/ballast', OVER_SLACK), remove('/ballast')] : [];
      await session.write([set('/n', `${next}`), ...ballast, create(`/n/${next}`)]);
    }
    await store.close();
    crashes.push({ disk: disk.afterPowerLoss(), acknowledged });
    expect(disk.counts.rename).toBe(2);

    for (const crash of crashes) {
      if (crash.acknowledged < 0 && !crash.disk.exists(JOURNAL)) continue;
      const reopened = await reopen(crash.disk);
      const count = Number(await dataAt(reopened));
      expect([crash.acknowledged, crash.acknowledged + 1]).toContain(count);
      expect(await reopened.children('/n')).toHaveLength(count);
      expect(crash.disk.namesIn(FOLDER)).toEqual(['journal']);
    }
  });

  test('what a start shows after a kill at any step outlives a later power cut', async () => {
    const disk = diskWithFolders('/data');
    const kills: FakeDisk[] = [];
    disk.onOperation = () => void kills.push(disk.afterKill());
    const { store, session } = await newStore(disk);
    await session.write([set('/n', '1'), create('/ballast', OVER_SLACK), remove('/ballast')]);
    await session.write([set('/n', '2')]);
    await store.close();
    const withJournal = kills.filter((killed) => killed.exists(JOURNAL));
    expect(withJournal.length).toBeGreaterThan(10);
    for (const killed of withJournal) {
      const shown = await dataAt(await reopen(killed));
      expect(await dataAt(await reopen(killed.afterPowerLoss()))).toBe(shown);
    }
  });

  test('a start that finds the sync mark syncs nothing', async () => {
    const { disk, session } = await newStore();
    await session.write([set('/n', '1')]);
    const restarted = disk.afterKill();
    await (await reopen(restarted)).write([ephemeral('/live')]);
    expect([restarted.counts.sync, restarted.counts.syncFolder]).toEqual([undefined, undefined]);
  });
});

describe('a bad journal', () => {
  async function twoWrites() {
    const { disk, session } = await newStore();
    const markAt = () => disk.contentOf(JOURNAL).lastIndexOf(0x1e);
    const snapshotEnd = markAt();
    await session.write([set('/n', '1')]);
    const firstEnd = markAt();
    await session.write([set('/n', '2'.repeat(40))]);
    return { bytes: disk.contentOf(JOURNAL), snapshotEnd, firstEnd, secondEnd: markAt() };
  }

  test('a last write that is cut at any byte is dropped, and writing goes on', async () => {
    const { bytes, firstEnd, secondEnd } = await twoWrites();
    for (let size = firstEnd; size < secondEnd; size++) {
      const disk = diskWithJournal(bytes.subarray(0, size));
      const session = await reopen(disk);
      expect(await dataAt(session)).toBe('1');
      expect(disk.contentOf(JOURNAL).toString()).toMatch(/"synced"\n$/);
      await session.write([set('/n', '3')]);
      expect(await dataAt(await reopen(disk.afterPowerLoss()))).toBe('3');
    }
  });

  test('damage to any byte of an acknowledged write, the last too, is refused and left as found', async () => {
    const { bytes, secondEnd } = await twoWrites();
    for (let position = 0; position < secondEnd; position++) {
      const damaged = Buffer.from(bytes);
      damaged[position]! ^= 0x40;
      const disk = diskWithJournal(damaged);
      await expect(reopen(disk)).rejects.toMatchObject({
        code: 'METADATA_UNUSABLE',
        message: expect.stringMatching(/^\/data\/metadata\/journal is damaged at byte \d+/),
      });
      expect(disk.contentOf(JOURNAL)).toEqual(damaged);
      expect(disk.openFiles.size).toBe(0);
    }
  });

  test('a file that is empty, or cut inside its snapshot, is refused', async () => {
    const { bytes, snapshotEnd } = await twoWrites();
    await expect(reopen(diskWithJournal(''))).rejects.toThrow('is empty');
    for (let size = 0; size < snapshotEnd; size++) {
      await expect(reopen(diskWithJournal(bytes.subarray(0, size)))).rejects.toMatchObject({
        code: 'METADATA_UNUSABLE',
      });
    }
  });

  test('a newer format is refused as such', async () => {
    await expect(reopen(diskWithJournal('millrace metadata 2\n'))).rejects.toMatchObject({ code: 'NEWER_FORMAT' });
  });

  test('a file that cannot be read is refused', async () => {
    const disk = diskWithJournal((await twoWrites()).bytes);
    disk.fail({ operation: 'read' });
    await expect(reopen(disk)).rejects.toMatchObject({ code: 'METADATA_UNUSABLE' });
  });
});

describe('a failing disk', () => {
  test('after a failed sync there is never another, and reads go on', async () => {
    const { disk, session, store, logger } = await newStore();
    disk.resetCounts();
    disk.fail({ operation: 'sync' });
    await expect(session.write([set('/n', '1')])).rejects.toMatchObject({ fault: 'failed' });
    await expect(session.write([set('/n', '2')])).rejects.toMatchObject({ fault: 'failed' });
    expect(await dataAt(session)).toBe('0');
    await store.close();
    expect(disk.counts.sync).toBe(1);
    expect(logger.entries.filter(({ level }) => level === 'error')).toHaveLength(1);
  });

  test('a full disk refuses the write, leaves no part of it, and takes the next once there is room', async () => {
    const { disk, session } = await newStore();
    const before = disk.contentOf(JOURNAL);
    disk.capacityBytes = disk.usedBytes + 100;
    await expect(session.write([set('/n', 'x'.repeat(200))])).rejects.toMatchObject({ fault: 'full' });
    expect(await dataAt(session)).toBe('0');
    expect(disk.contentOf(JOURNAL)).toEqual(before);
    disk.capacityBytes = Infinity;
    await session.write([set('/n', '1')]);
    expect(await dataAt(await reopen(disk.afterPowerLoss()))).toBe('1');
  });

  test('a full disk asks for room once, and the write then goes through', async () => {
    const disk = diskWithFolders('/data');
    const onDiskFull = vi.fn(() => void (disk.capacityBytes += 300));
    disk.capacityBytes = 0;
    const { session } = await newStore(disk, onDiskFull);
    await session.write([set('/n', 'x'.repeat(300))]);
    expect(onDiskFull).toHaveBeenCalledTimes(2);
    await expect(session.write([set('/n', 'x'.repeat(3000))])).rejects.toMatchObject({ fault: 'full' });
    expect(onDiskFull).toHaveBeenCalledTimes(3);
  });
});

describe('compaction', () => {
  test('the file shrinks back to what the tree holds', async () => {
    const { disk, session, store } = await newStore();
    await session.write([...Array.from({ length: 4500 }, (_, index) => create(`/n/${index}`)), ephemeral('/live')]);
    await session.write([create('/ballast', OVER_SLACK), remove('/ballast'), set('/n', '1')]);
    await store.close();
    expect(disk.usedBytes).toBeLessThan(150_000);
    expect(disk.openFiles.size).toBe(0);
    const reopened = await reopen(disk.afterPowerLoss());
    expect(await reopened.children('/')).toEqual(['n']);
    expect(await reopened.children('/n')).toHaveLength(4500);
    expect(await reopened.read('/n')).toMatchObject({ data: '1', version: 1 });
  });

  test.each(['write', 'sync', 'rename'] as const)('a failed %s of the new file costs nothing', async (operation) => {
    const { disk, session } = await newStore();
    disk.fail({ operation, path: '.tmp', fault: 'full' });
    await session.write([set('/n', OVER_SLACK)]);
    await session.write([set('/n', '2')]);
    expect(disk.namesIn(FOLDER)).toEqual(['journal']);
    expect(disk.usedBytes).toBeGreaterThan(COMPACTION_SLACK_BYTES);
    expect(await dataAt(await reopen(disk.afterPowerLoss()))).toBe('2');
  });

  test('nothing is written to a new file whose name may not be durable', async () => {
    const { disk, session } = await newStore();
    disk.fail({ operation: 'syncFolder' });
    await session.write([set('/n', OVER_SLACK)]);
    await expect(session.write([set('/n', '2')])).rejects.toMatchObject({ fault: 'failed' });
  });
});

test('a session tells of its end, and not before', async () => {
  const store = new EmbeddedStore();
  const session = await store.openSession();
  let hasEnded = false;
  void session.ended.then(() => (hasEnded = true));
  await session.write([create('/a')]);
  expect(hasEnded).toBe(false);
  await store.close();
  expect(hasEnded).toBe(true);
});
