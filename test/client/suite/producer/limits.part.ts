import { metadataApi } from '../../../../src/protocol/apis/metadata';
import type { StagedTest } from '../stage';
import { holdProduce, numbers, outcomeOf, valuesIn, warmedUp } from './watching';

const large = (number: string) => number.padEnd(10_000);

export function part(test: StagedTest) {
  test('a record over any limit is too large, and the next one is stored', async ({ stage, expect }) => {
    for (const [options, settings] of [
      [{ maxRequestSize: 5000 }],
      [{ bufferMemory: 5000 }],
      [{}, { 'max.message.bytes': 5000 }],
    ]) {
      const { send } = await warmedUp(stage, options, settings);
      expect(await outcomeOf(send(large('a')))).toBe('RECORD_TOO_LARGE');
      expect(await send('b')).toMatchObject({ offset: 1 });
    }
  });

  test('sends wait in order for buffer.memory, and past max.waiting.bytes fail at once', async ({ stage, expect }) => {
    const { topic, proxy, send } = await warmedUp(stage, { bufferMemory: 30_000, maxWaitingBytes: 25_000 });
    const release = holdProduce(proxy);
    const outcomes = numbers(5).map((number) => outcomeOf(send(large(number))));
    expect(await outcomes[4]).toBe('BUFFER_FULL');
    release();
    expect(await Promise.all(outcomes)).toEqual(['ok', 'ok', 'ok', 'ok', 'BUFFER_FULL']);
    expect(await valuesIn(stage, topic)).toEqual(['first', ...numbers(4).map(large)]);
  });

  test('what an async serializer gives counts against max.waiting.bytes', async ({ stage, expect }) => {
    const topic = await stage.topic();
    const value = { serialize: (number: string) => Promise.resolve(large(number)) };
    const producer = stage.client.producer({ value, maxWaitingBytes: 25_000 });
    const outcomes = numbers(3).map((value) => outcomeOf(producer.send({ topic, value })));
    expect(await Promise.all(outcomes)).toEqual(['ok', 'ok', 'BUFFER_FULL']);
  });

  test('a send waits for memory or metadata only for max.block.ms', async ({ stage, expect }) => {
    const topic = await stage.topic();
    const { proxy, client } = await stage.proxied();
    const producer = client.producer({ bufferMemory: 15_000, maxBlockMs: 50 });
    const send = () => outcomeOf(producer.send({ topic, value: large('') }));
    proxy.isDown = true;
    expect(await send()).toBe('TIMED_OUT');
    proxy.isDown = false;
    await expect.poll(send).toBe('ok');
    const release = holdProduce(proxy);
    const held = send();
    expect(await send()).toBe('BUFFER_FULL');
    release();
    expect(await held).toBe('ok');
  });

  test('an idle topic is left out of metadata requests, and keeps its sequence', async ({ stage, expect }) => {
    const { topic, proxy, producer, send } = await warmedUp(stage, { metadataMaxIdleMs: 0, metadataMaxAgeMs: 50 });
    const other = await stage.topic();
    const lastAsked = async () => {
      await producer.send({ topic: other, value: 'x' });
      return proxy.seen(metadataApi).at(-1)?.request.topics;
    };
    await expect.poll(lastAsked).toMatchObject([{ name: other }]);
    await send('second');
    expect(await valuesIn(stage, topic)).toEqual(['first', 'second']);
  });

  test('close sends what lingers, may be called twice, and leaves no connection', async ({ stage, expect }) => {
    const { proxy, producer, send } = await warmedUp(stage, { lingerMs: 100_000, deliveryTimeoutMs: Infinity });
    const outcome = outcomeOf(send('a'));
    await Promise.all([producer.close(), producer.close()]);
    expect([await outcome, await outcomeOf(send('b'))]).toEqual(['ok', 'CLOSED']);
    await expect.poll(() => proxy.openConnections).toBe(0);
  });

  test('at the deadline of any close, what is in flight or waiting fails', async ({ stage, expect }) => {
    const { proxy, producer, send } = await warmedUp(stage, { bufferMemory: 15_000 });
    holdProduce(proxy);
    const outcomes = numbers(2).map((number) => outcomeOf(send(large(number))));
    expect(await outcomeOf(producer.flush({ timeoutMs: 10 }))).toBe('TIMED_OUT');
    await Promise.all([producer.close({ timeoutMs: Infinity }), producer.close({ timeoutMs: 10 })]);
    expect(await Promise.all(outcomes)).toEqual(['CLOSED', 'CLOSED']);
    await expect.poll(() => proxy.openConnections).toBe(0);
  });
}
