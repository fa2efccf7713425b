import { describe, expect, test, vi } from 'vitest';
import { AccessCensus } from '../../src/controller/access/access-census';
import {
  AccessEdits,
  MAX_ENTRIES,
  MAX_ITEMS_PER_REQUEST,
  MAX_NAME_BYTES,
  MAX_STORED_BYTES,
} from '../../src/controller/access/access-edits';
import { createAcl, deleteAcls, MAX_COMPARISONS } from '../../src/controller/access/acl-changes';
import { alterQuotas } from '../../src/controller/access/quota-changes';
import { MAX_LISTED_BYTES } from '../../src/controller/topics/partition-limits';
import { MAX_SENDS } from '../../src/controller/term';
import { readImage } from '../../src/metadata/image-reader';
import { MAX_REQUEST_BYTES } from '../../src/platform/zookeeper/request-size';
import { ErrorCode } from '../../src/protocol/error-codes';
import { OFFSETS_TOPIC } from '../../src/protocol/internal-topics';
import { acl, credentialChange, EVERY_ACL, quotaChange } from '../support/access-changes';
import { remove, set } from '../support/metadata-store-contract';
import { seededRandom } from '../support/seeded-random';
import { newTopic } from '../support/test-cluster';
import { clusterOf, codes, plainAccess, Stage, stateOf } from './controller-rig';
import { withFaults } from './faulty-session';

const { NONE, INVALID_REQUEST, KAFKA_STORAGE_ERROR, NOT_CONTROLLER, POLICY_VIOLATION } = ErrorCode;
const manyAcls = (count: number, prefix = 't') => Array.from({ length: count }, (_, index) => acl(`${prefix}${index}`));

async function expectAccessAsStored(stage: Stage) {
  expect(plainAccess(stage.image.access)).toEqual(plainAccess((await readImage(stage.outsider)).access));
}

async function stageWithOneOfEach() {
  const stage = await Stage.with([[1]]);
  await stage.controller.createAcls([acl('t')]);
  await stage.controller.alterCredentials([credentialChange('alice')]);
  await stage.controller.alterQuotas([quotaChange({ user: null }, { request_percentage: 5 })], false);
  const pathIn = (branch: string) => [...stage.image.access.entries.keys()].find((path) => path.startsWith(branch))!;
  return { stage, pathIn };
}

describe('ACLs, credentials and quotas in the store', () => {
  test('names of any text outlive the controller', async () => {
    const names = [
      '.',
      '..',
      'a/b',
      '/',
      '\0',
      '%2F',
      '<default>',
      '__proto__',
      '"',
      '\n',
      '😀',
      '\0'.repeat(MAX_NAME_BYTES),
    ];
    const stage = await Stage.with([[1]]);
    const acls = names.map((name) => acl(name, { principal: `:${name.slice(0, MAX_NAME_BYTES - 1)}`, host: name }));
    const entities = [...names, null].flatMap((name) => [{ user: name }, { user: name, 'client-id': name }]);
    await stage.controller.createAcls(acls);
    await stage.controller.alterCredentials(names.map((name) => credentialChange(name)));
    await stage.controller.alterQuotas(
      entities.map((entity) => quotaChange(entity, { producer_byte_rate: 7 })),
      false,
    );
    const before = stage.image.access;
    expect([before.acls, [...before.scramCredentials.keys()], before.quotas.length]).toEqual([
      acls,
      names,
      entities.length,
    ]);
    await stage.failOver();
    expect(plainAccess(stage.image.access)).toEqual(plainAccess(before));
  });

  test('a change to one kind leaves the others the same objects, and one that changes nothing writes nothing', async () => {
    const { stage } = await stageWithOneOfEach();
    const before = stage.image.access;
    await stage.controller.alterCredentials([credentialChange('alice', 1, 2)]);
    expect(stage.image.access.scramCredentials.get('alice')).toMatchObject([{ salt: Buffer.alloc(32, 2) }]);
    expect(stage.image.access.acls).toBe(before.acls);
    expect(stage.image.access.quotas).toBe(before.quotas);
    const faults = withFaults(stage.office.session);
    await stage.controller.createAcls([acl('t')]);
    await stage.controller.deleteAcls([{ ...EVERY_ACL, resourceName: 'other' }]);
    await stage.controller.alterQuotas([quotaChange({ user: null }, { request_percentage: 5 })], false);
    await stage.controller.alterQuotas([quotaChange({ user: 'dry' }, { request_percentage: 5 })], true);
    expect(faults.sent).toBe(0);
    await expectAccessAsStored(stage);
  });

  test("a request of more than ZooKeeper's 1 MiB is written in parts", async () => {
    const stage = await Stage.with([[1]]);
    const faults = withFaults(stage.office.session);
    faults.maxWriteBytes = MAX_REQUEST_BYTES;
    const acls = manyAcls(400, 'x'.repeat(4000));
    expect(new Set(codes(await stage.controller.createAcls(acls)))).toEqual(new Set([NONE]));
    expect(faults.sent).toBeGreaterThan(1);
    expect((await readImage(stage.outsider)).access.acls).toHaveLength(acls.length);
  });

  test('a new password that is cut short leaves each user with the old credential or the new', async () => {
    const stage = await Stage.with([[1]]);
    const users = ['a', 'b', 'c', 'd'];
    await stage.controller.alterCredentials(users.map((user) => credentialChange(user, 1, 1)));
    Object.assign(withFaults(stage.office.session), { maxWriteBytes: 600, fates: ['works', 'full'] });
    const outcomes = await stage.controller.alterCredentials(users.map((user) => credentialChange(user, 1, 2)));
    expect(new Set(codes(outcomes))).toEqual(new Set([KAFKA_STORAGE_ERROR]));
    const fillings = users.map((user) => stage.image.access.scramCredentials.get(user)?.map(({ salt }) => salt[0]));
    expect(fillings).toEqual([[2], [1], [1], [1]]);
    await expectAccessAsStored(stage);
  });

  test.each([
    [['landed'], NONE, 1],
    [['lost'], NONE, 1],
    [Array(MAX_SENDS).fill('landed'), KAFKA_STORAGE_ERROR, 1],
    [Array(MAX_SENDS).fill('lost'), KAFKA_STORAGE_ERROR, 0],
  ])(
    'after writes that were %j, the image is as stored and the request can be repeated',
    async (fates, code, count) => {
      const stage = await Stage.with([[1]]);
      withFaults(stage.office.session).fates = [...fates];
      expect(codes(await stage.controller.createAcls([acl('t')]))).toEqual([code]);
      expect(stage.image.access.acls).toHaveLength(count);
      expect(codes(await stage.controller.createAcls([acl('t')]))).toEqual([NONE]);
      expect(stage.image.access.acls).toHaveLength(1);
      await expectAccessAsStored(stage);
    },
  );

  test('a deposed controller grants nothing', async () => {
    const stage = await Stage.with([[1]]);
    const deposed = stage.controller;
    await stage.outsider.write([remove('/controller')]);
    await stage.newController();
    expect(codes(await deposed.createAcls([acl('t')]))).toEqual([NOT_CONTROLLER]);
    expect((await readImage(stage.outsider)).access.entries.size).toBe(0);
  });

  test.each([
    ['/acls', { operation: 'ANY' }, 'has no valid operation'],
    ['/acls', { permission: 'constructor' }, 'has no valid permission'],
    ['/acls', { version: 2 }, 'has version 2'],
    ['/scram', { server_key: 'not base64' }, 'has no valid server_key'],
    ['/quotas', { values: { request_percentage: 0 } }, 'has no valid values'],
    ['/quotas', { user: undefined }, 'names no user'],
  ])('a node in %s that was given %j is refused by name', async (branch, edit, problem) => {
    const { stage, pathIn } = await stageWithOneOfEach();
    const path = pathIn(branch);
    const value = JSON.parse((await stage.outsider.read(path))!.data);
    await stage.outsider.write([set(path, JSON.stringify({ ...value, ...edit }))]);
    await expect(readImage(stage.outsider)).rejects.toThrow(`${path} ${problem}`);
  });

  test('a copy of a node is refused, since it would outlive the deletion of the first', async () => {
    const { stage, pathIn } = await stageWithOneOfEach();
    const { data } = (await stage.outsider.read(pathIn('/scram')))!;
    await stage.outsider.write([{ type: 'create', path: '/scram/copy', data }]);
    await expect(readImage(stage.outsider)).rejects.toThrow(`/scram/copy repeats ${pathIn('/scram')}`);
  });

  test('a store that anyone can read is given no credential', async () => {
    const { controller, outsider } = await clusterOf(1, { isStorePublic: true });
    expect(await controller.alterCredentials([credentialChange('alice')])).toEqual([
      { errorCode: POLICY_VIOLATION, errorMessage: expect.stringContaining('Set millrace.zookeeper.username') },
    ]);
    expect(await outsider.read('/scram')).toBeUndefined();
  });
});

describe('limits', () => {
  test("on a request's items and on names", async () => {
    const { controller, image } = await clusterOf(1);
    expect(new Set(codes(await controller.createAcls(manyAcls(MAX_ITEMS_PER_REQUEST + 1))))).toEqual(
      new Set([POLICY_VIOLATION]),
    );
    const long = `é:${'x'.repeat(MAX_NAME_BYTES - 2)}`;
    const outcomes = [
      ...(await controller.createAcls([acl(long), acl('t', { principal: long }), acl('t', { host: long })])),
      ...(await controller.alterQuotas([quotaChange({ user: long }, { request_percentage: 1 })], false)),
      ...(await controller.alterCredentials([credentialChange(long)])),
    ];
    expect(codes(outcomes)).toEqual([...Array(4).fill(INVALID_REQUEST), ErrorCode.UNACCEPTABLE_CREDENTIAL]);
    expect(image().access.entries.size).toBe(0);
  });

  test('at the most entries, one can be replaced and none added, and ZooKeeper can list them', async () => {
    const { stage, pathIn } = await stageWithOneOfEach();
    const state = stateOf(stage.image);
    state.accessCensus.tallies.quota.count = MAX_ENTRIES;
    const quota = (user: string | null, value: number | null) => quotaChange({ user }, { request_percentage: value });
    const changes = [quota('a', 1), quota(null, 6), quota(null, null), quota('a', 1), quota('b', 1)];
    const outcomes = alterQuotas(new AccessEdits(state, seededRandom(1)), changes);
    expect(codes(outcomes)).toEqual([POLICY_VIOLATION, NONE, NONE, NONE, POLICY_VIOLATION]);
    expect(MAX_ENTRIES * (4 + pathIn('/quotas').split('/')[2]!.length)).toBeLessThanOrEqual(MAX_LISTED_BYTES);
  });

  test('on the bytes of a kind, which the census keeps in step', async () => {
    const { stage } = await stageWithOneOfEach();
    const census = new AccessCensus(stage.image.access);
    const before = stage.image.access;
    await stage.controller.alterCredentials([credentialChange('alice', 1, null), credentialChange('bob', 2)]);
    census.update(before, stage.office.deltas.at(-1)!);
    expect(census).toEqual(new AccessCensus(stage.image.access));
    census.tallies.acl.bytes = MAX_STORED_BYTES - 200;
    const edits = new AccessEdits({ image: stage.image, accessCensus: census }, seededRandom(1));
    expect(codes([createAcl(edits, acl('u')), createAcl(edits, acl('v'))])).toEqual([NONE, POLICY_VIOLATION]);
  });

  test('on what a deletion matches and compares; exact filters compare little', async () => {
    const { controller, image } = await clusterOf(1);
    await controller.createAcls(manyAcls(MAX_ITEMS_PER_REQUEST));
    await controller.createAcls([acl('last')]);
    const plan = (filters: (typeof EVERY_ACL)[]) =>
      codes(deleteAcls(new AccessEdits(stateOf(image()), seededRandom(1)), filters));
    expect(plan([EVERY_ACL, acl('last')])).toEqual([INVALID_REQUEST, NONE]);
    const allowed = Math.floor(MAX_COMPARISONS / image().access.acls.length);
    expect(plan(Array(allowed + 1).fill({ ...EVERY_ACL, operation: 4 })).slice(-2)).toEqual([NONE, POLICY_VIOLATION]);
    await controller.deleteAcls(manyAcls(MAX_ITEMS_PER_REQUEST));
    expect(image().access.acls).toEqual([acl('last')]);
  });

  test("the operator's limit on partitions stops new topics and growth, but no internal topic", async () => {
    const { controller } = await clusterOf(1, { maxPartitions: 3 });
    const topics = [
      newTopic('a', 2),
      newTopic('b', 2),
      newTopic('c'),
      newTopic(OFFSETS_TOPIC, 2, { configs: [{ name: 'cleanup.policy', value: 'compact' }] }),
    ];
    const outcomes = await controller.createTopics(topics, false);
    expect(codes(outcomes)).toEqual([NONE, POLICY_VIOLATION, NONE, NONE]);
    expect(outcomes[1]).toMatchObject({ errorMessage: expect.stringContaining('raise millrace.max.partitions') });
    const growth = { name: 'a', partitionCount: 3, assignments: null };
    expect(codes(await controller.createPartitions([growth], false))).toEqual([POLICY_VIOLATION]);
  });
});

describe('initial credentials', () => {
  const initial = (user: string) => {
    const mechanism = 'SCRAM-SHA-256' as const;
    return { user, mechanism, derive: vi.fn(async () => ({ mechanism, ...credentialChange(user, 1, 9).credential! })) };
  };

  test('are in the first image, and never undo a later deletion or password', async () => {
    const initialCredentials = [initial('deleted'), initial('changed')];
    const stage = await Stage.with([[1]], {}, { initialCredentials });
    expect([...stage.office.images[0]!.access.scramCredentials.keys()]).toEqual(['deleted', 'changed']);
    const changes = [credentialChange('deleted', 1, null), credentialChange('changed'), credentialChange('existing')];
    expect(codes(await stage.controller.alterCredentials(changes))).toEqual([NONE, NONE, NONE]);
    initialCredentials.push(initial('existing'), initial('late'));
    await stage.failOver();
    const fillings = [...stage.image.access.scramCredentials].map(([user, [first]]) => [user, first!.salt[0]]);
    expect(Object.fromEntries(fillings)).toEqual({ changed: 1, existing: 1, late: 9 });
    expect(initialCredentials.map(({ derive }) => derive.mock.calls.length)).toEqual([1, 1, 0, 1]);
    await expectAccessAsStored(stage);
  });

  test('wait for room in a full store', async () => {
    const initialCredentials: ReturnType<typeof initial>[] = [];
    const stage = await Stage.with([[1]], {}, { initialCredentials });
    initialCredentials.push(initial('admin'));
    await stage.loseController();
    await stage.newController((session) => (withFaults(session).fates = ['works', 'full']));
    expect(stage.image.access.scramCredentials.size).toBe(0);
    await stage.controller.createAcls([acl('t')]);
    expect(stage.image.access.scramCredentials.has('admin')).toBe(true);
    await expectAccessAsStored(stage);
  });
});
