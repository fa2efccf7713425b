import { expect, test } from 'vitest';
import { startStockKeeper } from '../src/stock-keeper.js';
import { count, setUp, stockList } from './setup.js';

test('a count is not seen before its transaction commits', async () => {
  const cluster = await setUp(startStockKeeper);
  const commit = await cluster.delayRequests('EndTxn', Infinity);

  await cluster.send([count('bolt', 5)]);
  await commit.waitForHits();
  expect(await stockList(cluster)).toEqual([]);
  expect(await cluster.read('stock', { isolationLevel: 'read_uncommitted' })).toHaveLength(1);

  await commit.remove();
  expect(await cluster.waitForRecords('stock')).toMatchObject([{ key: 'bolt', value: '5' }]);
});

test('a lost acknowledgement does not publish a count twice', async () => {
  const cluster = await setUp(startStockKeeper);
  const fault = await cluster.dropReplies('Produce');

  await cluster.send([count('bolt', 5)]);
  await cluster.waitForRecords('stock');

  expect(await fault.remove()).toBe(1);
  expect(await stockList(cluster)).toEqual(['bolt: 5']);
});
