import { serdes } from '../../../src/entry/client';
import { produceApi } from '../../../src/protocol/apis/produce';
import { collect, uniqueName, type StagedTest } from './stage';

export function part(test: StagedTest) {
  test('what a producer sends, a bounded read and a stateless fetch get back', async ({ stage, expect }) => {
    const topic = await stage.topic();
    const producer = stage.client.producer({ compressionType: 'lz4' });
    const sent = await producer.send({ topic, key: 'a', value: 'b', timestamp: 5, headers: { trace: 'x' } });
    expect(sent).toEqual({ topic, partition: 0, offset: 0, timestamp: 5 });
    const headers = [{ key: 'trace', value: Buffer.from('x') }];
    const record = { ...sent, key: Buffer.from('a'), value: Buffer.from('b'), headers };
    expect(await collect(stage.client.read({ topic }))).toEqual([record]);
    expect(await stage.client.fetch({ topic, partition: 0, offset: 0 })).toMatchObject({
      records: [record],
      nextOffset: 1,
    });
  });

  test('a batch whose reply is lost is sent again, and stored once', async ({ stage, expect }) => {
    const topic = await stage.topic();
    const { proxy, client } = await stage.proxied();
    proxy.intercept(produceApi, async (call) => {
      const reply = await call.forward();
      if (reply.responses[0].partitionResponses[0].errorCode !== 0) return reply;
      proxy.intercept(produceApi);
      return 'hang-up';
    });
    expect(await client.producer().send({ topic, value: 'once' })).toMatchObject({ offset: 0 });
    expect(proxy.seen(produceApi).length).toBeGreaterThan(1);
    expect(await collect(client.read({ topic }))).toHaveLength(1);
  });

  for (const groupProtocol of ['classic', 'consumer'] as const) {
    test(`a ${groupProtocol} group copies a topic in transactions, and goes on from its commits`, async ({
      stage,
      expect,
    }) => {
      const { client } = stage;
      const [input, output] = await Promise.all([stage.topic(3), stage.topic()]);
      const groupId = uniqueName('group');
      const feeder = client.producer({ value: serdes.int32, partitioner: 'round-robin' });
      const producer = client.producer({ value: serdes.int32, transactionalId: groupId });
      const copied = async () => {
        const records = await collect(
          client.read({ topic: output, value: serdes.int32, isolationLevel: 'read_committed' }),
        );
        return records.map(({ value }) => value!).sort((left, right) => left - right);
      };
      for (const count of [10, 20]) {
        const numbers = Array.from({ length: count }, (_, index) => index);
        await feeder.sendBatch(numbers.slice(-10).map((value) => ({ topic: input, value })));
        const settings = { groupId, groupProtocol, autoOffsetReset: 'earliest', enableAutoCommit: false } as const;
        const consumer = client.consumer({ ...settings, topics: [input], value: serdes.int32 });
        const running = consumer.runBatches((batch) =>
          producer.transaction(async (tx) => {
            await tx.sendBatch(batch.records.map(({ value }) => ({ topic: output, value })));
            await tx.sendOffsets(consumer, batch);
          }),
        );
        await expect.poll(copied).toEqual(numbers);
        await consumer.close();
        await running;
      }
      expect(stage.logger.entries.filter(({ level }) => level !== 'debug')).toEqual([]);
    });
  }
}
