import { describe, expect, test } from 'vitest';
import { CONTROLLER_WAIT_MS, MAX_CALLS_PER_LANE } from '../../../src/broker/cluster/calls/controller-router';
import { HAND_OVER_LIMIT_MS, handOver } from '../../../src/broker/cluster/hand-over';
import { MAX_SPREAD_WAIT_MS } from '../../../src/broker/cluster/feed/image-feed';
import { CALL_TIMEOUT_MS } from '../../../src/broker/cluster/calls/remote-controller';
import { ProducerIds } from '../../../src/broker/producer-ids';
import { MAX_CREATION_WAIT_MS, TopicAutoCreator } from '../../../src/broker/topic-auto-creation';
import { PRODUCER_ID_BLOCK_SIZE } from '../../../src/controller/controller';
import type { ConfigEdit } from '../../../src/controller/controller-api';
import { OFFSETS_TOPIC } from '../../../src/protocol/internal-topics';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { brokerSettings } from '../../support/broker-settings';
import { newTopic } from '../../support/test-cluster';
import { assigned, LinkRig, progressOf, warningsOf, withTopic, type Member } from './cluster-rig';

const partitionIn = ({ link }: Member, topic = 'a', index = 0) => link.image.topics.get(topic)!.partitions[index]!;

/** The leader's proposal for partition 0 of `a`. */
function proposeIsr(leader: Member, isr: number[]) {
  const { link, id } = leader;
  const { leaderEpoch, partitionEpoch } = partitionIn(leader);
  const proposal = {
    topicId: link.image.topics.get('a')!.id,
    partition: 0,
    leaderEpoch,
    partitionEpoch,
    isr,
    joiners: [],
  };
  return link.controller.alterIsrs({ id, epoch: link.brokerEpoch }, [proposal]);
}

describe('a call from another broker', () => {
  test("gets the answers that the controller's own broker would", async () => {
    const edits: ConfigEdit[] = [
      { operation: 'append', name: 'cleanup.policy', value: 'compact' },
      { operation: 'delete', name: 'retention.ms' },
    ];
    const answersFrom = async (caller: 'one' | 'three') => {
      const cluster = await withTopic();
      const { controller, link } = cluster[caller];
      const calls = [
        () =>
          controller.createTopics(
            [assigned('b', [1], [2]), newTopic('a'), newTopic('c', 1, { configs: [{ name: 'x', value: null }] })],
            false,
          ),
        () => controller.createTopics([assigned('d', [1])], true),
        () =>
          controller.createPartitions(
            ['b', 'none'].map((name) => ({ name, partitionCount: 3, assignments: [[3]] })),
            false,
          ),
        () => controller.alterConfigs({ type: 'topic', name: 'a' }, { replacesAll: false, edits }, false),
        () => controller.alterConfigs({ type: 'broker', name: '3' }, { replacesAll: true, edits }, false),
        () =>
          controller.reassignPartitions(
            [[3, 2, 1], null].map((replicas, partition) => ({ topic: 'a', partition, replicas })),
            true,
          ),
        () => controller.electLeaders('preferred', null),
        () => controller.electLeaders('unclean', [{ topic: 'a', partition: 0 }]),
        () => controller.deleteTopics([{ id: link.image.topics.get('b')!.id }, { name: 'none' }]),
        () => controller.allocateProducerIds(),
        () => controller.prepareStop({ id: 3, epoch: 0 }),
      ];
      const answers: unknown[] = [];
      for (const call of calls) answers.push(await cluster.rig.finish<unknown>(call()));
      return { answers, configs: link.image.topics.get('a')!.configs, leader: partitionIn(cluster[caller]).leader };
    };
    const local = await answersFrom('one');
    expect(local).toMatchObject({ leader: 3, configs: new Map([['cleanup.policy', 'delete,compact']]) });
    expect(await answersFrom('three')).toEqual(local);
  });

  test('resolves once every broker has the change', async () => {
    const { rig, members, two, three } = await LinkRig.ofThree();
    rig.network.mute('broker-1', three.hostName);
    const created = two.controller.createTopics([newTopic('a')], false);
    const progress = progressOf(created);
    await rig.clock.advance(MAX_SPREAD_WAIT_MS / 2);
    expect(progress.isDone).toBe(false);
    rig.network.unmute('broker-1', three.hostName);
    expect(await created.then(() => members.map(({ link }) => link.image.topics.size))).toEqual([1, 1, 1]);
  });

  test("doesn't resolve before its own image has the change, though the answer comes first", async () => {
    const { rig, one, two } = await withTopic();
    rig.network.mute(one.hostName, two.hostName, { sparingNewConnections: true });
    const isr = proposeIsr(two, [2, 3]).then(() => partitionIn(two).isr);
    await rig.clock.advance(1000);
    rig.network.unmute(one.hostName, two.hostName);
    expect(await rig.finish(isr)).toEqual([2, 3]);
  });

  test('a frozen broker delays one change, and a crashed one none', async () => {
    const { rig, one, two, three } = await LinkRig.ofThree();
    const timeToCreate = (name: string) => rig.timeOf(one.controller.createTopics([newTopic(name)], false));
    await two.kill();
    expect(await timeToCreate('a')).toBeLessThan(100);
    rig.cut(one, three);
    expect(await timeToCreate('b')).toBe(MAX_SPREAD_WAIT_MS);
    expect(await timeToCreate('c')).toBeLessThan(100);
  });

  test("an ISR change doesn't wait behind an admin call, and shows in the leader's image when it resolves", async () => {
    const { rig, one, two, three } = await withTopic();
    rig.cut(one, three);
    const admin = progressOf(two.controller.createTopics([newTopic('b')], false));
    const seen = proposeIsr(two, [2, 1]).then((outcomes) => [outcomes, partitionIn(two).isr]);
    expect([await rig.finish(seen), admin.isDone]).toEqual([[['accepted'], [2, 1]], false]);
  });

  test("a topic's name travels once, however many of its partitions a client lists", async () => {
    const { rig, two } = await withTopic();
    const topic = 'x'.repeat(32_000);
    const names = Array.from({ length: 1000 }, (_, partition) => ({ topic, partition }));
    const moves = names.map((name) => ({ ...name, replicas: [1] }));
    rig.network.sentBytes.clear();
    const unknown = { errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION };
    expect(await rig.finish(two.controller.electLeaders('preferred', names))).toMatchObject(
      names.map((name) => ({ ...name, refusal: unknown })),
    );
    expect(await rig.finish(two.controller.reassignPartitions(moves, true))).toMatchObject(names.map(() => unknown));
    expect(Math.max(...rig.network.sentBytes.values())).toBeLessThan(200_000);
  });

  test('more proposals than a request may hold are all answered', async () => {
    const { rig, two } = await withTopic();
    const topicId = two.link.image.topics.get('a')!.id;
    const proposal = { topicId, leaderEpoch: 0, partitionEpoch: 0, isr: [2, 3, 1], joiners: [] };
    const proposals = Array.from({ length: 70_000 }, (_, partition) => ({ ...proposal, partition }));
    const outcomes = await rig.finish(two.controller.alterIsrs({ id: 2, epoch: two.link.brokerEpoch }, proposals));
    expect([outcomes.length, ...new Set(outcomes)]).toEqual([70_000, 'accepted', 'refused']);
  });
});

describe('a controller that is away', () => {
  test('a call waits for the election after a crash', async () => {
    const { rig, one, two } = await LinkRig.ofThree();
    await one.kill();
    await rig.clock.advance(0);
    const created = two.controller.createTopics([newTopic('a')], false);
    await rig.clock.advance(6000);
    await one.store.expire();
    expect(await rig.finish(created)).toMatchObject([{ partitionCount: 1 }]);
  });

  test('calls that never reached one are refused after a bounded wait', async () => {
    const { rig, one, two } = await withTopic();
    await one.kill();
    await rig.clock.advance(0);
    const calls = Promise.all([two.controller.createTopics([newTopic('b')], false), proposeIsr(two, [2])]);
    expect(await rig.timeOf(calls)).toBe(CONTROLLER_WAIT_MS);
    expect(await calls).toMatchObject([[{ errorCode: ErrorCode.NOT_CONTROLLER }], ['refused']]);
  });

  test('a change of seat ends the calls to a frozen one at once: changes as unknown, while harmless calls go on', async () => {
    const { rig, one, two, three } = await withTopic();
    rig.network.mute(one.hostName, two.hostName);
    rig.network.mute(one.hostName, three.hostName);
    const { controller } = two;
    const calls = Promise.all([
      controller.createTopics([newTopic('b')], false),
      proposeIsr(two, [2, 3]),
      controller.allocateProducerIds(),
    ]);
    await rig.clock.advance(1000);
    one.store.isAway = true;
    await one.store.expire();
    expect(await rig.timeOf(calls)).toBeLessThan(200);
    expect(await calls).toMatchObject([
      [{ errorCode: ErrorCode.REQUEST_TIMED_OUT }],
      ['unknown'],
      { firstId: PRODUCER_ID_BLOCK_SIZE },
    ]);
    expect(two.link.image.topics.has('b')).toBe(true);
  });

  test('a call to one that stays silent, and keeps its seat, times out', async () => {
    const { rig, one, two } = await LinkRig.ofThree();
    rig.cut(one, two);
    const deleted = two.controller.deleteTopics([{ name: 'a' }]);
    expect(await rig.timeOf(deleted)).toBe(CALL_TIMEOUT_MS);
    expect(await deleted).toMatchObject([{ errorCode: ErrorCode.REQUEST_TIMED_OUT }]);
  });

  test('a call that was still queued when the controller resigned goes to its successor', async () => {
    const { rig, one } = await LinkRig.ofThree();
    const created = one.controller.createTopics([newTopic('a')], false);
    one.store.loseSession();
    expect(await rig.finish(created)).toMatchObject([{ partitionCount: 1 }]);
  });

  test('calls beyond the limit are refused rather than kept waiting', async () => {
    const { rig, one, two } = await LinkRig.ofThree();
    await one.kill();
    await rig.clock.advance(0);
    const calls = Array.from({ length: MAX_CALLS_PER_LANE + 1 }, () => two.controller.deleteTopics([{ name: 'a' }]));
    expect(await calls.at(-1)).toMatchObject([{ errorMessage: expect.stringContaining('waiting for it already') }]);
    await two.stop();
  });

  test('a broker that leaves ends its calls', async () => {
    const { rig, one, two } = await LinkRig.ofThree();
    await one.kill();
    const created = two.controller.createTopics([newTopic('a')], false);
    await two.stop();
    expect(await rig.timeOf(created)).toBeLessThan(100);
  });

  test('producer ids that were fetched ahead last for a block, and no two brokers share one', async () => {
    const { rig, one, two, three } = await LinkRig.ofThree();
    const sources = [two, three].map(({ controller }) => new ProducerIds(controller));
    for (const source of sources) source.fetchAhead();
    await rig.clock.advance(100);
    await one.kill();
    const takeBlock = (source: ProducerIds) => Array.from({ length: PRODUCER_ID_BLOCK_SIZE }, () => source.take());
    const ids = new Set(await Promise.all(sources.flatMap(takeBlock)));
    expect([ids.size, ids.has(undefined)]).toEqual([2 * PRODUCER_ID_BLOCK_SIZE, false]);
    expect(await rig.finish(sources[0]!.take())).toBeUndefined();
  });
});

describe('topics made on demand', () => {
  const creatorOn = ({ link, controller, logger }: Member, { clock }: LinkRig, maxBrokerCount = Infinity) =>
    new TopicAutoCreator({
      cluster: link,
      controller,
      settings: { broker: brokerSettings({}) },
      maxBrokerCount,
      clock,
      logger,
    });

  test('the offsets topic waits for enough brokers, and says so once', async () => {
    const rig = new LinkRig();
    await rig.join(1);
    const two = await rig.join(2);
    const creator = creatorOn(two, rig);
    for (const name of ['a', 'b']) await rig.finish(creator.create([OFFSETS_TOPIC, name]));
    expect([...two.link.image.topics.keys()]).toEqual(['a', 'b']);
    expect(warningsOf(two)).toEqual([expect.stringContaining('offsets.topic.replication.factor')]);
    await rig.join(3);
    await rig.until(() => two.link.image.brokers.size === 3);
    await rig.finish(creator.create([OFFSETS_TOPIC]));
    expect(partitionIn(two, OFFSETS_TOPIC).replicas).toHaveLength(3);
  });

  test('where the number of brokers is fixed, the offsets topic takes that many replicas', async () => {
    const rig = new LinkRig();
    await rig.join(1);
    const two = await rig.join(2);
    await rig.finish(creatorOn(two, rig, 2).create([OFFSETS_TOPIC]));
    expect(partitionIn(two, OFFSETS_TOPIC).replicas).toHaveLength(2);
  });

  test('a frozen controller holds up the first request for a while, and a dead one none', async () => {
    const { rig, one, two, three } = await LinkRig.ofThree();
    rig.cut(one, two);
    const creator = creatorOn(two, rig);
    expect([await rig.timeOf(creator.create(['a'])), await rig.timeOf(creator.create(['a']))]).toEqual([
      MAX_CREATION_WAIT_MS,
      0,
    ]);
    await one.kill();
    await rig.clock.advance(0);
    expect(await rig.timeOf(creatorOn(three, rig).create(['b']))).toBe(0);
  });
});

describe('handing over', () => {
  const handOverOn = ({ id, link, logger }: Member, { clock }: LinkRig) => handOver(id, link, { clock, logger });

  test('it resolves once the other brokers know of the new leader', async () => {
    const { rig, members, two } = await withTopic();
    const leaders = handOverOn(two, rig).then(() => members.map((member) => partitionIn(member).leader));
    expect(await rig.finish(leaders)).toEqual([3, 3, 3]);
  });

  test('it goes on through the crash of the controller', async () => {
    const { rig, one, two, three } = await withTopic();
    await one.kill();
    const handedOver = handOverOn(two, rig);
    await rig.clock.advance(CONTROLLER_WAIT_MS + 1000);
    await one.store.expire();
    await rig.finish(handedOver);
    expect(partitionIn(three).leader).toBe(3);
  });

  test('it gives up at its deadline, with a warning', async () => {
    const { rig, one, two } = await withTopic();
    rig.cut(one, two);
    expect(await rig.timeOf(handOverOn(two, rig))).toBe(HAND_OVER_LIMIT_MS);
    expect(warningsOf(two)).toContain('Stopping without having handed leaderships over');
  });

  test("it doesn't wait for a store that is away", async () => {
    const { rig, members, two } = await withTopic();
    for (const { store } of members) {
      store.isAway = true;
      store.loseSession();
    }
    expect(await rig.timeOf(handOverOn(two, rig))).toBeLessThan(500);
  });
});
