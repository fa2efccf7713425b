import { channel, tracingChannel } from 'node:diagnostics_channel';
import { headerText, partitionForKey, type ClientEvents, type ClientTraces } from '../../../../src/entry/client';
import { deferred } from '../../../../src/client/thenable';
import { metadataApi } from '../../../../src/protocol/apis/metadata';
import { produceApi } from '../../../../src/protocol/apis/produce';
import { collect, uniqueName, type StagedTest } from '../stage';
import { holdProduce, numbers, outcomeOf, valuesIn, warmedUp } from './watching';

export function part(test: StagedTest) {
  for (const compressionType of ['gzip', 'snappy', 'lz4', 'zstd'] as const) {
    test(`${compressionType} batches are smaller, and read back`, async ({ stage, expect }) => {
      const { topic, send, batches } = await warmedUp(stage, { compressionType });
      const values = numbers(10).map((number) => number.repeat(1000));
      await Promise.all(values.map(send));
      expect(batches()).toMatchObject([{ codec: compressionType, count: 10 }]);
      expect(batches()[0].bytes).toBeLessThan(2000);
      expect(await valuesIn(stage, topic)).toEqual(['first', ...values]);
    });
  }

  for (const [low, high] of [
    [{ compressionType: 'gzip', compressionGzipLevel: 1 }, { compressionGzipLevel: 9 }],
    [{ compressionType: 'zstd', compressionZstdLevel: -50 }, { compressionZstdLevel: 9 }],
  ] as const) {
    test(`a higher ${low.compressionType} level makes a smaller batch`, async ({ stage, expect }) => {
      const value = numbers(500)
        .map((id) => `{"id":${id},"of":${Number(id) % 7}}`)
        .join();
      const bytesAt = async (level: object) => {
        const { send, batches } = await warmedUp(stage, { ...low, ...level });
        await send(value);
        return batches()[0].bytes;
      };
      expect(await bytesAt(high)).toBeLessThan(await bytesAt(low));
    });
  }

  for (const limit of [{ batchNumMessages: 3 }, { batchSize: 3500 }, { maxRequestSize: 3500 }]) {
    test(`a batch leaves at ${Object.keys(limit)[0]}, and the rest lingers until a flush`, async ({
      stage,
      expect,
    }) => {
      const { producer, send, batches } = await warmedUp(stage, { ...limit, lingerMs: 100_000 });
      const sends = numbers(7).map((number) => send(number.repeat(1000)));
      await sends[5];
      expect(batches()).toMatchObject([{ count: 3 }, { count: 3 }]);
      await producer.flush();
      expect(await Promise.race([sends[6], Promise.resolve('unsettled')])).toMatchObject({ offset: 7 });
    });
  }

  test('a batch leaves at the age of linger.ms', async ({ stage, expect }) => {
    const { proxy, send } = await warmedUp(stage, { lingerMs: 200 });
    const sentAtMs = performance.now();
    await send('a');
    expect(proxy.seen(produceApi)[0].atMs - sentAtMs).toBeGreaterThanOrEqual(200);
  });

  test('sends gather into one batch while the connection is busy', async ({ stage, expect }) => {
    const { proxy, producer, send, batches } = await warmedUp(stage, { maxInFlightRequestsPerConnection: 1 });
    const release = holdProduce(proxy);
    void send('alone');
    await expect.poll(batches).toHaveLength(1);
    for (const value of numbers(5)) await new Promise((resolve) => setImmediate(() => resolve(void send(value))));
    release();
    await producer.flush();
    expect(batches()).toMatchObject([{ count: 1 }, { count: 5 }]);
  });

  test('acks=1 tells the offset, and acks=0 tells none', async ({ stage, expect }) => {
    for (const [acks, offset] of [
      [1, 1],
      [0, -1],
    ] as const) {
      const { topic, proxy, send } = await warmedUp(stage, { acks });
      expect(await send('a')).toMatchObject({ offset });
      await expect.poll(() => valuesIn(stage, topic)).toContain('a');
      expect(proxy.seen(produceApi).at(-1)?.request.acks).toBe(acks);
    }
  });

  test('with acks=0, a broker that hangs up makes it look for the leader', async ({ stage, expect }) => {
    const { proxy, send } = await warmedUp(stage, { acks: 0 });
    const askedCount = proxy.seen(metadataApi).length;
    proxy.cut();
    const endings = () => stage.logger.entries.filter(({ message }) => message === 'A connection ended');
    await expect.poll(endings).toHaveLength(proxy.connectionCount);
    await expect.poll(() => send('a').then(() => proxy.seen(metadataApi).length)).toBeGreaterThan(askedCount);
  });

  test('keys are hashed, other records are spread, and the caller may choose', async ({ stage, expect }) => {
    const topic = await stage.topic(3);
    const placed = async (options: Parameters<typeof warmedUp>[1], records: object[]) => {
      const producer = stage.client.producer<string, string>(options);
      const sent = await producer.sendBatch(records.map((record) => ({ topic, value: 'v', ...record })));
      return sent.map(({ partition }) => partition);
    };
    const keys = [...numbers(20), '', 'é€', 'k'.repeat(65)];
    const keyless = numbers(90).map(() => ({}));
    expect(
      await placed(
        {},
        keys.map((key) => ({ key })),
      ),
    ).toEqual(keys.map((key) => partitionForKey(key, 3)));
    expect(new Set(await placed({}, keyless)).size).toBe(1);
    expect(new Set(await placed({ batchSize: 100 }, keyless)).size).toBe(3);
    expect(new Set(await placed({ partitioner: 'random' }, keyless)).size).toBe(3);
    expect((await placed({ partitioner: 'round-robin' }, [{}, {}, {}])).sort()).toEqual([0, 1, 2]);
    expect(await placed({ partitioner: ({ key }) => key!.length }, [{ key: 'ab' }, { partition: 1 }])).toEqual([2, 1]);
    expect(await outcomeOf(placed({ partitioner: () => 3 }, [{}]))).toBe('INVALID_ARGUMENT');
    expect(await outcomeOf(placed({}, [{ partition: 3 }]))).toBe('UNKNOWN_TOPIC_OR_PARTITION');
  });

  test('a slow serializer keeps the order of the calls, and a failed one fails alone', async ({ stage, expect }) => {
    const topic = await stage.topic();
    const slow = deferred<string>();
    const serialize = (value: string) =>
      value === 'slow' ? slow.promise : value === 'bad' ? Promise.reject(new Error('no')) : value;
    const producer = stage.client.producer({ value: { serialize } });
    await producer.send({ topic, value: 'first' });
    const outcomes = ['slow', 'bad', 'quick'].map((value) => outcomeOf(producer.send({ topic, value })));
    setImmediate(() => slow.resolve('slow'));
    expect(await Promise.all(outcomes)).toEqual(['ok', 'SERIALIZATION_FAILED', 'ok']);
    expect(await valuesIn(stage, topic)).toEqual(['first', 'slow', 'quick']);
  });

  test('a caller may reuse its buffer as soon as send returns', async ({ stage, expect }) => {
    const topic = await stage.topic();
    const producer = stage.client.producer();
    const bytes = Buffer.alloc(1);
    // The first three wait for metadata, and the others don't.
    for (const letters of ['abc', 'def']) {
      await Promise.all(
        [...letters].map((letter) =>
          producer.send({ topic, key: bytes.fill(letter), value: bytes, headers: { bytes } }),
        ),
      );
    }
    const records = await collect(stage.client.read({ topic }));
    expect(records.map((each) => [each.key, each.value, headerText(each, 'bytes')].join('')).join()).toBe(
      'aaa,bbb,ccc,ddd,eee,fff',
    );
  });

  test('interceptors run before the serializer and hear each outcome, and their errors are logged', async ({
    stage,
    expect,
  }) => {
    const topic = await stage.topic();
    const heard: unknown[] = [];
    const failing = {
      onSend: () => JSON.parse('{') as never,
      onAcknowledgement: (): unknown => Promise.reject(new Error('no')),
    };
    const producer = stage.client.producer({
      value: { serialize: (value: string) => `<${value}>` },
      interceptors: [
        failing,
        {
          onSend: (record) => ({ ...record, value: `${record.value}!` }),
          onAcknowledgement: (outcome, { value }) => heard.push([value, outcome instanceof Error]),
        },
      ],
    });
    await producer.send({ topic, value: 'a' });
    await outcomeOf(producer.send({ topic, value: 'b', partition: -1 }));
    expect(heard).toEqual([
      ['a!', false],
      ['b!', true],
    ]);
    expect(await valuesIn(stage, topic)).toEqual(['<a!>']);
    expect(stage.logger.entries.filter(({ level }) => level === 'warn')).toHaveLength(4);

    const interceptors = [{ onSend: (record: unknown) => Promise.resolve(record) as never }];
    await expect(stage.client.producer({ interceptors }).send({ topic, value: 'c' })).rejects.toThrow("can't be async");
  });

  test('subscribers hear of each batch, and may add headers to a send', async ({ stage, expect, onTestFinished }) => {
    const topic = await stage.topic();
    const clientId = uniqueName('traced');
    const events: unknown[] = [];
    const onBatch = (event: unknown) =>
      (event as ClientEvents['millrace:batch']).clientId === clientId && events.push(event);
    const onStart = (message: unknown) => {
      const context = message as ClientTraces['millrace:send'];
      if (context.clientId === clientId)
        context.records = context.records.map((each) => ({ ...each, headers: { span: '7' } }));
    };
    for (const [source, listener] of [
      [channel('millrace:batch'), onBatch],
      [tracingChannel('millrace:send').start, onStart],
    ] as const) {
      source.subscribe(listener);
      onTestFinished(() => void source.unsubscribe(listener));
    }
    const producer = stage.client.producer({ clientId });
    await producer.send({ topic, value: 'a' });
    await producer.sendBatch([
      { topic, value: 'b' },
      { topic, value: 'c' },
    ]);
    expect(events).toMatchObject([
      { topic, partition: 0, records: 1 },
      { records: 2, tries: 1 },
    ]);
    expect((await collect(stage.client.read({ topic }))).map((each) => headerText(each, 'span'))).toEqual([
      '7',
      '7',
      '7',
    ]);
  });
}
