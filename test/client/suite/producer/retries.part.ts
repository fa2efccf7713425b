import { deferred } from '../../../../src/client/thenable';
import { serdes } from '../../../../src/entry/client';
import { deleteTopicsApi } from '../../../../src/protocol/apis/delete-topics';
import { initProducerIdApi } from '../../../../src/protocol/apis/init-producer-id';
import { produceApi } from '../../../../src/protocol/apis/produce';
import { ErrorCode } from '../../../../src/protocol/error-codes';
import { seededRandom } from '../../../support/seeded-random';
import { WireClient } from '../../../support/wire-client';
import { collect, type StagedTest } from '../stage';
import { numbers, outcomeOf, refusalOf, valuesIn, warmedUp } from './watching';

export function part(test: StagedTest) {
  for (const fault of ['is refused', 'loses its reply']) {
    test(`order holds when the first of five requests in flight ${fault}`, async ({ stage, expect }) => {
      const { topic, proxy, send, batches } = await warmedUp(stage, { batchNumMessages: 1 });
      const gate = deferred();
      proxy.intercept(produceApi, async (call) => {
        await gate.promise;
        proxy.intercept(produceApi);
        if (fault === 'is refused') return refusalOf(call, ErrorCode.NOT_LEADER_OR_FOLLOWER);
        return call.forward().then(() => 'hang-up' as const);
      });
      const sends = numbers(12).map(send);
      await expect.poll(batches).toHaveLength(5);
      gate.resolve();
      expect((await Promise.all(sends)).map(({ offset }) => String(offset - 1))).toEqual(numbers(12));
      expect(await valuesIn(stage, topic)).toEqual(['first', ...numbers(12)]);
    });
  }

  test('without idempotence, one request in flight keeps order', async ({ stage, expect }) => {
    const options = { enableIdempotence: false, maxInFlightRequestsPerConnection: 1, batchNumMessages: 1 };
    const { topic, proxy, send, batches } = await warmedUp(stage, options);
    let count = 0;
    proxy.intercept(produceApi, (call) => (count++ % 2 ? undefined : refusalOf(call, ErrorCode.NOT_ENOUGH_REPLICAS)));
    await Promise.all(numbers(3).map(send));
    expect(await valuesIn(stage, topic)).toEqual(['first', ...numbers(3)]);
    expect(batches()[0].sequence).toBe(-1);
  });

  test('a batch is retried as often as retries allows, with growing pauses', async ({ stage, expect }) => {
    const { proxy, send } = await warmedUp(stage, { retries: 3, retryBackoffMs: 150 });
    proxy.intercept(produceApi, (call) => refusalOf(call, ErrorCode.NOT_ENOUGH_REPLICAS));
    expect(await outcomeOf(send('a'))).toBe('NOT_ENOUGH_REPLICAS');
    const tries = proxy.seen(produceApi);
    expect(tries).toHaveLength(4);
    expect(tries[3].atMs - tries[0].atMs).toBeGreaterThanOrEqual(1050);
  });

  test('a record whose reply was lost is told its own timestamp', async ({ stage, expect }) => {
    const { topic, proxy, producer } = await warmedUp(stage);
    proxy.intercept(produceApi, (call) => {
      proxy.intercept(produceApi);
      return call.forward().then(() => 'hang-up' as const);
    });
    const timestamps = [Date.now() - 5, Date.now()];
    const sent = await producer.sendBatch(timestamps.map((timestamp) => ({ topic, value: 'a', timestamp })));
    expect(sent.map(({ timestamp }) => timestamp)).toEqual(timestamps);
  });

  test('after a batch with a sequence has expired, the next goes under a new epoch', async ({ stage, expect }) => {
    const { topic, proxy, send, batches } = await warmedUp(stage, { deliveryTimeoutMs: 5000 });
    proxy.intercept(produceApi, (call) =>
      batches().at(-1)?.epoch === 0 ? refusalOf(call, ErrorCode.NOT_ENOUGH_REPLICAS) : undefined,
    );
    await expect(send('lost')).rejects.toMatchObject({ code: 'TIMED_OUT', cause: { code: 'NOT_ENOUGH_REPLICAS' } });
    await send('next');
    expect(batches().at(-1)).toMatchObject({ epoch: 1, sequence: 0 });
    expect(await valuesIn(stage, topic)).toEqual(['first', 'next']);
  });

  test('a batch that the broker finds too large is split, and only a huge record fails', async ({ stage, expect }) => {
    const { topic, send } = await warmedUp(stage, { batchSize: 5000 }, { 'max.message.bytes': 1500 });
    const values = numbers(30).map((number) => number.padEnd(number === '7' ? 2000 : 300));
    const outcomes = await Promise.all(values.map((value) => outcomeOf(send(value))));
    expect(outcomes).toEqual(values.map((_, index) => (index === 7 ? 'RECORD_TOO_LARGE' : 'ok')));
    expect(await valuesIn(stage, topic)).toEqual(['first', ...values.filter((_, index) => index !== 7)]);
  });

  test('out of epochs, it gets a new producer id', async ({ stage, expect }) => {
    const topic = await stage.topic(1, { 'max.message.bytes': 500 });
    const { proxy, client } = await stage.proxied();
    proxy.intercept(initProducerIdApi, async (call) => ({ ...(await call.forward()), producerEpoch: 32_767 }));
    const producer = client.producer({ batchNumMessages: 1 });
    await producer.send({ topic, value: 'a' });
    proxy.intercept(initProducerIdApi);
    await Promise.allSettled(['x'.repeat(1000), 'b', 'c'].map((value) => producer.send({ topic, value })));
    expect(await valuesIn(stage, topic)).toEqual(['a', 'b', 'c']);
  });

  test('it goes on writing to a topic that was deleted and made again', async ({ stage, expect }) => {
    const { topic, send } = await warmedUp(stage, { batchNumMessages: 1 });
    const wire = await WireClient.connect(Number(stage.bootstrapServers[0].split(':')[1]));
    await wire.send(deleteTopicsApi, 5, { topicNames: [topic], timeoutMs: 30_000 });
    await wire.close();
    await stage.topic(1, {}, topic);
    await expect.poll(() => valuesIn(stage, topic)).toEqual([]);
    await send('second');
    await Promise.all(numbers(8).map(send));
    expect(await valuesIn(stage, topic)).toEqual(['second', ...numbers(8)]);
  });

  for (const [seed, compressionType] of [
    [1, 'none'],
    [2, 'lz4'],
  ] as const) {
    test(`through random faults each record is stored once, in order, where it was told (seed ${seed})`, async ({
      stage,
      expect,
    }) => {
      const topic = await stage.topic(3);
      const { proxy, client } = await stage.proxied({ retryBackoffMs: 1, reconnectBackoffMs: 1 });
      const random = seededRandom(seed);
      proxy.intercept(produceApi, async (call) => {
        const fault = random.below(25);
        if (fault === 0) return 'hang-up';
        if (fault === 1) return refusalOf(call, ErrorCode.NOT_LEADER_OR_FOLLOWER);
        const reply = await call.forward();
        if (fault === 2) return 'hang-up';
        return fault === 3 ? refusalOf(call, ErrorCode.REQUEST_TIMED_OUT) : reply;
      });
      const producer = client.producer({
        value: serdes.int32,
        compressionType,
        batchNumMessages: 4,
        bufferMemory: 40_000,
      });
      const told: Record<string, number> = {};
      let callCount = 0;
      const caller = async () => {
        while (callCount < 900) {
          const value = callCount++;
          const { partition, offset } = await producer.send({ topic, partition: value % 3, value });
          told[`${partition}@${offset}`] = value;
        }
      };
      await Promise.all(numbers(100).map(caller));
      const stored = await collect(stage.client.read({ topic, value: serdes.int32 }));
      expect(Object.fromEntries(stored.map((each) => [`${each.partition}@${each.offset}`, each.value]))).toEqual(told);
      expect(stored.map(({ value }) => value)).toEqual(stored.map(({ partition, offset }) => 3 * offset + partition));
    });
  }
}
