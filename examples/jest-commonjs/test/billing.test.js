const { expect, test } = require('@jest/globals');
const { serdes } = require('millrace');
const { startBilling } = require('../src/billing');
const { order, setUp } = require('./setup');

test('orders from before the start are billed', async () => {
  const cluster = await setUp(startBilling, { records: [order('a', 1), order('b', 4)] });

  const invoices = await cluster.waitForRecords('invoices', { count: 2, value: serdes.json() });

  expect(invoices).toMatchObject([
    { key: 'a', value: { totalCents: 250 } },
    { key: 'b', value: { totalCents: 1000 } },
  ]);
});

test('an unreadable order is set aside, and gets no invoice', async () => {
  const cluster = await setUp(startBilling);

  await cluster.send([{ topic: 'orders', key: 'a', value: '{oops' }]);
  // Once the service has committed past the order, nothing more will come of it.
  await cluster.waitForZeroLag('billing');

  expect(await cluster.read('invoices')).toEqual([]);
  expect(await cluster.read('unreadable-orders')).toMatchObject([{ key: 'a', headers: { reason: 'SyntaxError' } }]);
});
