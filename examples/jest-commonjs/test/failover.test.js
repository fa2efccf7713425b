const { expect, test } = require('@jest/globals');
const { startBilling } = require('../src/billing');
const { order, setUp } = require('./setup');

const REPLICATED = { brokers: 3, settings: { 'default.replication.factor': 3, 'min.insync.replicas': 2 } };

test("billing goes on when the invoices' leader crashes", async () => {
  const cluster = await setUp(startBilling, { ...REPLICATED, records: [order('before', 1)] });
  await cluster.waitForZeroLag('billing');

  await cluster.crashBroker(await cluster.leaderOf({ topic: 'invoices', partition: 0 }));
  await cluster.send([order('after', 1)]);

  expect(await cluster.waitForRecords('invoices', { where: ({ key }) => key === 'after' })).toHaveLength(1);
});

test("billing commits to its group's new coordinator", async () => {
  const cluster = await setUp(startBilling, REPLICATED);
  await cluster.waitForStableGroup('billing', { members: 1 });

  await cluster.moveCoordinator({ groupId: 'billing' });
  await cluster.send([order('a', 1)]);
  await cluster.waitForZeroLag('billing');

  expect(await cluster.read('invoices')).toContainEqual(expect.objectContaining({ key: 'a' }));
});

test('billing resumes after its only broker has crashed in the middle of a commit', async () => {
  const cluster = await setUp(startBilling);
  const commit = await cluster.delayRequests('OffsetCommit', Infinity);
  await cluster.send([order('before', 1)]);
  await commit.waitForHits();

  await cluster.crashBroker(1);
  await cluster.restartBroker(1);
  // kafkajs makes up for a lost commit only with its next record.
  await cluster.send([order('after', 1)]);
  await cluster.waitForZeroLag('billing');

  const billed = new Set((await cluster.read('invoices')).map(({ key }) => key));
  expect([...billed]).toEqual(['before', 'after']);
});
