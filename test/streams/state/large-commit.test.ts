import { expect, test } from 'vitest';
import { cluster, counting, newApplication, useCluster } from '../runtime-rig';

useCluster();

test('a commit of thousands of keys logs each once, in its transaction', async () => {
  const options = { processingGuarantee: 'exactly_once_v2', commitIntervalMs: 60_000 } as const;
  const app = await newApplication(counting, { ...options, producer: { transactionTimeoutMs: 120_000 } }, [1]);
  const keys = Array.from({ length: 4500 }, (_, index) => `k${index}`);
  await cluster.send(keys.map((key) => ({ topic: app.input, key, value: '' })));
  const instance = await app.start();
  await expect.poll(() => instance.metrics().processedRecords, { timeout: 30_000 }).toBe(keys.length);

  await instance.close();

  const logged = await cluster.read(`${app.applicationId}-counts-changelog`);
  expect(logged.map(({ key }) => key)).toEqual(keys.map((key) => `\x01${key}`));
  expect(instance.metrics().commits).toBe(1);
});
