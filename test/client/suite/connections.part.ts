import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import manifest from '../../../package.json';
import { apiVersionsApi } from '../../../src/protocol/apis/api-versions';
import { fetchApi } from '../../../src/protocol/apis/fetch';
import { findCoordinatorApi } from '../../../src/protocol/apis/find-coordinator';
import { metadataApi } from '../../../src/protocol/apis/metadata';
import { offsetFetchApi } from '../../../src/protocol/apis/offset-fetch';
import { produceApi } from '../../../src/protocol/apis/produce';
import { ErrorCode } from '../../../src/protocol/error-codes';
import type { ClientEvents } from '../../../src/entry/client';
import type { KafkaProxy } from '../support/kafka-proxy';
import { uniqueName, type StagedTest } from './stage';

const never = () => new Promise<never>(() => undefined);

/** The newest versions of Kafka 2.5, the oldest broker that the client takes. */
const OLD_VERSIONS = {
  0: 8,
  1: 11,
  2: 5,
  3: 9,
  8: 8,
  9: 7,
  10: 3,
  11: 7,
  12: 4,
  13: 4,
  14: 5,
  18: 3,
  22: 3,
  24: 1,
  25: 1,
  26: 1,
  28: 3,
};

function offerOnly(proxy: KafkaProxy, newest: Record<number, number>) {
  proxy.intercept(apiVersionsApi, async (call) => {
    const apiKeys = (await call.forward()).apiKeys.filter(({ apiKey }) => apiKey in newest);
    return { apiKeys: apiKeys.map((range) => ({ ...range, maxVersion: newest[range.apiKey] })) };
  });
}

export function part(test: StagedTest) {
  test('requests carry the client id, and are announced with their connections', async ({
    stage,
    expect,
    onTestFinished,
  }) => {
    const clientId = uniqueName('client');
    const events: (ClientEvents['millrace:request'] | ClientEvents['millrace:connection'])[] = [];
    const note = (event: unknown) => void events.push(event as (typeof events)[number]);
    for (const name of ['millrace:request', 'millrace:connection']) {
      subscribe(name, note);
      onTestFinished(() => void unsubscribe(name, note));
    }
    const { proxy, client } = await stage.proxied({ clientId });

    await client.producer().send({ topic: await stage.topic(), value: '' });
    await client.close();

    const { clientId: sentId, version } = proxy.seen(produceApi)[0];
    const own = events.filter((event) => event.clientId === clientId);
    const address = expect.toBeOneOf(proxy.bootstrapServers);
    expect(sentId).toBe(clientId);
    expect(proxy.seen(apiVersionsApi)[0].request).toEqual({
      clientSoftwareName: manifest.name,
      clientSoftwareVersion: manifest.version,
    });
    expect(own[0]).toEqual({ clientId, address, state: 'open' });
    expect(own).toContainEqual({
      clientId,
      address,
      api: 'Produce',
      version,
      durationMs: expect.any(Number),
      throttleTimeMs: 0,
    });
    expect(own.at(-1)).toEqual({ clientId, address, state: 'closed', reason: 'the client closed it' });
    await expect.poll(() => proxy.openConnections).toBe(0);
  });

  test('a request that gets no reply within request.timeout.ms is sent again on a new connection', async ({
    stage,
    expect,
  }) => {
    const topic = await stage.topic();
    const { proxy, client } = await stage.proxied({ requestTimeoutMs: 500 });
    proxy.intercept(fetchApi, () => (proxy.seen(fetchApi).length === 1 ? never() : undefined));

    await client.fetch({ topic, partition: 0, offset: 0, timeoutMs: 20_000 });

    const [first, second] = proxy.seen(fetchApi);
    expect(second.connection).not.toBe(first.connection);
  });

  test("a broker's throttle holds the next request back", async ({ stage, expect }) => {
    const topic = await stage.topic();
    const { proxy, client } = await stage.proxied({ requestTimeoutMs: 1000 });
    proxy.intercept(fetchApi, async (call) => ({ ...(await call.forward()), throttleTimeMs: 60_000 }));
    await client.fetch({ topic, partition: 0, offset: 0 });
    const countBefore = proxy.seen(fetchApi).length;

    await expect(client.fetch({ topic, partition: 0, offset: 0, timeoutMs: 2000 })).rejects.toMatchObject({
      code: 'TIMED_OUT',
    });

    expect(proxy.seen(fetchApi)).toHaveLength(countBefore);
  });

  test('an unused connection closes after connections.max.idle.ms, and comes back when needed', async ({
    stage,
    expect,
  }) => {
    const topic = await stage.topic();
    const { proxy, client } = await stage.proxied({ connectionsMaxIdleMs: 100 });
    const producer = client.producer();
    await producer.send({ topic, value: '' });

    await expect.poll(() => proxy.openConnections).toBe(0);

    expect(await producer.send({ topic, value: '' })).toMatchObject({ offset: 1 });
  });

  test('metadata is asked for again after metadata.max.age.ms, and not before', async ({ stage, expect }) => {
    const topic = await stage.topic();
    const { proxy, client } = await stage.proxied();
    const countOf = (id: string) => proxy.seen(metadataApi).filter(({ clientId }) => clientId === id).length;
    await client.producer({ clientId: 'calm' }).send({ topic, value: '' });
    await client.producer({ clientId: 'eager', metadataMaxAgeMs: 30 }).send({ topic, value: '' });
    const [calm, eager] = [countOf('calm'), countOf('eager')];

    await expect.poll(() => countOf('eager')).toBeGreaterThan(eager + 5);

    // One may have been on its way.
    expect(countOf('calm')).toBeLessThanOrEqual(calm + 1);
  });

  test('the pauses between connections grow from reconnect.backoff.ms', async ({ stage, expect }) => {
    const { proxy } = await stage.proxied();
    const settings = { reconnectBackoffMs: 100, retryBackoffMs: 1, retryBackoffMaxMs: 1 };
    const client = stage.newClient({ ...settings, bootstrapServers: proxy.bootstrapServers.slice(0, 1) });
    proxy.intercept(apiVersionsApi, () => 'hang-up');

    client.fetch({ topic: 'any', partition: 0, offset: 0 }).catch(() => undefined);

    await expect.poll(() => proxy.seen(apiVersionsApi).length).toBeGreaterThan(3);
    const times = proxy.seen(apiVersionsApi).map(({ atMs }) => atMs);
    for (const index of [0, 1, 2]) expect(times[index + 1] - times[index]).toBeGreaterThan(100 * 2 ** index - 5);
  });

  test('the pauses between tries grow from retry.backoff.ms, and the last error is told', async ({ stage, expect }) => {
    const { proxy, client } = await stage.proxied({ retryBackoffMs: 150, defaultApiTimeoutMs: 3000 });
    proxy.intercept(findCoordinatorApi, () => ({ coordinators: [{ errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE }] }));

    const asking = client.consumer({ groupId: 'any', partitions: [] }).committed();

    const cause = { code: 'COORDINATOR_NOT_AVAILABLE' };
    await expect(asking).rejects.toMatchObject({
      code: 'TIMED_OUT',
      message: expect.stringContaining('within 3000 ms'),
      cause,
    });
    const times = proxy.seen(findCoordinatorApi).map(({ atMs }) => atMs);
    for (const index of [0, 1]) expect(times[index + 1] - times[index]).toBeGreaterThan(150 * 2 ** index - 5);
  });

  test('a server that accepts and stays silent is passed over, and named if it is the only one', async ({
    stage,
    expect,
  }) => {
    const topic = await stage.topic();
    const { proxy: silent } = await stage.proxied();
    silent.intercept(apiVersionsApi, never);
    const request = { topic, partition: 0, offset: 0 };
    const [mute] = silent.bootstrapServers;
    const clients = Array.from({ length: 4 }, () =>
      stage.newClient({ bootstrapServers: [mute, stage.bootstrapServers[0]], socketConnectionSetupTimeoutMs: 600_000 }),
    );

    await Promise.all(clients.map((client) => client.fetch(request)));

    const alone = stage.newClient({ bootstrapServers: mute, socketConnectionSetupTimeoutMs: 50 });
    await expect(alone.fetch({ ...request, timeoutMs: 1500 })).rejects.toThrow(
      `${mute} failed: no reply came within 50 ms`,
    );
  });

  test('a coordinator is looked up again after its connection was lost while idle', async ({ stage, expect }) => {
    const { proxy, client } = await stage.proxied({ connectionsMaxIdleMs: 50 });
    const consumer = client.consumer({ groupId: uniqueName('group'), partitions: [] });
    await consumer.committed();
    await expect.poll(() => proxy.openConnections).toBe(0);
    const countBefore = proxy.seen(findCoordinatorApi).length;

    await consumer.committed();

    expect(proxy.seen(findCoordinatorApi).length).toBeGreaterThan(countBefore);
  });

  test('a signal ends a wait, and so does closing the client', async ({ stage, expect }) => {
    const { proxy, client } = await stage.proxied();
    proxy.intercept(metadataApi, never);
    const aborter = new AbortController();
    const request = { topic: 'any', partition: 0, offset: 0 };
    const outcomes = Promise.allSettled([client.fetch({ ...request, signal: aborter.signal }), client.fetch(request)]);
    await expect.poll(() => proxy.seen(metadataApi)).not.toEqual([]);

    aborter.abort('enough');
    await client.close();

    expect(await outcomes).toMatchObject([
      { reason: { code: 'ABORTED', cause: 'enough' } },
      { reason: { code: 'CLOSED' } },
    ]);
    expect(() => client.producer()).toThrow('The client is closed.');
  });

  test('it produces, reads in a group and commits with only the versions of Kafka 2.5', async ({ stage, expect }) => {
    const topic = await stage.topic();
    const { proxy, client } = await stage.proxied();
    offerOnly(proxy, OLD_VERSIONS);
    await client.producer({ compressionType: 'zstd' }).send({ topic, value: 'plain' });
    await client
      .producer({ transactionalId: uniqueName('old') })
      .transaction((tx) => tx.send({ topic, value: 'committed' }));
    const consumer = client.consumer({
      groupId: uniqueName('group'),
      topics: [topic],
      autoOffsetReset: 'earliest',
      isolationLevel: 'read_committed',
    });

    const values: string[] = [];
    for await (const { value } of consumer) {
      await consumer.commit();
      if (values.push(String(value)) === 2) break;
    }

    expect(values).toEqual(['plain', 'committed']);
    expect((await consumer.committed())[0].offset).toBeGreaterThanOrEqual(2);
    expect(proxy.seen(offsetFetchApi)[0].version).toBe(7);
    const modern = client.consumer({ groupId: uniqueName('group'), topics: [topic], groupProtocol: 'consumer' });
    await expect(modern.ready()).rejects.toThrow('has no version of ConsumerGroupHeartbeat');
  });
}
