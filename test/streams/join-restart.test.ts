import { expect, test } from 'vitest';
import { JoinWindows } from '../../src/entry/streams';
import { cluster, newApplication, TEXT, useCluster } from './runtime-rig';

useCluster();

test("a join's event time and its records of one instant come back from the changelog", async () => {
  const app = await newApplication(
    (builder, { input, other, output }) => {
      const timed = { ...TEXT, timestampExtractor: ({ value }: { value: string | null }) => parseInt(value!) };
      const windows = JoinWindows.ofTimeDifferenceAndGrace(5, 1000);
      builder
        .stream(input, timed)
        .leftJoin(builder.stream(other, timed), (left, right) => `${left}|${right}`, windows)
        .to(output);
    },
    {},
    [1, 1],
  );
  const send = async (topic: string, key: string | null, value: string) => {
    await cluster.send([{ topic, key, value }]);
    await app.drained();
  };
  const first = await app.start();
  await send(app.other, 'k', '10a');
  await send(app.other, null, '100');
  await first.close();

  await app.start({ stateDir: app.folders[1] });
  await send(app.other, 'k', '10b');
  await send(app.input, 'k', '11');
  // Its window ended before the time of the record without a key, so it doesn't wait.
  await send(app.input, 'k', '50');

  expect(await app.values()).toEqual(['11|10a', '11|10b', '50|null']);
});
