import { serdes, type ReadOptions } from '../../../../src/entry/client';
import { fetchApi } from '../../../../src/protocol/apis/fetch';
import { collect, uniqueName, type StagedTest } from '../stage';
import { append, deleteBefore, filled, never, offsetsOf, upTo } from './scenery';

export function part(test: StagedTest) {
  test('a read ends where the topic ended when it began, and leaves no connection', async ({ stage, expect }) => {
    const source = await filled(stage, 3, 2);
    const { proxy, client } = await stage.proxied();
    const seen: number[][] = [[], []];
    for await (const { partition, offset } of client.read({ topic: source.topic })) {
      seen[partition].push(offset);
      if (offset === 0) await append(stage, { ...source, partition }, 'late');
    }
    expect(seen).toEqual([upTo(3), upTo(3)]);
    for await (const record of client.read({ topic: source.topic })) if (record.offset === 0) break;
    await expect.poll(() => proxy.openConnections).toBe(0);
  });

  test('a read starts anywhere, and ends at once if nothing is there', async ({ stage, expect }) => {
    const source = await filled(stage, 4, 2);
    const read = async (options: Omit<ReadOptions, 'topic'>) =>
      offsetsOf(await collect(stage.client.read({ topic: source.topic, partitions: [0], ...options })));
    expect(await read({ from: 2 })).toEqual([2, 3]);
    expect(await read({ from: { timestamp: 2500 } })).toEqual([3]);
    for (const from of ['latest', 99, { timestamp: 9000 }] as const) expect(await read({ from })).toEqual([]);
    expect(await read({ partitions: [] })).toEqual([]);
    await deleteBefore(stage, source, 3);
    expect(await read({ from: 1 })).toEqual([3]);
    await deleteBefore(stage, source, 4);
    expect(await read({})).toEqual([]);
  });

  test('a read fails by its signal, its timeout, its deserializer or the close', async ({ stage, expect }) => {
    const { topic } = await filled(stage, 2);
    const { proxy, client } = await stage.proxied();
    const stop = new AbortController();
    const [aborted, closed] = [client.read({ topic, signal: stop.signal }), client.read({ topic })];
    await Promise.all([aborted.next(), closed.next()]);
    stop.abort();
    await expect(aborted.next()).rejects.toMatchObject({ code: 'ABORTED' });
    await expect(collect(client.read({ topic, value: serdes.int32 }))).rejects.toMatchObject({
      code: 'DESERIALIZATION_FAILED',
    });
    proxy.intercept(fetchApi, never);
    await expect(collect(client.read({ topic, timeoutMs: 200 }))).rejects.toMatchObject({ code: 'TIMED_OUT' });
    await client.close();
    await expect(closed.next()).rejects.toMatchObject({ code: 'CLOSED' });
  });

  test('neither a read nor a fetch creates a topic', async ({ stage, expect }) => {
    const topic = uniqueName('missing');
    const calls = [collect(stage.client.read({ topic })), stage.client.fetch({ topic, partition: 0, offset: 0 })];
    const missing = { status: 'rejected', reason: { code: 'UNKNOWN_TOPIC_OR_PARTITION' } };
    expect(await Promise.allSettled(calls)).toMatchObject([missing, missing]);
  });

  test('a fetch gives what is at the offset, within its limits, and where to go on', async ({ stage, expect }) => {
    const source = await filled(stage, 4);
    await append(stage, source, 'e');
    await deleteBefore(stage, source, 1);
    const fetch = (offset: number, limits = {}) => stage.client.fetch({ ...source, offset, ...limits });
    const ends = { logStartOffset: 1, highWatermark: 5, lastStableOffset: 5 };
    expect(await fetch(2, { maxRecords: 1 })).toMatchObject({ records: [{ offset: 2 }], nextOffset: 3, ...ends });
    expect(offsetsOf((await fetch(2, { maxBytes: 1 })).records)).toEqual([2, 3]);
    expect(await fetch(5)).toEqual({ records: [], nextOffset: 5, ...ends });
    for (const offset of [0, 6])
      await expect(fetch(offset)).rejects.toMatchObject({ code: 'OFFSET_OUT_OF_RANGE', ...source });
  });

  test('a fetch stops before a few compressed bytes become a great many', async ({ stage, expect }) => {
    const source = { topic: await stage.topic(1), partition: 0 };
    await using producer = stage.client.producer({ compressionType: 'lz4' });
    await producer.sendBatch(upTo(20).map(() => ({ ...source, value: Buffer.alloc(1_000_000) })));
    const { records, nextOffset } = await stage.client.fetch({ ...source, offset: 0 });
    expect([offsetsOf(records), nextOffset]).toEqual([upTo(17), 17]);
  });

  test('a fetch that waits holds up no other, and frees its connection if it is aborted', async ({ stage, expect }) => {
    const source = await filled(stage, 1);
    const { proxy, client } = await stage.proxied();
    const stop = new AbortController();
    await client.fetch({ ...source, offset: 0 });
    const countBefore = proxy.seen(fetchApi).length;
    const waiting = client.fetch({ ...source, offset: 1, maxWaitMs: 600_000 });
    const aborted = client.fetch({ ...source, offset: 1, maxWaitMs: 600_000, signal: stop.signal });
    await expect.poll(() => proxy.seen(fetchApi)).toHaveLength(countBefore + 2);
    expect((await client.fetch({ ...source, offset: 0 })).records).toHaveLength(1);
    const { openConnections } = proxy;
    stop.abort();
    await expect(aborted).rejects.toMatchObject({ code: 'ABORTED' });
    await expect.poll(() => proxy.openConnections).toBe(openConnections - 1);
    await append(stage, source, 'new');
    expect(offsetsOf((await waiting).records)).toEqual([1]);
  });
}
