import { expect, onTestFinished, test } from 'vitest';
import { ClientCore } from '../../src/client/client-core';
import { nodeClientHost } from '../../src/platform/node-client-host';
import { listGroupsApi } from '../../src/protocol/apis/list-groups';
import { produceApi } from '../../src/protocol/apis/produce';
import { FakeClock } from '../support/fake-clock';
import { recordingLogger } from '../support/recording-logger';
import { startTestBroker } from '../support/test-broker';
import { KafkaProxy } from './support/kafka-proxy';

const THROTTLE_MS = 600_000;
const RECORD = { topic: 'a', value: '' };

/** A client whose time passes only when the test says so. */
async function setUp() {
  const proxy = await KafkaProxy.before((await startTestBroker()).bootstrapServers);
  const clock = new FakeClock();
  const options = { bootstrapServers: proxy.bootstrapServers, connectionsMaxIdleMs: -1, defaultApiTimeoutMs: Infinity };
  const client = new ClientCore(options, [], { ...nodeClientHost(recordingLogger()), clock });
  onTestFinished(async () => {
    await Promise.all([client.close({ timeoutMs: 0 }), clock.advance(1), proxy.close()]);
  });
  const until = (holds: () => boolean) => expect.poll(() => clock.advance(10).then(holds), { interval: 1 }).toBe(true);
  const finished = async <Result>(call: Promise<Result>) => {
    let isSettled = false;
    void Promise.allSettled([call]).then(() => (isSettled = true));
    await until(() => isSettled);
    return call;
  };
  return { proxy, clock, client, until, finished };
}

test('a throttled producer sends nothing for that time, and says why a record expires meanwhile', async () => {
  const { proxy, clock, client, finished } = await setUp();
  const producer = client.producer({ deliveryTimeoutMs: THROTTLE_MS / 2, metadataMaxAgeMs: Infinity });
  proxy.intercept(produceApi, async ({ forward }) => ({ ...(await forward()), throttleTimeMs: THROTTLE_MS }));
  await finished(producer.send(RECORD));

  const expired = producer.send(RECORD).catch((error: unknown) => error);
  await clock.advance(0.75 * THROTTLE_MS);
  expect(await finished(expired)).toMatchObject({ message: expect.stringMatching(/never sent.*over its quota/) });

  const late = producer.send(RECORD);
  await clock.advance(0.25 * THROTTLE_MS);
  expect(await finished(late)).toMatchObject({ offset: 1 });
});

test("requests in flight don't time out while the broker reads nothing, and later ones wait", async () => {
  const { proxy, clock, client, until, finished } = await setUp();
  const producer = client.producer({ deliveryTimeoutMs: Infinity, metadataMaxAgeMs: Infinity });
  await finished(producer.send(RECORD));
  const releases: (() => void)[] = [];
  proxy.intercept(produceApi, async ({ forward }) => {
    const [reply, throttleTimeMs] = [await forward(), releases.length === 0 ? THROTTLE_MS : 0];
    await new Promise<void>((resolve) => releases.push(resolve));
    return { ...reply, throttleTimeMs };
  });
  const first = producer.send(RECORD);
  await until(() => releases.length === 1);
  const second = producer.send(RECORD);
  await until(() => releases.length === 2);
  proxy.intercept(produceApi);

  releases[0]!();
  await finished(first);
  await clock.advance(THROTTLE_MS);
  releases[1]!();

  expect(await finished(second)).toMatchObject({ offset: 2 });
  expect(proxy.seen(produceApi)).toHaveLength(3);
});

test("an admin's next request waits out the throttle", async () => {
  const { proxy, clock, client, finished } = await setUp();
  const admin = client.admin();
  proxy.intercept(listGroupsApi, async ({ forward }) => ({ ...(await forward()), throttleTimeMs: THROTTLE_MS }));
  await finished(admin.listGroups());
  proxy.intercept(listGroupsApi);

  await expect(finished(admin.listGroups({ timeoutMs: 500 }))).rejects.toMatchObject({ code: 'TIMED_OUT' });
  expect(proxy.seen(listGroupsApi)).toHaveLength(1);

  await clock.advance(THROTTLE_MS);
  expect(await finished(admin.listGroups())).toEqual([]);
});
