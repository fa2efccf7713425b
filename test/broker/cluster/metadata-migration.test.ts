import { expect, test, vi } from 'vitest';
import { identifyCluster } from '../../../src/broker/cluster/cluster-identity';
import { migrateMetadata } from '../../../src/broker/metadata-migration';
import { EmbeddedStore } from '../../../src/metadata/embedded/embedded-store';
import { readStoredImage } from '../../../src/metadata/image-reader';
import {
  newClusterNodes,
  nodeWith,
  PRODUCER_IDS,
  readNode,
  ROSTER,
  topicConfigPath,
} from '../../../src/metadata/store-layout';
import { MAX_REQUEST_BYTES, writeRequestBytes } from '../../../src/platform/zookeeper/request-size';
import { StoreError, type MetadataStore, type StoreOperation } from '../../../src/ports/metadata-store';
import { DataFolders } from '../../../src/storage/data-folders';
import { plainAccess } from '../../controller/controller-rig';
import { acl, credentialChange, quotaChange } from '../../support/access-changes';
import type { FakeDisk } from '../../support/fake-disk';
import { seededRandom } from '../../support/seeded-random';
import { fakeHost, joinTestCluster, newTopic, openTestCluster } from '../../support/test-cluster';

const SETTINGS = { logDirs: ['/data'], brokerId: 1 };
const JOURNAL_OPTIONS = { folder: '/data/metadata', onDiskFull: () => undefined };

const migrate = (disk: FakeDisk, target: MetadataStore, settings = SETTINGS) =>
  migrateMetadata(settings, target, fakeHost(disk));

/** Runs the broker on its own store, adds a topic, and stops it. */
async function runLoneBroker(disk?: FakeDisk, topic = 'orders', partitionCount = 150) {
  const host = fakeHost(disk, partitionCount);
  const folders = await DataFolders.open(['/data'], 1, host);
  try {
    const { cluster, controller } = await joinTestCluster(host, { knownClusterId: folders.clusterId });
    await folders.claim(cluster.clusterId);
    await controller.createTopics(
      [newTopic(topic, partitionCount, { configs: [{ name: 'retention.ms', value: '5' }] })],
      false,
    );
    await controller.allocateProducerIds();
    const { clusterId, topics } = cluster.image;
    expect(topics.get(topic)?.partitions).toHaveLength(partitionCount);
    await cluster.close();
    return { disk: host.disk, clusterId, topics };
  } finally {
    folders.close();
  }
}

/** The store, with each write passed through `intercept`. */
function intercepted(
  store: MetadataStore,
  intercept: (operations: readonly StoreOperation[], write: () => Promise<void>) => Promise<void>,
): MetadataStore {
  return {
    close: () => store.close(),
    async openSession() {
      const session = await store.openSession();
      return { ...session, write: (operations) => intercept(operations, () => session.write(operations)) };
    },
  };
}

function failingAt(store: MetadataStore, failingWrite: number, lands: boolean) {
  let writes = 0;
  return intercepted(store, async (_, write) => {
    const fails = writes++ === failingWrite;
    if (!fails || lands) await write();
    if (fails) throw new StoreError('failed', 'The connection was lost');
  });
}

const topicsIn = async (store: MetadataStore) => (await readStoredImage(await store.openSession())).image.topics;
const startsOn = async (store: MetadataStore, clusterId?: string) =>
  identifyCluster(await store.openSession(), clusterId, seededRandom(1)).then(
    () => true,
    () => false,
  );
const hasJournal = (disk: FakeDisk) => disk.exists('/data/metadata/journal');

test('a migration keeps the cluster id, the topics with their ids, epochs and configs, and the producer ids', async () => {
  const { disk, clusterId, topics } = await runLoneBroker();
  const original = await (await EmbeddedStore.open(JOURNAL_OPTIONS, fakeHost(disk.afterKill()))).openSession();
  const target = new EmbeddedStore();
  expect(await migrate(disk, target)).toEqual({
    wasDone: false,
    clusterId,
    topicCount: 1,
    partitionCount: 150,
    backupPath: '/data/metadata/journal.migrated',
  });

  const session = await target.openSession();
  expect((await readStoredImage(session)).image).toEqual((await readStoredImage(original)).image);
  expect((await topicsIn(target)).get('orders').id).toBe(topics.get('orders').id);
  const producerIds = (await readNode(session, PRODUCER_IDS)).value;
  expect(producerIds).toEqual((await readNode(original, PRODUCER_IDS)).value);
  expect(producerIds.next_id).toBeGreaterThan(0);
  expect([await startsOn(target, clusterId), disk.openFiles.size]).toEqual([true, 0]);
});

test("no registration in the new store can pass for the broker's last one in the old", async () => {
  const { disk } = await runLoneBroker();
  const target = new EmbeddedStore();
  await migrate(disk, target);
  const { brokers } = (await readNode(await target.openSession(), ROSTER)).value;
  expect(brokers).toEqual({ 1: { epoch: 0, continuity_id: 'unbroken', stopping: false } });
});

test('afterwards the broker refuses to start without ZooKeeper, and another run changes nothing', async () => {
  const { disk, clusterId } = await runLoneBroker();
  const target = new EmbeddedStore();
  await expect(openTestCluster(fakeHost(disk), { knownClusterId: clusterId, sharedStore: target })).rejects.toThrow(
    'millrace migrate-metadata',
  );
  await migrate(disk, target);
  await expect(runLoneBroker(disk.afterPowerLoss())).rejects.toThrow(/set zookeeper.connect/i);
  expect(await migrate(disk, failingAt(target, 0, false))).toMatchObject({ wasDone: true, clusterId });
  await expect(migrate(disk, new EmbeddedStore())).rejects.toThrow('already copied, but not to this chroot');
});

test("every write fits ZooKeeper's limit, under the longest chroot and with the longest names", async () => {
  const name = 't'.repeat(249);
  const { disk } = await runLoneBroker(undefined, name, 3000);
  const own = await EmbeddedStore.open(JOURNAL_OPTIONS, fakeHost(disk));
  for (const topic of ['a', 'b', 'c', 'd']) {
    const large = nodeWith(topicConfigPath(topic), { config: { large: 'x'.repeat(400_000) } });
    await (await own.openSession()).write([{ type: 'create', ...large }]);
  }
  await own.close();
  const chroot = `/${'€'.repeat(1023)}`;
  const sizes = [];
  const target = new EmbeddedStore();
  await migrate(
    disk,
    intercepted(target, (operations, write) => {
      const underChroot = operations.map((operation) => ({ ...operation, path: chroot + operation.path }));
      sizes.push(writeRequestBytes(underChroot, { username: 'millrace', password: 'secret' }));
      return write();
    }),
  );
  expect(Math.max(...sizes)).toBeLessThan(MAX_REQUEST_BYTES);
  expect((await topicsIn(target)).get(name).partitions).toHaveLength(3000);
});

test.each([false, true])(
  'after a lost write (landed: %s) at most one store serves, and another run finishes',
  async (lands) => {
    const lone = await runLoneBroker();
    let failingWrite = 0;
    for (; ; failingWrite++) {
      const [disk, target] = [lone.disk.afterKill(), new EmbeddedStore()];
      const failure = await migrate(disk, failingAt(target, failingWrite, lands)).then(
        () => undefined,
        (error) => error,
      );
      if (failure === undefined) break;
      expect(failure.message).toContain('safe to run it again');

      const isPublished = await startsOn(target, lone.clusterId);
      const isUntouched = failingWrite === 0 && !lands;
      if (!isPublished && !isUntouched) {
        expect(await startsOn(target)).toBe(false);
        await expect((await target.openSession()).write(newClusterNodes('rival'))).rejects.toThrow('it exists');
      }
      expect(isPublished && hasJournal(disk.afterPowerLoss())).toBe(false);
      // While it can, the broker goes on without ZooKeeper.
      const { topics } = hasJournal(disk) ? await runLoneBroker(disk, 'later', 2) : lone;
      await migrate(disk, target);
      const migrated = await topicsIn(target);
      expect([...migrated.values()].map(({ id }) => id).sort()).toEqual(
        [...topics.values()].map(({ id }) => id).sort(),
      );
      expect(migrated.get('orders').partitions[0].leaderEpoch).toBe(topics.get('orders').partitions[0].leaderEpoch);
      expect(await startsOn(target, lone.clusterId)).toBe(true);
    }
    expect(failingWrite).toBeGreaterThanOrEqual(5);
  },
);

test.each(['afterKill', 'afterPowerLoss'])('a run that stopped around the rename is finished %s', async (crash) => {
  for (const operation of ['rename', 'syncFolder'] as const) {
    const { disk, clusterId } = await runLoneBroker();
    const target = new EmbeddedStore();
    disk.fail({ operation, path: '/data/metadata' });
    await expect(migrate(disk, target)).rejects.toMatchObject({ code: 'DATA_FOLDER_UNUSABLE' });
    expect(await startsOn(target, clusterId)).toBe(false);
    const restarted = disk[crash]();
    await migrate(restarted, target);
    expect([await startsOn(target, clusterId), hasJournal(restarted.afterPowerLoss())]).toEqual([true, false]);
  }
});

test('a write of an earlier run that arrives late is refused', async () => {
  const { disk } = await runLoneBroker();
  const target = new EmbeddedStore();
  let late: readonly StoreOperation[];
  const losing = intercepted(target, (operations, write) => {
    if (operations.length < 10) return write();
    late = operations;
    return Promise.reject(new StoreError('failed', 'The connection was lost'));
  });
  await expect(migrate(disk, losing)).rejects.toThrow('lost');
  await expect(migrate(disk, failingAt(target, 1, false))).rejects.toThrow('lost');
  await expect((await target.openSession()).write(late)).rejects.toMatchObject({ fault: 'conflict' });
});

test('a stale copy in another chroot is never published', async () => {
  const { disk } = await runLoneBroker();
  const abandoned = new EmbeddedStore();
  disk.fail({ operation: 'rename', path: '/data/metadata' });
  await expect(migrate(disk, abandoned)).rejects.toThrow('injected');
  await runLoneBroker(disk, 'later', 2);
  await migrate(disk, new EmbeddedStore());
  await expect(migrate(disk, abandoned)).rejects.toThrow('not to this chroot');
});

test.each<[string, StoreOperation[]]>([
  ['/other', [{ type: 'create', path: '/other', data: '' }]],
  ['/migration', [{ type: 'create', path: '/migration', data: 'not ours' }]],
  ['cluster another', newClusterNodes('another')],
])('a chroot that holds %s is refused, and nothing is changed', async (content, nodes) => {
  const { disk } = await runLoneBroker();
  const target = new EmbeddedStore();
  await (await target.openSession()).write(nodes);
  await expect(migrate(disk, failingAt(target, 0, false))).rejects.toThrow(`isn't empty: it holds ${content}.`);
  expect(hasJournal(disk)).toBe(true);
});

test('a journal that was put back after the migration is not copied over the cluster', async () => {
  const { disk } = await runLoneBroker();
  const target = new EmbeddedStore();
  await migrate(disk, target);
  disk.put('/data/metadata/journal', disk.contentOf('/data/metadata/journal.migrated'));
  await expect(migrate(disk, target)).rejects.toThrow('is out of date');
});

test('a running broker, a wrong broker id and a folder without metadata are refused', async () => {
  const { disk } = await runLoneBroker();
  const target = new EmbeddedStore();
  const lock = disk.tryLock('/data');
  await expect(migrate(disk, target)).rejects.toMatchObject({ code: 'DATA_FOLDER_LOCKED' });
  lock.release();
  await expect(migrate(disk, target, { ...SETTINGS, brokerId: 2 })).rejects.toThrow('belongs to broker 1');
  await expect(migrate(disk, target, { ...SETTINGS, logDirs: ['/typo'] })).rejects.toThrow('None of /typo holds');
  expect([disk.exists('/typo'), await (await target.openSession()).children('/')]).toEqual([false, []]);
});

test('ACLs, credentials and quotas move too, and credentials never to a store that anyone can read', async () => {
  const { disk, clusterId } = await runLoneBroker(undefined, 'orders', 1);
  const { cluster, controller } = await joinTestCluster(fakeHost(disk), { knownClusterId: clusterId });
  await controller.createAcls([acl('orders')]);
  await controller.alterCredentials([credentialChange('alice')]);
  await controller.alterQuotas([quotaChange({ user: 'alice' }, { producer_byte_rate: 5 })], false);
  const { access } = cluster.image;
  expect(access.entries.size).toBe(3);
  await cluster.close();

  const open = Object.assign(new EmbeddedStore(), { isPublic: true });
  const openSession = vi.spyOn(open, 'openSession');
  await expect(migrate(disk, open)).rejects.toThrow('Set millrace.zookeeper.username');
  // A session would make the chroot, and leave it open to all.
  expect(openSession).not.toHaveBeenCalled();
  const target = new EmbeddedStore();
  await migrate(disk, target);
  expect(plainAccess((await readStoredImage(await target.openSession())).image.access)).toEqual(plainAccess(access));
});
