import { describe, expect, test } from 'vitest';
import { MIN_EXPIRY_WAIT_MS } from '../../../src/broker/cluster/registrar';
import { readSeat } from '../../../src/controller/term';
import { readRegistration } from '../../../src/metadata/image-reader';
import type { StoreOperation } from '../../../src/ports/metadata-store';
import { create, remove, set } from '../../support/metadata-store-contract';
import { fakeHost, newTopic, openTestCluster } from '../../support/test-cluster';
import { isWhole, LinkRig, progressOf, warningsOf } from './cluster-rig';
import { UnreliableStore } from './cluster-store';

describe('opening a shared store', () => {
  test('brokers that start at once on an empty store make one cluster, with one controller', async () => {
    const rig = new LinkRig();
    const members = await Promise.all([1, 2, 3].map((id) => rig.begin(id)));
    await rig.until(() => isWhole(members));
    expect(new Set(members.map(({ link }) => `${link.clusterId} ${link.image.controllerId}`)).size).toBe(1);
    expect(members.flatMap(warningsOf)).toEqual([]);
  });

  test.each([true, false])('a founding write without an answer is read back (it landed: %s)', async (lands) => {
    const rig = new LinkRig();
    const store = new UnreliableStore(rig.store);
    store.loseWrites('/cluster/id', { lands });
    const first = await rig.join(1, { store });
    expect((await rig.join(2)).link.clusterId).toBe(first.link.clusterId);
  });

  test('data with a cluster id never makes a cluster of an empty store', async () => {
    const rig = new LinkRig();
    await expect(rig.begin(1, { knownClusterId: 'ours' })).rejects.toMatchObject({
      code: 'CLUSTER_MISMATCH',
      message: expect.stringContaining('holds no cluster'),
    });
    expect(await (await rig.store.openSession()).children('/')).toEqual([]);
  });

  test("data with a cluster id doesn't join another cluster", async () => {
    const { rig, one } = await LinkRig.ofThree();
    await expect(rig.begin(4, { knownClusterId: 'ours' })).rejects.toMatchObject({
      code: 'CLUSTER_MISMATCH',
      message: expect.stringContaining(one.link.clusterId),
    });
  });

  test.each<[string, StoreOperation[], string]>([
    ['half a migration', [create('/migration')], 'migrate-metadata'],
    ['some nodes but no cluster id', [create('/brokers')], "isn't empty either"],
    [
      "Apache Kafka's nodes",
      [create('/brokers'), create('/brokers/seqid'), create('/cluster'), create('/cluster/id', '{"version":"1"}')],
      'Apache Kafka',
    ],
  ])('a store with %s is refused and left alone', async (_, nodes, message) => {
    const rig = new LinkRig();
    const session = await rig.store.openSession();
    await session.write(nodes);
    await expect(rig.begin(1)).rejects.toMatchObject({
      code: 'METADATA_UNUSABLE',
      message: expect.stringContaining(message),
    });
    expect(await session.read('/controller_epoch')).toBeUndefined();
  });

  test("a broker that can't name a listener of the controller's is refused", async () => {
    const { rig } = await LinkRig.ofThree();
    const { joined } = await rig.begin(4, { interBrokerListenerName: 'PRIVATE' });
    await expect(joined).rejects.toMatchObject({
      code: 'INVALID_SETTING',
      message: expect.stringContaining('PRIVATE'),
    });
  });

  test("a single broker's data is refused until its metadata has been moved", async () => {
    const host = fakeHost();
    await (await openTestCluster(host)).close();
    await expect(openTestCluster(host, { sharedStore: new LinkRig().store })).rejects.toMatchObject({
      code: 'METADATA_UNUSABLE',
      message: expect.stringContaining('millrace migrate-metadata'),
    });
  });
});

describe('an id that is registered already', () => {
  test("a restart waits out its crashed process's node, and acts on nothing that was meant for that process", async () => {
    const { rig, one, two } = await LinkRig.ofThree();
    await two.kill();
    const again = await rig.begin(2);
    const joining = progressOf(again.joined);
    await rig.finish(one.controller.createTopics([newTopic('a', 3)], false));
    await rig.clock.advance(8000);
    expect([joining.isDone, again.images]).toEqual([false, []]);

    await two.store.expire();
    await rig.finish(again.joined);
    expect(again.images[0]!.brokers.get(2)!.epoch).toBeGreaterThan(two.link.brokerEpoch);
  });

  test('a second live broker is told so without a wait, and the first carries on', async () => {
    const { rig, members, two } = await LinkRig.ofThree();
    const twin = await rig.begin(2, { hostName: 'twin' });
    expect(await rig.timeOf(twin.joined)).toBeLessThan(1000);
    await expect(twin.joined).rejects.toMatchObject({
      code: 'BROKER_ID_IN_USE',
      message: expect.stringContaining('already running, at broker-2:9002'),
    });
    await rig.finish(two.controller.createTopics([newTopic('a')], false));
    expect([isWhole(members), two.link.image.topics.size]).toEqual([true, 1]);
  });

  test("one that can't be reached, but keeps its session, ends the start in the end", async () => {
    const { rig } = await LinkRig.ofThree();
    rig.network.mute('twin', 'broker-2');
    const twin = await rig.begin(2, { hostName: 'twin' });
    expect(await rig.timeOf(twin.joined)).toBeGreaterThanOrEqual(MIN_EXPIRY_WAIT_MS);
    await expect(twin.joined).rejects.toMatchObject({ code: 'BROKER_ID_IN_USE' });
  });

  test('after all brokers were killed at once, the cluster returns with its topics', async () => {
    const { rig, members, one } = await LinkRig.ofThree();
    await rig.finish(one.controller.createTopics([newTopic('a', 3, { replicationFactor: 3 })], false));
    await Promise.all(members.map(({ kill }) => kill()));
    const again = await Promise.all([1, 2, 3].map((id) => rig.begin(id)));
    for (const { store } of members.toReversed()) {
      await rig.clock.advance(2000);
      await store.expire();
    }
    await rig.until(() => isWhole(again));
    expect(again.map(({ link }) => link.image.topics.get('a')?.partitions.length)).toEqual([3, 3, 3]);
  });
});

describe('a write without an answer', () => {
  test.each([
    ['/brokers/ids/1', true],
    ['/brokers/ids/1', false],
    ['/controller', true],
    ['/controller', false],
  ])('to %s is read back, and sent again only if it is missing (it landed: %s)', async (path, lands) => {
    const rig = new LinkRig();
    const store = new UnreliableStore(rig.store);
    store.loseWrites(path, { lands });
    const { link } = await rig.join(1, { store });
    const creations = store.writes.flat().filter((each) => each.path === path && each.type === 'create');
    expect([creations.length, link.image.controllerId]).toEqual([lands ? 1 : 2, 1]);
  });

  test('tries that keep failing grow rare', async () => {
    const rig = new LinkRig();
    const store = new UnreliableStore(rig.store);
    store.loseWrites('/brokers/ids/1', { lands: false, times: Infinity });
    const member = await rig.begin(1, { store });
    await rig.clock.advance(10_000);
    expect(store.writes.length).toBeGreaterThan(5);
    expect(store.writes.length).toBeLessThan(25);
    expect(warningsOf(member)).toHaveLength(1);
  });
});

describe('the end of a session', () => {
  test('a broker whose session expired registers again, under a new epoch', async () => {
    const { rig, members, two } = await LinkRig.ofThree();
    const epoch = two.link.brokerEpoch;
    await two.store.expire();
    await rig.until(() => two.link.brokerEpoch > epoch && isWhole(members));
    expect(two.link.hasSession).toBe(true);
  });

  test('a node from a session that the store still keeps is replaced, and the broker is never seen to be gone', async () => {
    const { rig, members, one, two } = await LinkRig.ofThree();
    const [epoch, seen] = [two.link.brokerEpoch, one.images.length];
    two.store.loseSession();
    await rig.until(() => two.link.brokerEpoch > epoch && isWhole(members));
    await two.store.expire({ sparingLatest: true });
    await rig.clock.advance(1000);
    expect(one.images.slice(seen).map(({ brokers }) => brokers.get(2)?.epoch)).toEqual([two.link.brokerEpoch]);
  });

  test('the controller resigns at once, and does not wait for its old seat to expire', async () => {
    const { rig, members, one, two } = await LinkRig.ofThree();
    const { controllerEpoch } = one.link.image;
    one.store.isAway = true;
    one.store.loseSession();
    await rig.until(() => !two.link.hasController);
    expect(one.link.hasController).toBe(false);

    one.store.isAway = false;
    await rig.until(
      () => isWhole(members) && members.every(({ link }) => link.image.controllerEpoch > controllerEpoch),
    );
    expect(await rig.finish(two.controller.createTopics([newTopic('a')], false))).toMatchObject([
      { partitionCount: 1 },
    ]);
  });

  test('while the store is away the last image stays in force, and tries are rare', async () => {
    const { rig, members, one } = await LinkRig.ofThree();
    const images = members.map(({ link }) => link.image);
    for (const { store } of members) {
      store.isAway = true;
      store.loseSession();
    }
    await rig.clock.advance(30_000);
    members.forEach(({ link }, index) => expect(link.image).toBe(images[index]));
    expect(one.store.openAttempts).toBeLessThan(45);

    for (const { store } of members) store.isAway = false;
    await rig.until(() => members.every(({ link }) => link.hasSession && link.hasController) && isWhole(members));
  });

  test('a controller that alone is cut off from the store finds its successor, and learns that it leads nothing', async () => {
    const { rig, one } = await LinkRig.ofThree();
    await rig.finish(one.controller.createTopics([newTopic('a', 3, { replicationFactor: 3 })], false));
    one.store.isAway = true;
    one.store.loseSession();
    await rig.clock.advance(2000);
    await one.store.expire();
    await rig.until(() => !one.link.image.brokers.has(1));
    expect(one.link.image.topics.get('a')!.partitions.map(({ leader }) => leader)).not.toContain(1);
  });

  test("a broker whose id was taken meanwhile stops, and never acts on the other's registration", async () => {
    const { rig, two } = await LinkRig.ofThree();
    two.store.isAway = true;
    await two.store.expire();
    const usurper = await rig.join(2, { hostName: 'usurper' });
    await rig.clock.advance(1000);
    two.store.isAway = false;
    expect(await rig.finish(two.link.failure)).toMatchObject({
      code: 'BROKER_ID_IN_USE',
      message: expect.stringContaining('usurper:9002'),
    });
    expect(two.images.map(({ brokers }) => brokers.get(2)?.epoch)).not.toContain(usurper.link.brokerEpoch);
    expect((await readRegistration(await rig.store.openSession(), 2))?.broker.epoch).toBe(usurper.link.brokerEpoch);
  });

  test.each([
    ['no cluster', remove('/cluster/id')],
    ['cluster other', set('/cluster/id', '{"version":1,"id":"other"}')],
  ])('a broker that comes back to %s stops, and writes nothing there', async (found, change) => {
    const { rig, two } = await LinkRig.ofThree();
    await (await rig.store.openSession()).write([change]);
    const writeCount = two.store.writes.length;
    await two.store.expire();
    expect(await rig.finish(two.link.failure)).toMatchObject({
      code: 'CLUSTER_MISMATCH',
      message: expect.stringContaining(`holds ${found}`),
    });
    expect([two.store.writes.length, two.link.hasSession]).toEqual([writeCount, false]);
  });
});

test('a winner whose controller cannot start gives the seat up, and stands back for others', async () => {
  const { rig, one, two, three } = await LinkRig.ofThree();
  two.store.loseWrites('/controller_epoch', { lands: false, times: Infinity });
  await Promise.all([three.stop(), one.stop()]);
  await rig.clock.advance(20_000);
  const wins = two.store.writes.flat().filter(({ type, path }) => type === 'create' && path === '/controller');
  expect(wins.length).toBeGreaterThan(2);
  expect(wins.length).toBeLessThan(15);
  await rig.join(3);
  await rig.until(() => two.link.image.controllerId === 3);
});

test('a broker that wins the seat again and again adds no watch to its session', async () => {
  const rig = new LinkRig();
  const { link, store } = await rig.join(1);
  const { watchCount } = store;
  const session = await rig.store.openSession();
  for (let epoch = 2; epoch <= 5; epoch++) {
    await session.write([remove('/controller')]);
    await rig.until(() => link.image.controllerEpoch === epoch);
  }
  expect(store.watchCount).toBe(watchCount);
  await rig.join(2);
});

test('brokers that have stopped leave no timer and no node', async () => {
  const { rig, members } = await LinkRig.ofThree();
  await Promise.all(members.map(({ stop }) => stop()));
  await rig.clock.advance(0);
  const session = await rig.store.openSession();
  expect([rig.clock.pendingTimers, await session.children('/brokers/ids'), await readSeat(session)]).toEqual([
    0,
    [],
    undefined,
  ]);
});
