/** The source of a function that uses every part of the client, and resolves to what it read. It needs `Client`, `serdes` and `startCluster`. */
export const CLIENT_SCENARIO = `async () => {
  const cluster = await startCluster();
  const client = new Client({ bootstrapServers: cluster.bootstrapServers });
  const codecs = ['none', 'gzip', 'snappy', 'lz4', 'zstd'];
  await client.admin().listTopics();
  for (const compressionType of codecs) {
    const key = new TextEncoder().encode(compressionType);
    await client.producer({ compressionType, value: serdes.json() }).send({ topic: 'a', key, value: compressionType.repeat(100000) });
  }
  const read = [];
  const consumer = client.consumer({ groupId: 'g', topics: [/^a$/], autoOffsetReset: 'earliest', value: serdes.json() });
  await consumer.run(async ({ key, value }) => {
    await fs.promises.stat('.');
    if (value === String(key).repeat(100000)) read.push(String(key));
    if (read.length === codecs.length) await client.close({ timeoutMs: Infinity });
  });
  await client.close();
  await cluster.close();
  fs.writeFileSync('read', read.join());
}`;

/** It compiles only if the types flow from the serdes, and each marked line is an error. */
export const TYPED_CLIENT = `
  import { Client, ClientError, serdes, type ConsumerRecord, type Serde } from 'millrace';
  import { z } from 'zod';
  export async function use(custom: Serde<Date>): Promise<unknown[]> {
    await using client = new Client({ bootstrapServers: ['localhost:9092'], logger: console });
    const order = serdes.json(z.object({ at: z.string().transform((text) => new Date(text)) }));
    await client.producer().send({ topic: 'a', key: Buffer.from('a'), value: 'b' });
    const producer = client.producer({ key: serdes.int64, value: order, transactionalId: 'a' });
    const consumer = client.consumer({ topics: ['a'], key: custom, value: order });
    const count: number = await producer.transaction(async (tx) => {
      await tx.send({ topic: 'a', key: 1n, value: { at: 'today' } });
      await tx.sendOffsets(consumer, await consumer.poll());
      return 1;
    });
    await consumer.run((record) => [record.key?.getTime(), record.value?.at.getTime(), consumer.commit(record)]);
    const raw: ConsumerRecord<Buffer, Buffer>[] = await client.consumer({ topics: ['a'] }).poll();
    for await (const { value } of client.read({ topic: 'a', value: serdes.string })) value?.toUpperCase();
    // @ts-expect-error: without a serde a value is text or bytes
    await client.producer().send({ topic: 'a', value: { at: 'today' } });
    // @ts-expect-error: what is sent is the schema's input
    await producer.send({ topic: 'a', value: { at: new Date() } });
    // @ts-expect-error: a tombstone's value is null
    await consumer.run(({ value }) => value.at);
    // @ts-expect-error: there is no such option
    client.producer({ linger: 5 });
    // @ts-expect-error: there is no such code
    return [count, raw, (error: ClientError) => error.code === 'TIMEOUT'];
  }`;
