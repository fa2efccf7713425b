import { describe, expect, test, vi } from 'vitest';
import { MAX_SENDS, readSeat, takeSeat } from '../../src/controller/term';
import { CATCH_UP_RETRY_MS } from '../../src/controller/work-queue';
import { NO_LEADER } from '../../src/metadata/cluster-image';
import { readImage } from '../../src/metadata/image-reader';
import { ROSTER, TOPICS } from '../../src/metadata/store-layout';
import { ErrorCode } from '../../src/protocol/error-codes';
import { settle } from '../support/fake-clock';
import { remove, set } from '../support/metadata-store-contract';
import { newTopic } from '../support/test-cluster';
import {
  assigned,
  clusterOf,
  codes,
  controllerOn,
  plain,
  registering,
  seatedSession,
  Stage,
  startController,
} from './controller-rig';
import { withFaults, type Fate } from './faulty-session';

const { NONE, KAFKA_STORAGE_ERROR, NOT_CONTROLLER } = ErrorCode;
const unanswered = (fate: Fate): Fate[] => Array(MAX_SENDS).fill(fate);

async function faultyStage(assignment = [[1, 2]]) {
  const stage = await Stage.with(assignment);
  const create = async (name: string) => codes(await stage.controller.createTopics([newTopic(name)], false))[0];
  return { stage, create, faults: withFaults(stage.office.session) };
}

async function expectImageAsStored(stage: Stage) {
  expect(plain(stage.image)).toEqual(plain(await readImage(stage.outsider)));
}

describe('a controller that has lost its seat', () => {
  test('elects nobody once its successor has begun, and says once that it is deposed', async () => {
    const stage = await Stage.with([[1, 2, 3]]);
    const deposed = stage.office;
    const late = stage.proposal([1]);
    await stage.outsider.write([remove('/controller')]);
    await stage.newController();
    expect(await deposed.controller.alterIsrs(stage.identity(1), [late])).toEqual(['refused']);
    await stage.kill(1);
    expect(deposed.onDeposed).toHaveBeenCalledTimes(1);
    expect(deposed.image().brokers.has(1)).toBe(true);
    expect(stage.partition).toMatchObject({ leader: 2, isr: [2, 3], partitionEpoch: 1 });
    await expectImageAsStored(stage);
  });

  test('before it has begun does not begin', async () => {
    const { store, outsider, session } = await clusterOf(1);
    await session.close();
    const late = controllerOn(await seatedSession(store, 2), 2);
    await outsider.write([remove('/controller')]);
    await expect(late.controller.start()).rejects.toMatchObject({ fault: 'conflict' });
    expect([late.images, late.onDeposed.mock.calls]).toEqual([[], []]);
    expect((await readImage(outsider)).controllerEpoch).toBe(1);
  });

  test('just as it begins does not depose its successor', async () => {
    const { store, outsider, session } = await clusterOf(1);
    await session.close();
    const late = controllerOn(await seatedSession(store, 2), 2);
    const write = late.session.write.bind(late.session);
    let successor!: Awaited<ReturnType<typeof startController>>;
    vi.spyOn(late.session, 'write').mockImplementationOnce(async (operations) => {
      await outsider.write([remove('/controller')]);
      successor = await startController(store, 3);
      return write(operations);
    });
    await expect(late.controller.start()).rejects.toMatchObject({ fault: 'conflict' });
    expect(codes(await successor.controller.createTopics([newTopic('a')], false))).toEqual([NONE]);
  });

  test("while it reads the store publishes no mix of its successor's roster and the leaders from before", async () => {
    const stage = await Stage.with([[1, 2, 3]]);
    await stage.loseController();
    await stage.outsider.write([remove('/brokers/ids/1'), registering(1, { continuityId: 'wiped' })]);
    const late = controllerOn(await seatedSession(stage.store, 2), 2);
    const read = late.session.read.bind(late.session);
    let hasReadTopics = false;
    vi.spyOn(late.session, 'read').mockImplementation(async (path) => {
      hasReadTopics ||= path.startsWith(TOPICS);
      if (path === ROSTER && hasReadTopics) {
        await stage.outsider.write([remove('/controller')]);
        await startController(stage.store, 3);
      }
      return read(path);
    });
    const outcome = await late.controller.start().catch((error) => error);
    expect(late.images.map((image) => image.topics.get('a')!.partitions[0]!.leader)).toEqual([]);
    expect(outcome).toMatchObject({ fault: 'conflict' });
  });

  test('and writes just as its successor begins does not stop it, and what it wrote is read', async () => {
    const stage = await Stage.with([[1]]);
    const deposed = stage.controller;
    await stage.outsider.write([remove('/controller')]);
    await stage.newController((session) => {
      const write = session.write.bind(session);
      vi.spyOn(session, 'write').mockImplementationOnce(async (operations) => {
        await deposed.createTopics([newTopic('b')], false);
        return write(operations);
      });
    });
    expect([...stage.image.topics.keys()]).toEqual(['a', 'b']);
  });

  test('with its session is deposed', async () => {
    const { stage, create } = await faultyStage();
    await stage.office.session.close();
    expect([await create('b'), stage.office.onDeposed.mock.calls.length]).toEqual([NOT_CONTROLLER, 1]);
  });
});

test('the seat names the registration that holds it', async () => {
  const { outsider, session } = await clusterOf(1);
  await session.close();
  expect(await readSeat(outsider)).toBeUndefined();
  await takeSeat(outsider, { id: 7, epoch: 70 });
  expect((await readSeat(outsider))?.holder).toEqual({ id: 7, epoch: 70 });
});

describe('a write whose answer is lost', () => {
  test.each<Fate[]>([['landed'], ['lost'], ['delayed'], ['lost', 'landed'], ['landed', 'lost']])(
    'is made exactly once, and the caller hears so (%s %s)',
    async (...fates) => {
      const { stage, faults, create } = await faultyStage();
      faults.fates = [...fates];
      expect(await create('b')).toBe(NONE);
      faults.fates = [...fates];
      expect(await stage.propose([1])).toBe('accepted');
      for (const arrive of faults.delayed) expect(await arrive()).toBe(false);
      expect(stage.office.deltas.at(-1)).toBeDefined();
      await expectImageAsStored(stage);
    },
  );

  test('does not stop a term from beginning', async () => {
    const stage = await Stage.with([[1]]);
    await stage.loseController();
    await stage.newController((session) => withFaults(session).fates.push('landed'));
    expect(stage.image.controllerEpoch).toBe(2);
  });

  test.each<[Fate, number[]]>([
    ['landed', [1]],
    ['lost', [1, 2]],
    ['delayed', [1, 2]],
  ])('every time is given up as unknown, fenced off and read back (%s)', async (fate, isr) => {
    const { stage, faults } = await faultyStage();
    faults.fates = unanswered(fate);
    expect(await stage.propose([1])).toBe('unknown');
    for (const arrive of faults.delayed) expect(await arrive()).toBe(false);
    expect([stage.partition.isr, stage.office.deltas.at(-1)]).toEqual([isr, undefined]);
    await expectImageAsStored(stage);
    expect(await stage.propose([1])).toBe('accepted');
  });

  test('and that lands while the store is failing is found when it works again', async () => {
    const { stage, faults, create } = await faultyStage();
    Object.assign(faults, { fates: ['delayed'], thereafter: 'lost' });
    expect(await create('b')).toBe(KAFKA_STORAGE_ERROR);
    expect(await faults.delayed[0]!()).toBe(true);
    faults.thereafter = 'works';
    await stage.office.clock.advance(CATCH_UP_RETRY_MS);
    expect(stage.image.topics.has('b')).toBe(true);
    expect([await create('c'), stage.office.clock.pendingTimers]).toEqual([NONE, 0]);
  });

  test('as the session ends is not reported as a change that was never made', async () => {
    const { stage, faults, create } = await faultyStage();
    faults.fates = ['landed', 'closed'];
    expect(await create('b')).toBe(ErrorCode.REQUEST_TIMED_OUT);
    expect(stage.office.onDeposed).toHaveBeenCalledTimes(1);
  });
});

test.each<Fate>(['lost', 'full', 'refused'])(
  'an election that the store does not take (%s) is tried again on a timer, with one warning',
  async (fate) => {
    const { stage, faults } = await faultyStage();
    faults.thereafter = fate;
    await stage.kill(1);
    await stage.office.clock.advance(10 * CATCH_UP_RETRY_MS);
    expect(faults.sent).toBeLessThanOrEqual(11 * MAX_SENDS);
    expect(stage.warnings).toEqual([expect.stringContaining('no leader is elected')]);
    faults.thereafter = 'works';
    await stage.office.clock.advance(CATCH_UP_RETRY_MS);
    expect(stage.partition.leader).toBe(2);
    await expectImageAsStored(stage);
  },
);

test('on a full disk a restarted broker leads its sole replicas, and no replicated partition at an old epoch', async () => {
  const stage = await Stage.with([[1, 2], [2, 1]]); // prettier-ignore
  await stage.controller.createTopics([assigned('sole', [1])], false);
  await stage.loseController();
  await stage.start(1);
  let faults!: ReturnType<typeof withFaults>;
  await stage.newController((session) => (faults = Object.assign(withFaults(session), { thereafter: 'full' })));
  const leaders = () =>
    [...stage.image.topics.values()].flatMap(({ partitions }) =>
      partitions.map((each) => [each.leader, each.leaderEpoch]),
    );
  expect(leaders()).toEqual([[NO_LEADER, 0], [2, 0], [1, 0]]); // prettier-ignore

  await stage.start(2);
  expect(leaders()).toEqual([[NO_LEADER, 0], [NO_LEADER, 0], [1, 0]]); // prettier-ignore
  faults.thereafter = 'works';
  await stage.office.clock.advance(CATCH_UP_RETRY_MS);
  expect(leaders()).toEqual([[1, 1], [2, 1], [1, 1]]); // prettier-ignore
  expect(stage.office.deltas).toEqual([undefined, undefined, undefined]);
});

test('a controller that cannot understand what it reads back gives up its seat', async () => {
  const { stage, faults } = await faultyStage();
  await stage.outsider.write([set('/brokers/topics/a', 'text')]);
  faults.fates = unanswered('lost');
  await stage.controller.allocateProducerIds();
  await settle();
  expect(stage.office.onDeposed).toHaveBeenCalledTimes(1);
  expect(stage.office.logger.entries.at(-1)).toMatchObject({
    level: 'error',
    fields: { cause: expect.stringContaining('/brokers/topics/a') },
  });
});

test('closing during the start publishes nothing and leaves no timer', async () => {
  const { store, session } = await clusterOf(2);
  await session.close();
  const rebalance = { intervalMs: 1000, imbalancePercentage: 10 };
  const { controller, images, clock } = controllerOn(await seatedSession(store, 3), 3, { rebalance });
  await Promise.all([controller.start(), controller.close()]);
  expect([images, clock.pendingTimers]).toEqual([[], 0]);
});
