import { expect, test } from 'vitest';
import { joinGroupApi } from '../../../src/protocol/apis/join-group';
import { startCluster } from '../../../src/testing/start-cluster';
import { consumerOf, filled } from '../suite/consumer/scenery';
import { Stage, SUITE_SETTINGS } from '../suite/stage';

// Apart from the shared suite, since blocking the event loop would upset its other tests.
test("the processing deadline counts neither a slow join nor the wait for other partitions' handlers", async ({
  onTestFinished,
}) => {
  const cluster = await startCluster({ settings: SUITE_SETTINGS });
  const stage = new Stage(cluster.bootstrapServers);
  onTestFinished(() => stage.close().then(() => cluster.close()));
  const { proxy, client } = await stage.proxied();
  const consumer = consumerOf(client, await filled(stage, 1, 6), { groupId: 'slow', maxPollIntervalMs: 300 });
  const block = (durationMs: number) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, durationMs);
  proxy.intercept(joinGroupApi, () => {
    proxy.intercept(joinGroupApi);
    block(350);
    return undefined;
  });
  await consumer.ready();
  let handledCount = 0;
  await consumer.run(() => {
    block(100);
    if (++handledCount === 6) void consumer.close();
  });
  expect(handledCount).toBe(6);
});
