import { expect, test } from 'vitest';
import { startStockKeeper } from '../src/stock-keeper.js';
import { count, setUp, stockList } from './setup.js';

test('no count is lost or repeated when both topics get new leaders', async () => {
  const settings = { 'default.replication.factor': 3, 'min.insync.replicas': 2 };
  const cluster = await setUp(startStockKeeper, { brokers: 3, settings, records: [count('bolt', 5)] });
  await cluster.waitForZeroLag('stock-keeper');

  await cluster.moveLeader({ topic: 'counts', partition: 0 });
  await cluster.moveLeader({ topic: 'stock', partition: 0 });
  await cluster.send([count('nut', 2)]);
  await cluster.waitForRecords('stock', { where: ({ key }) => key === 'nut' });

  expect(await stockList(cluster)).toEqual(['bolt: 5', 'nut: 2']);
});
