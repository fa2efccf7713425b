import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { takeSeat } from '../../../src/controller/term';
import { readImage, readRegistration } from '../../../src/metadata/image-reader';
import { newClusterNodes } from '../../../src/metadata/store-layout';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { codes, controllerOn, plain, registering } from '../../controller/controller-rig';
import { remove } from '../../support/metadata-store-contract';
import { newTopic } from '../../support/test-cluster';
import { LOOPBACK } from '../peers/loopback';
import { startZooKeeper, type ZooKeeperEnsemble } from '../peers/zookeeper';
import { FaultProxy } from './fault-proxy';
import { newChroot, openSession } from './test-stores';

let zooKeeper: ZooKeeperEnsemble | undefined;

beforeAll(async () => {
  zooKeeper = await startZooKeeper();
});
afterAll(() => zooKeeper?.close());

/** Brokers 1 to 3 are registered, and each controller reaches ZooKeeper through the proxy. */
async function newCluster() {
  const { port } = zooKeeper!.servers[0]!;
  const chroot = newChroot();
  const proxy = await FaultProxy.before(port);
  const direct = await openSession(`${LOOPBACK}:${port}${chroot}`);
  await direct.write([...newClusterNodes('cluster'), ...[1, 2, 3].map((id) => registering(id))]);
  const seat = async (id: number) => {
    const session = await openSession(proxy.address + chroot);
    await takeSeat(session, (await readRegistration(session, id))!.broker);
    const office = controllerOn(session, id);
    onTestFinished(() => office.controller.close());
    await office.controller.start();
    return office;
  };
  return { direct, proxy, seat };
}

test('a topic with the longest name gets 10,000 partitions, as many again, new leaders, and is deleted', async () => {
  const { direct, seat } = await newCluster();
  const name = 'x'.repeat(249);
  const first = await seat(1);
  const created = await first.controller.createTopics([newTopic(name, 10_000, { replicationFactor: 3 })], false);
  const grown = await first.controller.createPartitions([{ name, partitionCount: 20_000, assignments: null }], false);
  expect(codes([...created, ...grown])).toEqual([ErrorCode.NONE, ErrorCode.NONE]);

  await first.session.close();
  await direct.write([remove('/brokers/ids/1')]);
  const { controller, image } = await seat(2);
  const { partitions } = image().topics.get(name)!;
  expect([2, 3].map((id) => partitions.filter(({ leader }) => leader === id).length)).toEqual([10_000, 10_000]);

  expect(await controller.deleteTopics([{ name }])).toMatchObject([{ name }]);
  expect(await direct.children('/brokers/topics')).toEqual([]);
});

test.each(['dropsReplies', 'dropsRequests'] as const)(
  'a change is made once and acknowledged, though the connection %s and breaks',
  async (fault) => {
    const { direct, proxy, seat } = await newCluster();
    const { controller, image } = await seat(1);
    Object.assign(proxy, { [fault]: true, requestBytes: 0 });
    const creating = controller.createTopics([newTopic('a', 100)], false);
    if (fault === 'dropsReplies') await expect.poll(() => direct.children('/brokers/topics')).toEqual(['a']);
    else await expect.poll(() => proxy.requestBytes).toBeGreaterThan(10_000);
    proxy.heal();
    expect(await creating).toMatchObject([{ partitionCount: 100 }]);
    expect(plain(image())).toEqual(plain(await readImage(direct)));
  },
);

test('a controller whose seat was deleted writes nothing once another has begun', async () => {
  const { direct, seat } = await newCluster();
  const deposed = await seat(1);
  await direct.write([remove('/controller')]);
  await seat(2);
  expect(codes(await deposed.controller.createTopics([newTopic('a')], false))).toEqual([ErrorCode.NOT_CONTROLLER]);
  expect(await direct.children('/brokers/topics')).toEqual([]);
});
