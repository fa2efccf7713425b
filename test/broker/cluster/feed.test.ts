import { describe, expect, test } from 'vitest';
import { FollowedImage } from '../../../src/broker/cluster/feed/followed-image';
import { HISTORY_IMAGES } from '../../../src/broker/cluster/feed/image-feed';
import { applyPatch, blankImage, snapshotOf } from '../../../src/broker/cluster/feed/image-patch';
import type { ConfigResource } from '../../../src/controller/controller-api';
import { MAX_PARTITIONS, MAX_PARTITIONS_PER_REQUEST } from '../../../src/controller/topics/partition-limits';
import type { ClusterImage, PartitionImage } from '../../../src/metadata/cluster-image';
import { fetchImageApi, type ImagePatch } from '../../../src/protocol/internal/fetch-image';
import { Reader } from '../../../src/protocol/wire/reader';
import { Writer } from '../../../src/protocol/wire/writer';
import { plainAccess } from '../../controller/controller-rig';
import { acl, credentialChange, EVERY_ACL, quotaChange } from '../../support/access-changes';
import { FakeClock } from '../../support/fake-clock';
import { seededRandom } from '../../support/seeded-random';
import { newTopic, registration } from '../../support/test-cluster';
import { LinkRig, warningsOf, type Member } from './cluster-rig';

/** What brokers need of an image, as plain data in a fixed order. */
function contentOf(image: ClusterImage) {
  const sorted = <V>(map: ReadonlyMap<string | number, V>) =>
    [...map].sort(([left], [right]) => (left < right ? -1 : 1));
  const partitionOf = ({ lastLeader, originalReplicas, formerReplicas, ...shared }: PartitionImage) => shared;
  const topicsOf = (topics: ClusterImage['topics']) =>
    sorted(topics).map(([key, topic]) => ({ key, ...topic, partitions: topic.partitions.map(partitionOf) }));
  return {
    ...image,
    brokers: sorted(image.brokers),
    topics: topicsOf(image.topics),
    topicsById: topicsOf(image.topicsById),
    deletions: sorted(image.deletions),
    brokerConfigs: sorted(image.brokerConfigs),
    groupConfigs: sorted(image.groupConfigs),
    access: plainAccess(image.access),
  };
}

const setConfig = (
  { controller }: Member,
  type: ConfigResource['type'],
  name: string,
  setting: string,
  value: string,
) =>
  controller.alterConfigs(
    { type, name },
    { replacesAll: false, edits: [{ operation: 'set', name: setting, value }] },
    false,
  );

describe('following the controller', () => {
  test.each([1, 2, 3])(
    "through random changes and cuts, a broker's image equals the controller's (seed %i)",
    async (seed) => {
      const { rig, one, two, three } = await LinkRig.ofThree();
      const random = seededRandom(seed);
      const below = (limit: number) => random.bytes(1)[0]! % limit;
      const { controller } = one;
      const changes = [
        (name: string) => controller.createTopics([newTopic(name, 1 + below(3), { replicationFactor: 2 })], false),
        (name: string) => controller.deleteTopics([{ name }]),
        (name: string) => controller.createPartitions([{ name, partitionCount: below(8), assignments: null }], false),
        (name: string) => setConfig(one, 'topic', name, 'retention.ms', String(below(100))),
        (name: string) => controller.createAcls([acl(name), acl(name, { principal: `User:${below(3)}` })]),
        (name: string) => controller.deleteAcls([{ ...EVERY_ACL, resourceName: name }]),
        (name: string) => controller.alterCredentials([credentialChange(name, 1 + below(2), below(3) || null)]),
        (name: string) =>
          controller.alterQuotas([quotaChange({ user: name }, { request_percentage: below(3) || null })], false),
        () => setConfig(one, 'broker', '', 'log.retention.ms', String(below(100))),
        (name: string) => setConfig(one, 'group', name, 'consumer.session.timeout.ms', String(50_000 + below(100))),
        (name: string) => controller.alterConfigs({ type: 'group', name }, { replacesAll: true, edits: [] }, false),
        (topic: string) => controller.reassignPartitions([{ topic, partition: 0, replicas: [1 + below(3)] }], true),
        () =>
          Promise.all([...one.link.image.deletions.keys()].map((id) => controller.confirmDeletion(1 + below(3), id))),
      ];
      for (let round = 0; round < 10; round++) {
        rig.cut(one, three);
        for (let step = below(20); step > 0; step--) {
          await rig.finish<unknown>(changes[below(changes.length)]!(`topic-${below(3)}`));
          expect(contentOf(two.link.image)).toEqual(contentOf(one.link.image));
        }
        rig.heal(one, three);
        await rig.clock.advance(1000);
        expect(contentOf(three.link.image)).toEqual(contentOf(one.link.image));
      }
      expect(warningsOf(two)).toEqual([]);
    },
  );

  test('a change travels alone, and a broker too far behind for that gets everything', async () => {
    const { rig, one, two, three } = await LinkRig.ofThree();
    await three.stop();
    await rig.finish(one.controller.createTopics([newTopic('large', 1000), newTopic('small')], false));
    const large = two.link.image.topics.get('large');
    const bytesOf = async (changeCount: number) => {
      rig.cut(one, two);
      for (let value = 1; value <= changeCount; value++) {
        await rig.finish(setConfig(one, 'topic', 'small', 'retention.ms', String(value)));
      }
      rig.network.sentBytes.clear();
      rig.heal(one, two);
      await rig.until(() => two.link.image.topics.get('small')!.configs.get('retention.ms') === String(changeCount));
      return rig.network.sentBytes.get(one.hostName)!;
    };
    expect(await bytesOf(HISTORY_IMAGES / 2)).toBeLessThan(500);
    expect(await bytesOf(HISTORY_IMAGES + 2)).toBeGreaterThan(20_000);
    expect(two.link.image.topics.get('large') === large).toBe(true);
  });

  test('an ACL, a credential and a quota travel without the others, and a snapshot replaces only what differs', async () => {
    const { rig, one, two, three } = await LinkRig.ofThree();
    await three.stop();
    const names = Array.from({ length: 200 }, (_, index) => `name-${index}`);
    const quota = (user: string, value: number) => quotaChange({ user }, { request_percentage: value });
    const change = async (users: string[], value: number) => {
      await rig.finish(two.controller.createAcls(users.map((user) => acl(`${user}-${value}`))));
      await rig.finish(two.controller.alterCredentials(users.map((user) => credentialChange(user, 1, value))));
      await rig.finish(
        two.controller.alterQuotas(
          users.map((user) => quota(user, value)),
          false,
        ),
      );
    };
    await change(names, 1);
    rig.network.sentBytes.clear();
    await change(['name-7'], 2);
    expect(rig.network.sentBytes.get(one.hostName)).toBeLessThan(1500);
    expect(plainAccess(two.link.image.access)).toEqual(plainAccess(one.link.image.access));

    const before = two.link.image.access;
    rig.cut(one, two);
    await rig.finish(one.controller.alterCredentials([credentialChange('name-7', 1, null)]));
    for (let value = 0; value <= HISTORY_IMAGES; value++) {
      await rig.finish(one.controller.alterQuotas([quota('name-7', 3 + value)], false));
    }
    rig.heal(one, two);
    await rig.until(() => two.link.image.access.quotas.at(-1)!.values.get('request_percentage') === 3 + HISTORY_IMAGES);
    expect(plainAccess(two.link.image.access)).toEqual(plainAccess(one.link.image.access));
    expect(two.link.image.access.acls).toBe(before.acls);
  });

  test('a broker that takes the seat keeps the access entries that it has, and finds those that it missed', async () => {
    const { rig, one, two, three } = await LinkRig.ofThree();
    await three.stop();
    await rig.finish(one.controller.createAcls([acl('kept'), acl('deleted')]));
    await rig.finish(one.controller.alterCredentials([credentialChange('alice', 1, 1)]));
    const [kept] = two.link.image.access.acls;
    rig.cut(one, two);
    await rig.finish(one.controller.deleteAcls([acl('deleted')]));
    await rig.finish(one.controller.alterCredentials([credentialChange('alice', 1, 2)]));
    const latest = one.link.image.access;
    expect(two.link.image.access.acls).toHaveLength(2);
    await one.stop();
    await rig.until(() => two.link.image.controllerId === 2);
    expect(plainAccess(two.link.image.access)).toEqual(plainAccess(latest));
    expect(two.link.image.access.acls[0]).toBe(kept);
  });

  test('a broker can join a cluster with as many partitions as one may have', async () => {
    const { rig, one } = await LinkRig.ofThree();
    for (let index = 0; index < MAX_PARTITIONS / MAX_PARTITIONS_PER_REQUEST; index++) {
      const topic = newTopic(`topic-${index}`, MAX_PARTITIONS_PER_REQUEST, { replicationFactor: 3 });
      await rig.finish(one.controller.createTopics([topic], false));
    }
    const { link } = await rig.join(4);
    expect([...link.image.topics.values()].flatMap(({ partitions }) => partitions)).toHaveLength(MAX_PARTITIONS);
  }, 120_000);

  test('deletions and settings reach a broker that was down, in its first image', async () => {
    const { rig, one, two, three } = await LinkRig.ofThree();
    const topics = ['gone', 'kept'].map((name) => newTopic(name, 1, { replicationFactor: 3 }));
    await rig.finish(one.controller.createTopics(topics, false));
    await three.stop();
    await rig.finish(one.controller.deleteTopics([{ name: 'gone' }]));
    await rig.finish(setConfig(one, 'topic', 'kept', 'retention.ms', '7'));
    await rig.finish(setConfig(two, 'group', 'billing', 'consumer.session.timeout.ms', '50000'));
    const [first] = (await rig.join(3)).images;
    expect(first!.groupConfigs.get('billing')).toEqual(new Map([['consumer.session.timeout.ms', '50000']]));
    expect([...first!.deletions.values()]).toMatchObject([
      { name: 'gone', pendingBrokers: expect.arrayContaining([3]) },
    ]);
    expect([...first!.topics.get('kept')!.configs]).toEqual([['retention.ms', '7']]);
  });

  test('a change of seat ends the poll to a frozen controller at once', async () => {
    const { rig, one, two, three } = await LinkRig.ofThree();
    rig.cut(one, two);
    rig.cut(one, three);
    one.store.isAway = true;
    await one.store.expire();
    expect(await rig.until(() => [two, three].every(({ link }) => link.image.controllerId !== 1))).toBeLessThan(200);
  });

  test('an idle cluster sends a few bytes, and neither writes nor makes images', async () => {
    const { rig, members, two } = await LinkRig.ofThree();
    await rig.clock.advance(1000);
    const counts = () => members.map(({ store, images }) => [store.writes.length, images.length]);
    const before = counts();
    rig.network.sentBytes.clear();
    await rig.clock.advance(60_000);
    expect(counts()).toEqual(before);
    expect(rig.network.sentBytes.get(two.hostName)).toBeLessThan(2000);
  });

  test('a controller that stays out of reach gets one warning', async () => {
    const { rig, one, two } = await LinkRig.ofThree();
    await one.kill();
    await rig.clock.advance(60_000);
    expect(warningsOf(two)).toEqual([expect.stringContaining("Can't get metadata from the controller")]);
  });
});

describe('the images that a broker acts on', () => {
  function followed() {
    const seen: ClusterImage[] = [];
    const view = new FollowedImage(1, blankImage('c'), new FakeClock());
    view.listen((image) => seen.push(image));
    const offer = (seat: number, sequence: number, controllerEpoch: number, epoch?: number) => {
      const brokers = new Map(epoch === undefined ? [] : [[1, { ...registration(1), epoch, isStopping: false }]]);
      view.receive({
        image: { ...blankImage('c'), controllerEpoch, brokers },
        position: { seat, sequence },
        writeCount: 0,
      });
      return seen.length;
    };
    return { view, seen, offer };
  }

  test('none before one that shows its own registration, even if that comes before the epoch is known', () => {
    const { view, seen, offer } = followed();
    expect([offer(10, 1, 1), offer(10, 2, 1, 5), offer(10, 3, 1, 7)]).toEqual([0, 0, 0]);
    view.registeredAs(7);
    expect([seen.length, offer(10, 4, 1)]).toEqual([1, 2]);
  });

  test("never an older one, nor a deposed controller's", () => {
    const { view, offer } = followed();
    view.registeredAs(7);
    expect([offer(20, 5, 2, 7), offer(20, 4, 2, 7), offer(20, 5, 2, 7)]).toEqual([1, 1, 1]);
    expect([offer(10, 99, 1, 7), offer(30, 1, 1, 7), offer(30, 1, 3, 7)]).toEqual([1, 1, 2]);
  });
});

describe('a patch that does not fit', () => {
  const OTHER_ID = 'BBBBBBBBBBBBBBBBBBBBBA';

  test.each<[string, (patch: ImagePatch) => unknown]>([
    ['leaves a gap among the partitions', ({ topics }) => (topics[0]!.partitions[1]!.index = 3)],
    ['has a negative index', ({ topics }) => (topics[0]!.partitions[0]!.index = -1)],
    ['renames a topic', ({ topics }) => (topics[0]!.name = 'b')],
    ['gives one name to two topics', ({ topics }) => topics.push({ ...topics[0]!, id: OTHER_ID })],
    ['has a name that is a path', ({ topics }) => topics.push({ ...topics[0]!, id: OTHER_ID, name: '../a' })],
    [
      'has a topic without partitions',
      ({ topics }) => topics.push({ id: OTHER_ID, name: 'b', configs: [], partitions: [] }),
    ],
    ['removes an unknown topic', ({ removedTopics }) => removedTopics.push(OTHER_ID)],
    ['has an ACL of no shape', ({ accessNodes }) => accessNodes.push({ path: '/acls/a', data: Buffer.from('{}') })],
  ])('one that %s is refused', async (_, spoil) => {
    const { rig, one } = await LinkRig.ofThree();
    await rig.finish(one.controller.createTopics([newTopic('a', 2)], false));
    const { image } = one.link;
    const writer = new Writer();
    fetchImageApi.codec(0).encodeResponse(writer, { patch: snapshotOf(image) });
    const patch = fetchImageApi
      .codec(0)
      .decodeResponse(new Reader(Infinity).reset(writer.buffer.subarray(0, writer.length))).patch!;
    expect(applyPatch(image, patch)?.topics.get('a')).toBe(image.topics.get('a'));
    spoil(patch);
    expect(applyPatch(image, patch)).toBeUndefined();
  });
});
