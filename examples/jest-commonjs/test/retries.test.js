const { expect, test } = require('@jest/globals');
const { startBilling } = require('../src/billing');
const { order, setUp } = require('./setup');

test('an invoice that the broker refuses at first is sent again', async () => {
  const cluster = await setUp(startBilling);
  const fault = await cluster.failRequests('Produce', 'NOT_ENOUGH_REPLICAS', { count: 2 });

  await cluster.send([order('a', 1)]);

  expect(await cluster.waitForRecords('invoices')).toMatchObject([{ key: 'a' }]);
  expect(await fault.remove()).toBe(2);
});

test('a lost acknowledgement does not bill twice', async () => {
  const cluster = await setUp(startBilling);
  const fault = await cluster.dropReplies('Produce');

  await cluster.send([order('a', 1)]);
  await cluster.waitForZeroLag('billing');

  expect(await fault.remove()).toBe(1);
  expect(await cluster.read('invoices')).toHaveLength(1);
});

test('an order is not committed before its invoice is stored', async () => {
  const cluster = await setUp(startBilling);
  const fault = await cluster.delayRequests('Produce', Infinity);

  await cluster.send([order('a', 1)]);
  await fault.waitForHits();
  await expect(cluster.waitForZeroLag('billing', { timeoutMs: 0 })).rejects.toMatchObject({ code: 'TIMED_OUT' });

  await fault.remove();
  await cluster.waitForZeroLag('billing');
});
