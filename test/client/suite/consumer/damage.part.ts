import type { ConsumerRecord } from '../../../../src/entry/client';
import { fetchApi } from '../../../../src/protocol/apis/fetch';
import { BATCH_HEADER_BYTES, BatchField } from '../../../../src/protocol/records/batch-header';
import { editBatch, makeBatch } from '../../../support/batches';
import { flipped } from '../../../support/codec-frames';
import { collect, uniqueName, type Stage, type StagedTest } from '../stage';
import {
  append,
  committedOffset,
  complaintsOf,
  consumerOf,
  editFetches,
  filled,
  gate,
  offsetsOf,
  take,
  upTo,
} from './scenery';

const GOOD = makeBatch(['a', 'b']);
const NEXT = makeBatch(['c', 'd'], { baseOffset: 2 });

/** A topic of four records, whose fetches get these bytes instead, by the offset that they ask for. */
async function serving(stage: Stage, replies: Record<number, Buffer>) {
  const source = await filled(stage, 4);
  const { proxy, client } = await stage.proxied();
  editFetches(proxy, (_, fetchOffset) => ({ records: replies[fetchOffset] ?? null }));
  return { source, client };
}

export function part(test: StagedTest) {
  test('each codec is read, also where a batch inflates a thousandfold', async ({ stage, expect }) => {
    const topic = await stage.topic();
    const values = ['small', 'x'.repeat(3_000_000)];
    for (const compressionType of ['gzip', 'snappy', 'lz4', 'zstd'] as const) {
      const producer = stage.client.producer({ compressionType, maxRequestSize: 4_000_000 });
      for (const value of values) await producer.send({ topic, value });
    }
    const lengths = upTo(4).flatMap(() => values.map(({ length }) => length));
    const lengthsOf = (records: ConsumerRecord[]) => records.map(({ value }) => value?.length);
    const consumer = stage.client.consumer({ topics: [topic], autoOffsetReset: 'earliest' });
    expect(lengthsOf(await take(consumer, 8))).toEqual(lengths);
    expect(lengthsOf((await stage.client.fetch({ topic, partition: 0, offset: 0 })).records)).toEqual(lengths);
  });

  const faults = {
    'fails its checksum': flipped(NEXT, NEXT.length - 2),
    'is cut short': NEXT.subarray(0, -1),
    'has the wrong offsets': GOOD,
    'has a malformed record': editBatch(NEXT, (copy) => copy.writeUInt8(100, BATCH_HEADER_BYTES + 3)),
    'has a malformed header': flipped(NEXT, BatchField.magic),
  };
  for (const [problem, bad] of Object.entries(faults)) {
    test(`a batch that ${problem} stops the reading, after those before it`, async ({ stage, expect }) => {
      const { source, client } = await serving(stage, { 0: Buffer.concat([GOOD, bad]), 2: bad });
      const error = {
        code: 'CORRUPT_MESSAGE',
        ...source,
        offset: 2,
        message: expect.stringContaining(problem) as string,
      };
      const groupId = uniqueName('group');
      const consumer = consumerOf(client, source, { groupId, partitions: [source] });
      await expect(consumer.run(() => undefined)).rejects.toMatchObject(error);
      expect(await committedOffset(stage, groupId, source)).toBe(2);
      await expect(collect(client.read({ topic: source.topic }))).rejects.toMatchObject(error);
      expect(await client.fetch({ ...source, offset: 0 })).toMatchObject({ nextOffset: 2 });
      await expect(client.fetch({ ...source, offset: 2 })).rejects.toMatchObject(error);
    });
  }

  test('a batch cut at the end of a reply is fetched again, and checkCrcs can be off', async ({ stage, expect }) => {
    const wrongCrc = flipped(NEXT, BatchField.crc);
    const { source, client } = await serving(stage, { 0: Buffer.concat([GOOD, NEXT.subarray(0, 30)]), 2: wrongCrc });
    expect(offsetsOf(await take(consumerOf(client, source, { checkCrcs: false }), 4))).toEqual(upTo(4));
  });

  test('the position moves over what compaction has removed', async ({ stage, expect }) => {
    const thinned = editBatch(makeBatch(['b'], { baseOffset: 1 }), (copy) =>
      copy.writeInt32BE(2, BatchField.lastOffsetDelta),
    );
    const { source, client } = await serving(stage, { 0: thinned });
    const consumer = consumerOf(client, source);
    expect(offsetsOf(await take(consumer, 1))).toEqual([1]);
    expect(await consumer.position(source)).toBe(4);
    expect(offsetsOf(await collect(client.read({ topic: source.topic })))).toEqual([1]);
  });

  test('a bounded read is not failed by damage beyond its end', async ({ stage, expect }) => {
    const source = await filled(stage, 2, 2);
    const { proxy, client } = await stage.proxied();
    let isFirstRead = false;
    editFetches(proxy, ({ partitionIndex }) => {
      if (partitionIndex === 0) return { records: Buffer.concat([GOOD, faults['fails its checksum']]) };
      return isFirstRead ? undefined : { records: null };
    });
    const partitions: number[] = [];
    for await (const { partition } of client.read({ topic: source.topic }))
      isFirstRead = partitions.push(partition) >= 2;
    expect(partitions).toEqual([0, 0, 1, 1]);
  });

  test("a late refusal for a partition that it has given up doesn't stop the consumer", async ({ stage, expect }) => {
    const source = await filled(stage, 1);
    const { proxy, client } = await stage.proxied();
    const answer = gate();
    proxy.intercept(fetchApi, () => answer.opened.then(() => undefined));
    const consumer = consumerOf(client, source, { partitions: [{ ...source, from: 99 }], autoOffsetReset: 'none' });
    await consumer.ready();
    await expect.poll(() => proxy.seen(fetchApi)).toHaveLength(1);
    await consumer.assign([]);
    await consumer.assign([{ ...source, from: 0 }]);
    answer.open();
    expect(offsetsOf(await take(consumer, 1))).toEqual([0]);
  });

  /** Once four records are fetched, the leader says that its log differs from `endOffset` on. */
  async function diverging(stage: Stage, endOffset: number) {
    const source = await filled(stage, 4);
    const { proxy, client } = await stage.proxied();
    let isDue = false;
    editFetches(proxy, (_, fetchOffset) => {
      if (!isDue || fetchOffset < 4) return undefined;
      isDue = false;
      return { divergingEpoch: { epoch: 0, endOffset }, records: null };
    });
    return { source, client, diverge: () => (isDue = true) };
  }

  test('with autoOffsetReset none, a truncation of what was read is an error', async ({ stage, expect }) => {
    const { source, client, diverge } = await diverging(stage, 3);
    const consumer = consumerOf(client, source, { partitions: [{ ...source, from: 0 }], autoOffsetReset: 'none' });
    await take(consumer, 4);
    diverge();
    await expect(take(consumer, 1)).rejects.toMatchObject({ code: 'LOG_TRUNCATED', ...source, offset: 3 });
  });

  test('a truncation passes over no record that is unfinished', async ({ stage, expect }) => {
    const { source, client, diverge } = await diverging(stage, 3);
    const consumer = consumerOf(client, source);
    const mayFail = gate();
    const seen: number[][] = [];
    void consumer.runBatches(async ({ records }) => {
      if (seen.push(offsetsOf(records)) > 1) return;
      diverge();
      await mayFail.opened;
      throw new Error('once');
    });
    await expect.poll(() => complaintsOf(stage)).toMatchObject([{ fields: { from: 4, to: 3 } }]);
    mayFail.open();
    await append(stage, source, 'new');
    await expect.poll(() => seen.slice(1).flat()).toEqual(upTo(5));
  });
}
