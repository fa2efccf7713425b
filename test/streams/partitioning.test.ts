import { expect, test } from 'vitest';
import { partitionForKey, serdes } from '../../src/entry/client';
import { TimeWindows, windowedSerde } from '../../src/entry/streams';
import { cluster, newApplication, TEXT, useCluster, type Build } from './runtime-rig';

useCluster();

test("all of a key's windows go to the partition of the key alone", async () => {
  const windowing: Build = (builder, { input, output }) =>
    builder
      .stream(input, TEXT)
      .groupByKey()
      .windowedBy(TimeWindows.ofSizeWithNoGrace(10))
      .count()
      .toStream()
      .to(output);
  const app = await newApplication(windowing, {}, [1, 1, 7]);
  await cluster.send(
    [0, 10, 20, 30].flatMap((timestamp) => [...'ab'].map((key) => ({ topic: app.input, key, value: '', timestamp }))),
  );
  await app.start();
  const records = await cluster.waitForRecords(app.output, { count: 8, key: windowedSerde(serdes.string, 10) });
  expect(records.map(({ partition }) => partition)).toEqual(records.map(({ key }) => partitionForKey(key!.key, 7)));
});

test("a sink's own partitioner gets the topic's count", async () => {
  const routing: Build = (builder, { input, output }) =>
    builder.stream(input, TEXT).to(output, { partitioner: (_key, _value, count) => count - 1 });
  const app = await newApplication(routing, {}, [1, 1, 7]);
  await app.send('ab');
  await app.start();
  expect(await cluster.waitForRecords(app.output, { count: 2 })).toMatchObject([{ partition: 6 }, { partition: 6 }]);
});
