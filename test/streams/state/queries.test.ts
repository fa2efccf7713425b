import { expect, onTestFinished, test } from 'vitest';
import { TimeWindows } from '../../../src/entry/streams';
import { cluster, counting, newApplication, TEXT, useCluster } from '../runtime-rig';

useCluster();

test('a key is found though another partitioner than the default one placed it', async () => {
  const app = await newApplication((builder, { input }) => {
    const grouped = builder.stream(input, TEXT).groupByKey();
    grouped.count({ name: 'counts' });
    grouped.windowedBy(TimeWindows.ofSizeWithNoGrace(1000)).count({ name: 'seconds' });
  });
  const instance = await app.start();
  const partition = 1 - instance.instanceForKey('counts', 'a')!.partition;
  await cluster.send([{ topic: app.input, partition, key: 'a', value: '', timestamp: 1 }]);
  await app.drained();
  const [counts, seconds] = [instance.keyValueStore('counts'), instance.windowStore('seconds')];
  expect([counts.get('a'), seconds.get('a', 0)]).toEqual([1, 1]);
  expect([...seconds.fetch('a', 0, 0)]).toEqual([[{ key: 'a', window: { start: 0, end: 1000 } }, 1]]);
  expect([counts.get('b'), ...seconds.fetch('b', 0, 0)]).toEqual([null]);
});

test("an instance that has yet to get its tasks doesn't pass for an empty store", async () => {
  const clientId = 'joining';
  const app = await newApplication(counting, { clientId });
  const joins = await cluster.delayRequests('JoinGroup', Infinity, { count: Infinity, clientId });
  onTestFinished(async () => void (await joins.remove()));
  const instance = app.make();
  const started = instance.start();
  started.catch(() => undefined);
  await joins.waitForHits();
  expect(() => instance.keyValueStore('counts').all()).toThrow('Ask again');
  await joins.remove();
  await started;
  expect([...instance.keyValueStore('counts').all()]).toEqual([]);
});
