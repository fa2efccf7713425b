import { expect, test } from 'vitest';
import { startStockKeeper } from '../src/stock-keeper.js';
import { count, setUp, stockList } from './setup.js';

const DAY_MS = 24 * 60 * 60 * 1000;

test('the list keeps the latest count of each item, and in time forgets one that has run out', async () => {
  const records = [count('bolt', 5), count('nut', 2), count('bolt', 3), count('nut', 0)];
  const cluster = await setUp(startStockKeeper, { records });
  await cluster.waitForRecords('stock', { count: 4 });

  await cluster.compact('stock');
  expect(await stockList(cluster)).toEqual(['bolt: 3', 'nut: null']);

  await cluster.advanceClock(DAY_MS);
  await cluster.compact('stock');
  expect(await stockList(cluster)).toEqual(['bolt: 3']);
});
