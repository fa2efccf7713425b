import { describe, expect, test } from 'vitest';
import { readSeat } from '../../../src/controller/term';
import { EmbeddedStore } from '../../../src/metadata/embedded/embedded-store';
import { newClusterNodes } from '../../../src/metadata/store-layout';
import type { MetadataSession, StoreOperation } from '../../../src/ports/metadata-store';
import { create, remove, set } from '../../support/metadata-store-contract';
import { newTopic } from '../../support/test-cluster';
import { isWhole, LinkRig, withTopic } from './cluster-rig';

describe('nodes that an operator deletes', () => {
  test('without the seat there is a new election', async () => {
    const { rig, members, one } = await LinkRig.ofThree();
    const { controllerEpoch } = one.link.image;
    const session = await rig.store.openSession();
    await session.write([remove('/controller')]);
    await rig.until(() => members.every(({ link }) => link.image.controllerEpoch > controllerEpoch));
    const holderId = (await readSeat(session))?.holder.id;
    expect(members.map(({ link }) => link.image.controllerId)).toEqual([holderId, holderId, holderId]);
  });

  test.each([1, 2])('without its registration, broker %i registers again', async (id) => {
    const { rig, members } = await LinkRig.ofThree();
    const { link } = members[id - 1]!;
    const epoch = link.brokerEpoch;
    await (await rig.store.openSession()).write([remove(`/brokers/ids/${id}`)]);
    await rig.until(() => link.brokerEpoch > epoch && isWhole(members));
    expect(await rig.finish(link.controller.createTopics([newTopic('a')], false))).toMatchObject([
      { partitionCount: 1 },
    ]);
  });
});

describe('a node that an operator has rewritten wrongly', () => {
  const STATE = '/brokers/topics/a/partitions/0/state';

  test.each<[string, string, object]>([
    [STATE, 'partition_epoch', { controller_epoch: 1, leader: 1, leader_epoch: 0, isr: [1] }],
    [STATE, 'eligible', { leader: 2, leader_epoch: 0, partition_epoch: 0, replicas: [2], isr: [2], eligible: 3 }],
    [STATE, 'isr', { leader: 2, leader_epoch: 0, partition_epoch: 0, replicas: [2], isr: ['2'] }],
    ['/brokers/topics/a', 'partition_count', { topic_id: 'AAAAAAAAAAAAAAAAAAAAAQ', partition_count: -1 }],
    ['/brokers/topics/a', 'topic_id', { partitions: { 0: [2, 3, 1] } }],
    ['/config/topics/a', 'config', { config: { 'retention.ms': 5 } }],
    ['/brokers/roster', 'brokers', { brokers: { 1: null } }],
  ])('%s with a bad %s is named, brings no broker down, and can be put right', async (path, field, value) => {
    const { rig, members, two } = await withTopic();
    const { image } = two.link;
    const session = await rig.store.openSession();
    const { data } = (await session.read(path))!;
    await session.write([set(path, JSON.stringify({ version: 1, ...value })), remove('/controller')]);
    const logged = () => JSON.stringify(members.map(({ logger }) => logger.entries));
    await rig.until(() => logged().includes(`${path} has no valid ${field}`));
    expect(two.link.image).toBe(image);

    await session.write([set(path, data)]);
    await rig.until(() => two.link.image.controllerEpoch > image.controllerEpoch);
    expect(two.link.image.topics.get('a')).toBe(image.topics.get('a'));
  });
});

describe('a store that was restored from a backup', () => {
  /** What recreates the lasting nodes under the path, at their versions. */
  async function backUp(session: MetadataSession, path = ''): Promise<StoreOperation[]> {
    const operations: StoreOperation[] = [];
    for (const child of (await session.children(path || '/')).map((name) => `${path}/${name}`)) {
      if (child === '/controller' || path === '/brokers/ids') continue;
      const { data, version } = (await session.read(child))!;
      operations.push(create(child, data), ...Array(version).fill(set(child, data)), ...(await backUp(session, child)));
    }
    return operations;
  }

  /** As ZooKeeper's does when it elects a leader, its count of writes goes on from above all earlier ones. */
  async function restore(backup: StoreOperation[]) {
    const store = new EmbeddedStore();
    const session = await store.openSession();
    for (let count = 0; count < 100; count++) await session.write([create('/filler'), remove('/filler')]);
    await session.write(backup);
    return store;
  }

  test('stops a broker, if the backup is from before the broker joined', async () => {
    const { rig, two } = await LinkRig.ofThree();
    two.store.store = new EmbeddedStore();
    await (await two.store.store.openSession()).write(newClusterNodes(two.link.clusterId));
    two.store.loseSession();
    expect((await rig.finish(two.link.failure)).message).toContain('gone back in time');
  });

  test.each([1, 2])('stops broker %i before it writes, if the backup lacks an election that it knows', async (id) => {
    const { rig, members, one } = await withTopic();
    const { link, store } = members[id - 1]!;
    const backup = await backUp(await rig.store.openSession());
    await rig.finish(one.controller.reassignPartitions([{ topic: 'a', partition: 0, replicas: [3, 1] }], true));
    expect(link.image.topics.get('a')!.partitions[0]).toMatchObject({ leader: 3, leaderEpoch: 1 });

    const writeCount = store.writes.length;
    store.store = await restore(backup);
    store.loseSession();
    expect((await rig.finish(link.failure)).message).toContain('gone back in time');
    expect(store.writes).toHaveLength(writeCount);
  });

  test('is not suspected in a server that only lags behind the images', async () => {
    const { rig, members, one, two } = await withTopic();
    const session = await rig.store.openSession();
    const asOpened = await session.read('/controller_epoch');
    const lagging = await rig.store.openSession();
    const read = (path: string) => (path === '/controller_epoch' ? Promise.resolve(asOpened) : lagging.read(path));
    two.store.store = { openSession: () => Promise.resolve({ ...lagging, read }), close: () => lagging.close() };
    const registersAgain = async (cause: () => unknown) => {
      const epoch = two.link.brokerEpoch;
      await cause();
      await rig.until(() => two.link.brokerEpoch > epoch && isWhole(members));
    };
    await registersAgain(() => two.store.loseSession());
    await rig.finish(one.controller.createTopics([newTopic('b')], false));
    await registersAgain(() => session.write([remove('/brokers/ids/2')]));
    expect(two.link.hasSession).toBe(true);
  });

  test('is taken up if it lacks nothing', async () => {
    const { rig, two } = await withTopic();
    two.store.store = await restore(await backUp(await rig.store.openSession()));
    two.store.loseSession();
    await rig.until(() => two.link.image.controllerId === 2);
  });
});
