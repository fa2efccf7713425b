/**
 * The source of a function that counts words on disk, restarts on the same folder, and writes what it saw to a file.
 * It mixes three bundles: the client's serdes and error classes, the streams and the test kit.
 */
export const STREAMS_SCENARIO = `async () => {
  const text = { key: serdes.string, value: serdes.string };
  const builder = new StreamsBuilder();
  builder.stream('lines', text).flatMapValues((line) => line.split(' ')).groupBy((_key, word) => word, text)
    .count({ name: 'words' }).toStream().to('counts', { value: serdes.json() });
  const topology = builder.build();

  const cluster = await startCluster({ topics: ['lines', 'counts'] });
  const seen = { counts: [], restoredCount: 0 };
  const options = {
    applicationId: 'words',
    bootstrapServers: cluster.bootstrapServers,
    stateDir: fs.mkdtempSync('state-'),
    commitIntervalMs: 10,
    onRestore: ({ recordCount }) => (seen.restoredCount += recordCount),
  };
  for (const [line, count] of [['é é', '2'], ['é', '3']]) {
    await cluster.send([{ topic: 'lines', value: line }]);
    const app = new Streams(topology, options);
    await app.start();
    await cluster.waitForRecords('counts', { where: ({ value }) => value === count, timeoutMs: 30000 });
    seen.counts.push(app.keyValueStore('words').get('é'));
    await app.close();
  }
  await cluster.close();

  const driver = new TopologyTestDriver(topology);
  driver.createInputTopic('lines').pipeInput(null, new TextEncoder().encode('a a'));
  seen.driven = driver.keyValueStore('words').get('a');
  const classesOf = (work) => {
    try {
      work();
    } catch (error) {
      return Object.entries({ ClientError, ItemsError, StreamsError }).flatMap(([name, type]) => (error instanceof type ? name : []));
    }
  };
  seen.argumentError = classesOf(() => new StreamsBuilder().stream(1));
  seen.topologyError = classesOf(() => new StreamsBuilder().build());
  fs.writeFileSync('streamed', JSON.stringify(seen));
}`;

/** It compiles only if ordinary chains need no annotations, and each marked line is an error. */
export const TYPED_STREAMS = `
  import { serdes } from 'millrace';
  import { EmitStrategy, JoinWindows, SessionWindows, Streams, StreamsBuilder, TimeWindows, TopologyTestDriver } from 'millrace/streams';
  import { windowedSerde, type KStream, type KTable, type Windowed } from 'millrace/streams';
  import { z } from 'zod';

  declare const bootstrapServers: string[];
  declare const stateDir: string;
  type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
  /** Unlike an assignment, it doesn't steer the inference, and any doesn't pass. */
  declare function typeOf<Actual>(value: Actual): { is<Expected>(...proof: Same<Actual, Expected> extends true ? [] : [never]): void };

  const builder = new StreamsBuilder();
  builder
    .stream('lines', { key: serdes.string, value: serdes.string })
    .flatMapValues((line) => line.split(' '))
    .groupBy((_key, word) => word, { key: serdes.string, value: serdes.string })
    .count()
    .toStream()
    .to('counts', { key: serdes.string, value: serdes.json<number>() });
  const app = new Streams(builder.build(), { applicationId: 'wc', bootstrapServers, stateDir, processingGuarantee: 'exactly_once_v2' });
  await app.start();

  const text = { key: serdes.string, value: serdes.string };
  const schema = z.object({ customer: z.string(), cents: z.number(), note: z.string().nullable() });
  type Order = z.infer<typeof schema>;
  const orders = builder.stream('orders', { key: serdes.string, value: serdes.json(schema), timestampExtractor: ({ value }) => value?.cents ?? 0 });
  const names = builder.table('names', text);
  const rates = builder.globalTable('rates', { key: serdes.int32, value: serdes.float64 });
  const grouped = orders.groupBy((_id, order) => order.customer, { key: serdes.string });
  const minutes = grouped.windowedBy(TimeWindows.ofSizeWithNoGrace(60_000)).emitStrategy(EmitStrategy.onWindowClose());
  const sessions = grouped.windowedBy(SessionWindows.ofInactivityGapWithNoGrace(1));
  const near = JoinWindows.ofTimeDifferenceWithNoGrace(1);

  typeOf(orders).is<KStream<string, Order>>();
  typeOf(builder.stream('raw')).is<KStream<Buffer, Buffer>>();
  typeOf(builder.stream('longs', { key: serdes.bytes, value: serdes.int64 })).is<KStream<Buffer, bigint>>();
  typeOf(builder.stream<string | null, string | null>('tombstones', text).toTable(text)).is<KTable<string, string>>();
  typeOf(orders.map((id, order) => [order.cents, id])).is<KStream<number, string>>();
  typeOf(orders.flatMap((id, order) => [[order.cents, id]])).is<KStream<number, string>>();
  typeOf(orders.mapAsync(async (id, order) => [order.cents, id])).is<KStream<number, string>>();
  typeOf(orders.mapValuesAsync(async (order) => order.cents)).is<KStream<string, number>>();
  typeOf(orders.mapValues((order) => order.note).filter((_id, note) => note !== null)).is<KStream<string, string>>();
  typeOf(orders.split().branch('big', (_id, order) => order.cents > 9).defaultBranch('rest').big).is<KStream<string, Order>>();
  typeOf(orders.join(names, (order, name) => name.length + order.cents)).is<KStream<string, number>>();
  typeOf(orders.leftJoin(names, (_order, name) => name)).is<KStream<string, string | null>>();
  typeOf(orders.join(rates, (_id, order) => order.cents, (order, rate) => order.cents * rate)).is<KStream<string, number>>();
  typeOf(orders.join(orders, (left, right) => left.cents - right.cents, near)).is<KStream<string, number>>();
  typeOf(names.outerJoin(names, (left, right) => left ?? right)).is<KTable<string, string>>();
  typeOf(names.toStream()).is<KStream<string, string | null>>();
  typeOf(names.groupBy((id, name) => [name, id], text).count()).is<KTable<string, number>>();
  typeOf(grouped.aggregate(() => 0, (_key, order, sum) => sum + order.cents, { value: serdes.float64 })).is<KTable<string, number>>();
  typeOf(grouped.aggregate(() => ({ sum: 0 }), (_key, order, { sum }) => ({ sum: sum + order.cents }), { value: serdes.json() })).is<KTable<string, { sum: number }>>();
  typeOf(minutes.aggregate(() => 0, (_key, order, sum) => sum + order.cents, { value: serdes.json() })).is<KTable<Windowed<string>, number>>();
  typeOf(minutes.onLate((late) => late.to('late')).aggregate(() => [], (_key, order, all) => [...all, order], { value: serdes.json<Order[]>() })).is<KTable<Windowed<string>, Order[]>>();
  typeOf(sessions.aggregate(() => 0, (_key, order, sum) => sum + order.cents, (_key, left, right) => left + right, { value: serdes.int32 })).is<KTable<Windowed<string>, number>>();
  minutes.count().toStream().to('minutes', { key: windowedSerde(serdes.string, 60_000), value: serdes.int64 });
  orders.process((context) => ({ process: (record) => context.forward({ ...record, key: record.value.customer }) })).to('same');
  const driver = new TopologyTestDriver(builder.build());
  typeOf(driver.createOutputTopic('counts', { value: serdes.int64 }).readKeyValues()[0]![1]).is<bigint | null>();

  // @ts-expect-error: this check can fail
  typeOf(orders).is<KStream<string, string>>();
  // @ts-expect-error: an order has no such field
  orders.mapValues((order) => order.euros);
  // @ts-expect-error: an order is no string
  orders.to('out', text);
  // @ts-expect-error: the new key is a number
  orders.groupBy((_id, order) => order.cents, { key: serdes.string });
  // @ts-expect-error: a count would be read back as a bigint
  grouped.count({ value: serdes.int64 });
  // @ts-expect-error: so would this sum
  grouped.aggregate(() => 0, (_key, order, sum) => sum + order.cents, { value: serdes.int64 });
  // @ts-expect-error: the sum is no string
  grouped.aggregate(() => 0, (_key, order, sum) => sum + order.cents, { value: serdes.string });
  // @ts-expect-error: a promise takes filterAsync
  orders.filter(async () => true);
  // @ts-expect-error: the keys differ
  orders.selectKey((_id, order) => order.cents).join(names, () => 1);
  // @ts-expect-error: the rates' keys are numbers
  orders.join(rates, (id: string) => id, () => 1);
  // @ts-expect-error: a left join may find no row
  orders.leftJoin(names, (_order, name) => name.length);
  // @ts-expect-error: two streams need windows
  orders.join(orders, () => 1);
  // @ts-expect-error: a table's stream has deletions
  names.toStream().mapValues((name) => name.length);
  // @ts-expect-error: the values differ
  orders.merge(names.toStream());
  // @ts-expect-error: there is no such branch
  orders.split().branch('big', () => true).noDefaultBranch().small;
  // @ts-expect-error: sessions need a merger
  sessions.aggregate(() => 0, () => 0, { value: serdes.int32 });
  // @ts-expect-error: these windows are for joins
  grouped.windowedBy(near);
  // @ts-expect-error: only windows have a retention
  grouped.count({ retentionMs: 1 });
  // @ts-expect-error: a window store needs its size
  builder.addStateStore({ name: 'a', type: 'window', retentionMs: 1, ...text });
  // @ts-expect-error: without a serde a value is text or bytes
  driver.createInputTopic('orders').pipeInput('a', { cents: 1 });
  // @ts-expect-error: a query can't write
  app.keyValueStore('a').put('a', 1);
`;
