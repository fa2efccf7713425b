import { describe, expect, test } from 'vitest';
import { ProducerIds } from '../../../src/broker/producer-ids';
import { PRODUCER_ID_BLOCK_SIZE } from '../../../src/controller/controller';
import { CATCH_UP_RETRY_MS } from '../../../src/controller/work-queue';
import { EmbeddedStore } from '../../../src/metadata/embedded/embedded-store';
import type { StoreOperation } from '../../../src/ports/metadata-store';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { settle } from '../../support/fake-clock';
import type { FakeDisk } from '../../support/fake-disk';
import { remove, set } from '../../support/metadata-store-contract';
import { seededRandom } from '../../support/seeded-random';
import {
  diskWithFolders,
  fakeHost,
  joinAsBroker1,
  joinTestCluster,
  newTopic,
  openTestCluster,
  registration,
} from '../../support/test-cluster';

const JOURNAL = '/data/metadata/journal';
const syncCount = ({ counts }: FakeDisk) => (counts.sync ?? 0) + (counts.syncFolder ?? 0);

/** The disk of a broker that made the topic `a` and stopped. */
async function usedDisk() {
  const { cluster, controller, disk } = await joinTestCluster();
  await controller.createTopics([newTopic('a', 2)], false);
  await cluster.close();
  return { disk: disk.afterKill(), knownClusterId: cluster.clusterId };
}

const epochsOf = ({ cluster }: Awaited<ReturnType<typeof joinTestCluster>>) =>
  cluster.image.topics.get('a')!.partitions.map(({ leaderEpoch }) => leaderEpoch);

describe('opening', () => {
  test('a new cluster goes in the first folder, and is found again in any order of folders', async () => {
    const disk = diskWithFolders('/one', '/two');
    const first = await openTestCluster(fakeHost(disk), { folders: ['/one', '/two'] });
    expect([disk.exists('/one/metadata'), disk.exists('/two/metadata')]).toEqual([true, false]);
    for (const knownClusterId of [first.clusterId, undefined]) {
      const again = await openTestCluster(fakeHost(disk.afterPowerLoss(), 2), {
        folders: ['/two', '/one'],
        knownClusterId,
      });
      expect(again.clusterId).toBe(first.clusterId);
    }
  });

  test.each<[string, string, (disk: FakeDisk) => void]>([
    ['missing', 'METADATA_UNUSABLE', (disk) => disk.erase('/data/metadata')],
    ['an empty folder', 'METADATA_UNUSABLE', (disk) => disk.erase(JOURNAL)],
    ['an empty file', 'METADATA_UNUSABLE', (disk) => disk.put(JOURNAL, '')],
    ['out of reach', 'METADATA_UNUSABLE', (disk) => disk.fail({ operation: 'stat', path: JOURNAL })],
    ['there twice', 'METADATA_UNUSABLE', (disk) => disk.put('/more/metadata/journal', disk.contentOf(JOURNAL))],
  ])('metadata that is %s refuses the start, and nothing is written', async (_, code, harm) => {
    const { disk, knownClusterId } = await usedDisk();
    harm(disk);
    const opening = openTestCluster(fakeHost(disk), { folders: ['/data', '/more'], knownClusterId });
    await expect(opening).rejects.toMatchObject({ name: 'MillraceError', code });
    expect([disk.counts.write, disk.counts.makeFolder, disk.openFiles.size]).toEqual([undefined, undefined, 0]);
  });

  test("another cluster's metadata refuses the start", async () => {
    const { disk } = await usedDisk();
    await expect(openTestCluster(fakeHost(disk), { knownClusterId: 'other' })).rejects.toMatchObject({
      code: 'CLUSTER_MISMATCH',
    });
    expect(disk.openFiles.size).toBe(0);
  });

  test.each<[string, StoreOperation]>([
    ['NEWER_FORMAT', set('/brokers/topics/a/partitions/1/state', '{"version":2}')],
    ['METADATA_UNUSABLE', set('/brokers/topics/a', 'text')],
    ['METADATA_UNUSABLE', set('/config/topics/a', 'null')],
    ['METADATA_UNUSABLE', remove('/cluster/id')],
  ])('a node that cannot be understood gives %s and is named', async (code, harm) => {
    const { disk } = await usedDisk();
    const store = await EmbeddedStore.open({ folder: '/data/metadata', onDiskFull: () => undefined }, fakeHost(disk));
    await (await store.openSession()).write([harm]);
    await expect(openTestCluster(fakeHost(disk))).rejects.toMatchObject({
      code,
      message: expect.stringContaining(harm.path),
    });
  });

  test('names that differ only by case collide where the file system ignores case', async () => {
    const disk = diskWithFolders('/data');
    disk.put('/data/.LOCK', '');
    const { controller } = await joinTestCluster(fakeHost(disk));
    await controller.createTopics([newTopic('Orders')], false);
    expect(await controller.createTopics([newTopic('orders')], false)).toMatchObject([
      { errorCode: ErrorCode.INVALID_TOPIC_EXCEPTION, errorMessage: expect.stringContaining('ignores case') },
    ]);
  });
});

describe('joining', () => {
  test('the stored image comes first, and the first new one has the broker and its new epochs together', async () => {
    const { disk, knownClusterId } = await usedDisk();
    const cluster = await openTestCluster(fakeHost(disk), { knownClusterId });
    const stored = cluster.image;
    expect([stored.brokers.size, stored.topics.size]).toEqual([0, 1]);
    const seen: unknown[] = [];
    await joinAsBroker1(cluster, (image, previous) => {
      seen.push([
        image === cluster.image,
        previous.topics.size,
        image.controllerId,
        image.brokers.get(1),
        image.topics.get('a')!.partitions,
      ]);
    });
    const led = { leader: 1, leaderEpoch: 1 };
    expect(seen).toMatchObject([[true, 0, 1, registration(1), [led, led]]]);
  });

  test('every restart raises the leader epochs and the broker epoch', async () => {
    let { disk } = await usedDisk();
    let brokerEpoch = 0;
    for (let restart = 1; restart <= 3; restart++) {
      const joined = await joinTestCluster(fakeHost(disk));
      expect(epochsOf(joined)).toEqual([restart, restart]);
      expect(joined.cluster.image.brokers.get(1)!.epoch).toBeGreaterThan(brokerEpoch);
      brokerEpoch = joined.cluster.image.brokers.get(1)!.epoch;
      disk = disk.afterPowerLoss();
    }
  });

  test('a first start takes four syncs and a restart two, and neither leaves a timer', async () => {
    const first = await joinTestCluster();
    const restarted = await joinTestCluster(fakeHost((await usedDisk()).disk));
    expect([first, restarted].map(({ disk, clock }) => [syncCount(disk), clock.pendingTimers])).toEqual([
      [4, 0],
      [2, 0],
    ]);
  });

  test('a sync that fails refuses the start', async () => {
    const { disk } = await usedDisk();
    disk.fail({ operation: 'sync' });
    await expect(joinTestCluster(fakeHost(disk))).rejects.toMatchObject({ code: 'METADATA_UNUSABLE' });
  });

  test('the controller refuses calls before the join and after the close, and takes them from the first image', async () => {
    const { disk } = await usedDisk();
    const cluster = await openTestCluster(fakeHost(disk));
    const notController = [{ errorCode: ErrorCode.NOT_CONTROLLER }];
    expect(await cluster.controller.createTopics([newTopic('b')], false)).toMatchObject(notController);
    let deletion: Promise<unknown> | undefined;
    await joinAsBroker1(cluster, () => void (deletion ??= cluster.controller.deleteTopics([{ name: 'a' }])));
    expect(await deletion).toMatchObject([{ name: 'a' }]);
    await cluster.close();
    expect(await cluster.controller.createTopics([newTopic('b')], false)).toMatchObject(notController);
    expect(disk.openFiles.size).toBe(0);
  });

  test('a change is in no image until it is synced', async () => {
    const { cluster, controller, disk } = await joinTestCluster();
    const hold = disk.holdSyncs();
    const created = controller.createTopics([newTopic('a')], false);
    await settle();
    expect([hold.waiting, cluster.image.topics.size]).toEqual([1, 0]);
    hold.release();
    await created;
    expect(cluster.image.topics.size).toBe(1);
  });

  test('power lost at any step forgets nothing acknowledged, and repeats no epoch or producer id', async () => {
    const { disk, knownClusterId } = await usedDisk();
    const random = seededRandom(3);
    const known = { epoch: 0, producerId: -1, hasB: false, isADeleted: false };
    const crashes: [FakeDisk, typeof known][] = [];
    const crash = () =>
      [undefined, random, random].forEach((each) => crashes.push([disk.afterPowerLoss(each), { ...known }]));
    disk.onOperation = crash;
    const { controller } = await joinTestCluster(fakeHost(disk, 2));
    known.epoch = 1;
    known.producerId = (await new ProducerIds(controller).take())!;
    await controller.createTopics([newTopic('b')], false);
    known.hasB = true;
    await controller.deleteTopics([{ name: 'a' }]);
    known.isADeleted = true;
    crash();

    for (const [crashed, { epoch, producerId, hasB, isADeleted }] of crashes) {
      const joined = await joinTestCluster(fakeHost(crashed), { knownClusterId });
      const { topics, deletions } = joined.cluster.image;
      expect(Number(topics.has('a')) + deletions.size).toBe(1);
      if (topics.has('a')) expect(Math.min(...epochsOf(joined))).toBeGreaterThan(epoch);
      if (hasB) expect(topics.has('b')).toBe(true);
      if (isADeleted) expect(topics.has('a')).toBe(false);
      expect(await new ProducerIds(joined.controller).take()).toBeGreaterThan(producerId);
    }
  });
});

describe('a full disk', () => {
  test("the start frees its data folder's reserve and goes on as usual", async () => {
    const { disk } = await usedDisk();
    disk.put('/data/reserve', Buffer.alloc(4096));
    disk.capacityBytes = disk.usedBytes;
    const joined = await joinTestCluster(fakeHost(disk), { onDiskFull: (folder) => disk.erase(`${folder}/reserve`) });
    expect(epochsOf(joined)).toEqual([1, 1]);
  });

  test.each([0, 100])(
    'with no reserve and %i bytes free, the old leaders serve until there is room',
    async (freeBytes) => {
      const { disk } = await usedDisk();
      disk.capacityBytes = disk.usedBytes + freeBytes;
      const joined = await joinTestCluster(fakeHost(disk, 2));
      const { cluster, controller, clock } = joined;
      expect([cluster.image.controllerId, cluster.image.brokers.size, epochsOf(joined)]).toEqual([1, 1, [0, 0]]);
      expect(await controller.createTopics([newTopic('b')], false)).toMatchObject([
        { errorCode: ErrorCode.KAFKA_STORAGE_ERROR },
      ]);
      await clock.advance(CATCH_UP_RETRY_MS);
      expect(clock.pendingTimers).toBe(1);

      disk.capacityBytes = Infinity;
      await clock.advance(CATCH_UP_RETRY_MS);
      expect([epochsOf(joined), clock.pendingTimers]).toEqual([[1, 1], 0]);
      expect(await controller.createTopics([newTopic('b')], false)).toMatchObject([{ partitionCount: 1 }]);
    },
  );

  test('closing cancels the retry', async () => {
    const { disk } = await usedDisk();
    disk.capacityBytes = disk.usedBytes;
    const { cluster, clock } = await joinTestCluster(fakeHost(disk));
    await cluster.close();
    expect(clock.pendingTimers).toBe(0);
  });
});

test('producers that ask at once get different ids, for one sync a block', async () => {
  const { controller, disk } = await joinTestCluster();
  const producerIds = new ProducerIds(controller);
  disk.resetCounts();
  const count = PRODUCER_ID_BLOCK_SIZE * 2 + 1;
  const ids = await Promise.all(Array.from({ length: count }, () => producerIds.take()));
  expect(new Set(ids)).toEqual(new Set(Array(count).keys()));
  expect(syncCount(disk)).toBe(3);
});
