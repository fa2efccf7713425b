import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { internalNameIn, ownerOf } from '../../../src/cli/tools/streams-application-reset/ownership';
import type { Admin } from '../../../src/entry/client';
import { expectRefusal, fileWith } from '../run-tool';
import { filledTopic, joinGroup, offsetsIn } from './group-steps';
import { toolCluster } from './tool-cluster';

const { run, json, client } = toolCluster('streams-application-reset');
let admin: Admin;
let applicationCount = 0;

beforeAll(async () => {
  admin = client().admin();
  await Promise.all(['orders', 'between'].map((topic) => filledTopic(client(), topic)));
});

/** What an application leaves on the brokers. */
async function application(id = `app${++applicationCount}`, names = ['totals-changelog', 'totals-repartition']) {
  const topics = names.map((name) => `${id}-${name}`);
  await admin.createTopics(topics.map((topic) => ({ topic, partitionCount: 1 })));
  const read = topics.filter((topic) => topic.endsWith('-repartition')).flatMap((topic) => offsetsIn(topic, [0]));
  await admin.alterGroupOffsets(id, [...offsetsIn('orders', [4, 7]), ...read]);
  const state = async () => ({
    offsets: (await admin.listGroupOffsets(id)).map(({ topic, offset }) => `${topic} ${offset}`).sort(),
    topics: (await admin.listTopics())
      .map(({ topic }) => topic)
      .filter((topic) => topics.includes(topic))
      .sort(),
  });
  const reset = (line: string, ...more: string[]) => run(`--application-id ${id} ${line}`, ...more);
  return { id, topics, state, before: await state(), reset };
}

test('it rewinds the input and deletes the internal topics with their offsets, but not in a dry run', async () => {
  const { id, state, before, reset } = await application();
  const lines = (verb: string, last: string) =>
    `Topic: orders Partition: 0 Offset: 0\nTopic: orders Partition: 1 Offset: 0\n${verb} topic ${id}-totals-changelog\n${verb} topic ${id}-totals-repartition\n${last}\n`;
  const dryRun = await reset('--input-topics orders --dry-run');
  expect(dryRun).toEqual({
    exitCode: 0,
    stdout: lines('Would delete', 'This was a dry run: nothing was changed.'),
    stderr: '',
  });
  expect(await state()).toEqual(before);
  expect(await reset('--input-topics orders')).toEqual({ exitCode: 0, stdout: lines('Deleted', 'Done.'), stderr: '' });
  expect(await state()).toEqual({ offsets: ['orders 0', 'orders 0'], topics: [] });
  expect(await reset('--input-topics orders')).toMatchObject({ exitCode: 0, stderr: '' });
});

test.each([
  ['--to-earliest', [0, 0]],
  ['--to-latest', [10, 10]],
  ['--to-offset 3', [3, 3]],
  ['--shift-by -2', [2, 5]],
  ['--to-datetime 2026-01-01T02:30:00.000', [3, 3]],
  ['--by-duration P36500D', [0, 0]],
])('%s moves the input, and intermediate topics go to their end', async (way, offsets) => {
  const { id, topics } = await application();
  const expected = [...offsetsIn('orders', offsets), ...offsetsIn('between', [10, 10])];
  const previous = [4, 7, null, null];
  expect(await json(`--application-id ${id} --input-topics orders --intermediate-topics between ${way}`)).toEqual({
    applicationId: id,
    dryRun: false,
    removedMembers: [],
    offsets: expected.map((each, index) => ({ ...each, previousOffset: previous[index] })),
    deletedTopics: topics,
  });
  expect(await admin.listGroupOffsets(id)).toEqual(
    expect.arrayContaining(expected.map((each) => expect.objectContaining(each))),
  );
});

test('a file must give an offset for each input partition, and for no other', async () => {
  const { state, before, reset } = await application();
  const from = (text: string) => reset('--input-topics orders --from-file', fileWith(text, 'plan.csv'));
  expectRefusal(await from('orders,0,1'), 'no line for orders-1');
  expectRefusal(await from('orders,0,1\nbetween,0,1'), 'plan.csv:2: between-0 is outside --input-topics');
  expectRefusal(await from('billing,orders,0,1'), 'plan.csv:1: the line is for group "billing"');
  expect(await state()).toEqual(before);
  await from('orders,0,1\norders,1,2');
  expect(await state()).toEqual({ offsets: ['orders 1', 'orders 2'], topics: [] });
});

test('a faulty command changes nothing', async () => {
  const { id, state, before, reset } = await application();
  for (const [line, cause] of [
    ['--input-topics orders,ordres', 'there is no topic ordres'],
    ['--input-topics a/b', '"a/b" is no topic'],
    ['--to-latest', '--to-latest needs --input-topics'],
    ['--input-topics orders --to-latest --shift-by 1', "can't be used together"],
    ['--input-topics orders --intermediate-topics orders', 'orders is in both'],
    ['--input-topics orders --internal-topics between', `"${id}" has no internal topic between`],
    ['--input-topics orders --config-file missing.properties', 'missing.properties'],
  ]) {
    expectRefusal(await reset(line), cause);
  }
  expect(await reset('--input-topics orders,between --shift-by 1')).toMatchObject({ exitCode: 1, stdout: '' });
  expectRefusal(await run('--input-topics orders'), '--application-id');
  expectRefusal(await run('--application-id', ''), 'It must be ASCII letters');
  expect(await state()).toEqual(before);
});

test('it warns of an input that is not rewound and of an unknown id, and keeps an input named like a changelog', async () => {
  const { id, state, reset } = await application();
  expect((await reset(`--input-topics ${id}-totals-changelog`)).stderr).toContain(
    'The offsets in orders stay as they are',
  );
  expect((await state()).topics).toEqual([`${id}-totals-changelog`]);
  expect((await run('--application-id nobody')).stderr).toContain('There is no group "nobody"');
});

test.each(['classic', 'consumer'] as const)(
  'it refuses while a %s group has members, which --force removes',
  async (groupProtocol) => {
    const { id, state, before, reset } = await application();
    // A static member stays in its group when it stops.
    await (
      await joinGroup(client(), id, 2, [{ topics: ['orders'], groupProtocol, groupInstanceId: 'one' }])
    )();
    expectRefusal(await reset('--input-topics orders'), 'still has members');
    expect((await reset('--input-topics orders --force --dry-run')).stdout).toContain('Would remove member ');
    expect(await admin.describeGroups([id])).toMatchObject([{ members: [{ instanceId: 'one' }] }]);
    expect(await state()).toEqual(before);
    expect(await reset('--input-topics orders --force')).toMatchObject({
      exitCode: 0,
      stdout: expect.stringMatching(/^Removed member /),
    });
    expect(await state()).toEqual({ offsets: ['orders 0', 'orders 0'], topics: [] });
  },
);

test('--force also removes a member that is not static, and has gone silent', async () => {
  const { id, state, reset } = await application();
  const silent = { groupProtocol: 'classic', heartbeatIntervalMs: 100_000, sessionTimeoutMs: 300_000 } as const;
  onTestFinished(await joinGroup(client(), id, 2, [{ topics: ['orders'], ...silent }]));
  expectRefusal(await reset('--input-topics orders'), 'still has members');
  expect((await reset('--input-topics orders --force')).exitCode).toBe(0);
  expect(await state()).toEqual({ offsets: ['orders 0', 'orders 0'], topics: [] });
});

test("it keeps the topics that another application's group reads, even if they are named", async () => {
  const [shop, europe] = [await application('shop'), await application('shop-eu')];
  expectRefusal(await shop.reset('--internal-topics shop-eu-totals-changelog'), 'belongs to "shop-eu"');
  expect((await shop.reset('--input-topics orders')).stderr).toContain('shop-eu-totals-changelog is kept');
  expect([(await shop.state()).topics, await europe.state()]).toEqual([[], europe.before]);
  await europe.reset('--input-topics orders');
  expect((await europe.state()).topics).toEqual([]);
});

test("it refuses when a topic may be another application's, also once that one's group has expired", async () => {
  const [bank, europe] = [
    await application('bank', ['sums-changelog']),
    await application('bank-eu', ['sums-changelog']),
  ];
  const doubt = `starts alike: bank-eu-sums-changelog. Add those that are of "bank" to --internal-topics 'bank-sums-changelog'.`;
  expectRefusal(await bank.reset('--input-topics orders'), doubt);
  expectRefusal(await europe.reset('--input-topics orders'), 'starts alike: bank-eu-sums-changelog.');
  await admin.deleteGroups(['bank-eu']);
  expectRefusal(await bank.reset('--input-topics orders'), doubt);
  expect(await bank.state()).toEqual(bank.before);
  await bank.reset('--input-topics orders --internal-topics', '');
  expect(await bank.state()).toEqual({ offsets: ['orders 0', 'orders 0'], topics: bank.topics });
  await bank.reset('--input-topics orders --internal-topics bank-sums-changelog');
  expect([(await bank.state()).topics, (await europe.state()).topics]).toEqual([[], europe.topics]);
});

test.each([
  ['shop-count-1-changelog', 'shop'],
  ['shop-through-1-repartition', 'shop'],
  ['shop-leftJoin-2-left-unmatched-changelog', 'shop'],
  ['shop-KSTREAM-AGGREGATE-STATE-STORE-0000000003-repartition', 'shop'],
  ['shop-KTABLE-FK-JOIN-SUBSCRIPTION-RESPONSE-0000000014-topic', 'shop'],
  ['shop-owners-subscription-registration-topic', 'shop'],
  ['shop-eu-1-changelog', undefined],
  ['shop-eu-count-1-changelog', undefined],
  ['shop-eu-KSTREAM-AGGREGATE-STATE-STORE-0000000003-changelog', undefined],
])('with no group to go by, the owner of %s is %s', (topic, owner) => {
  expect(internalNameIn(topic, 'shop')).toBeDefined();
  expect(ownerOf(topic, 'shop', new Map())).toBe(owner);
});

test.each(['shop-changelog', 'shop-output', 'shopping-sums-changelog'])('%s is no internal topic of shop', (topic) => {
  expect(internalNameIn(topic, 'shop')).toBeUndefined();
});
