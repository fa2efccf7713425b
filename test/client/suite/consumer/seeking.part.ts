import { setImmediate as nextTurn } from 'node:timers/promises';
import type { StartingPoint } from '../../../../src/entry/client';
import { deleteTopicsApi } from '../../../../src/protocol/apis/delete-topics';
import { fetchApi } from '../../../../src/protocol/apis/fetch';
import { uniqueName, type StagedTest } from '../stage';
import {
  append,
  askedOf,
  askUntil,
  complaintsOf,
  consumerOf,
  deleteBefore,
  filled,
  gate,
  moreFetches,
  offsetsOf,
  take,
  upTo,
} from './scenery';

export function part(test: StagedTest) {
  test('a consumer seeks to an offset, to either end and to a time', async ({ stage, expect }) => {
    const source = await filled(stage, 6);
    const consumer = consumerOf(stage.client, source, { partitions: [source] });
    const places: [StartingPoint, number][] = [
      [4, 4],
      ['earliest', 0],
      [{ timestamp: 2000 }, 2],
      ['latest', 6],
      [{ timestamp: 2001 }, 3],
      [{ timestamp: 5001 }, 6],
    ];
    for (const [to, offset] of places) {
      consumer.seek(source, to);
      expect(await consumer.position(source)).toBe(offset);
      expect(offsetsOf(await take(consumer, 6 - offset))).toEqual(upTo(6 - offset, offset));
      expect(await consumer.position(source)).toBe(6);
    }
    await append(stage, source, 'new');
    expect(await take(consumer, 1)).toMatchObject([{ offset: 6 }]);
    expect(complaintsOf(stage)).toEqual([]);
  });

  test('a handler can seek back and ahead', async ({ stage, expect }) => {
    const source = await filled(stage, 8);
    const consumer = consumerOf(stage.client, source);
    const seen: number[] = [];
    void consumer.run(async ({ offset }) => {
      seen.push(offset);
      await nextTurn();
      if (seen.length === 3) consumer.seek(source, 1);
      if (offset === 3) consumer.seek(source, { timestamp: 6000 });
    });
    await expect.poll(() => seen).toEqual([0, 1, 2, 1, 2, 3, 6, 7]);
  });

  test('the reply to a fetch from before a seek is dropped', async ({ stage, expect }) => {
    const source = await filled(stage, 0);
    await append(stage, source, 'a', 'b', 'c');
    const { proxy, client } = await stage.proxied();
    const answer = gate();
    proxy.intercept(fetchApi, () => answer.opened.then(() => undefined));
    const consumer = consumerOf(client, source, { partitions: [{ ...source, from: 2 }] });
    const taking = take(consumer, 1);
    await expect.poll(() => askedOf(proxy)).toHaveLength(1);
    consumer.seek(source, 0);
    answer.open();
    expect(offsetsOf(await taking)).toEqual([0, 1, 2]);
  });

  test('a paused partition is neither handed out nor fetched, and goes on where it was', async ({ stage, expect }) => {
    const source = await filled(stage, 3, 2);
    const { proxy, client } = await stage.proxied();
    const consumer = consumerOf(client, source, { fetchMaxWaitMs: 20 });
    const seen: number[][] = [[], []];
    consumer.pause();
    void consumer.run(({ partition, offset }) => {
      if (seen[partition].push(offset) === 1 && partition === 0) consumer.pause([source]);
    });
    await consumer.ready();
    expect(consumer.health().partitions).toMatchObject([{ isPaused: true }, { isPaused: true }]);
    consumer.resume([{ ...source, partition: 1 }]);
    await moreFetches(proxy);
    expect(askedOf(proxy).filter(({ partition }) => partition === 0)).toEqual([]);
    consumer.resume();
    await expect.poll(() => seen).toEqual([[0], upTo(3)]);
    await moreFetches(proxy);
    expect(seen[0]).toEqual([0]);
    consumer.resume([source]);
    await expect.poll(() => seen[0]).toEqual(upTo(3));
  });

  test('assign keeps the place of partitions that stay, and repeats none of their records', async ({
    stage,
    expect,
  }) => {
    const first = await filled(stage, 2, 2);
    const second = { ...first, partition: 1 };
    const consumer = consumerOf(stage.client, first, { partitions: [first] });
    await take(consumer, 2);
    await consumer.assign([first, { ...second, from: 1 }]);
    expect(await take(consumer, 1)).toMatchObject([{ ...second, offset: 1 }]);
    await consumer.assign([{ ...first, from: 1 }]);
    expect(consumer.assignment()).toEqual([first]);
    expect(await take(consumer, 1)).toMatchObject([{ ...first, offset: 1 }]);
    expect(() => consumer.seek(second, 0)).toThrow(expect.objectContaining({ code: 'NOT_ASSIGNED' }));
  });

  test('a handler can assign its own partition away', async ({ stage, expect }) => {
    const first = await filled(stage, 2, 2);
    const consumer = consumerOf(stage.client, first, { partitions: [first] });
    const seen: string[] = [];
    void consumer.run(async ({ partition, offset }) => {
      if (seen.push(`${partition}:${offset}`) === 1) await consumer.assign([{ ...first, partition: 1 }]);
    });
    await expect.poll(() => seen).toEqual(['0:0', '1:0', '1:1']);
  });

  test('autoOffsetReset decides where to go on when the records are deleted', async ({ stage, expect }) => {
    const source = await filled(stage, 5);
    await deleteBefore(stage, source, 3);
    const from = (offset: number, autoOffsetReset: 'earliest' | 'latest' | 'none') =>
      consumerOf(stage.client, source, { partitions: [{ ...source, from: offset }], autoOffsetReset });
    for (const offset of [1, 99]) {
      expect(offsetsOf(await take(from(offset, 'earliest'), 2))).toEqual([3, 4]);
      await expect(take(from(offset, 'none'), 1)).rejects.toMatchObject({ code: 'OFFSET_OUT_OF_RANGE', ...source });
    }
    const latest = from(1, 'latest');
    await latest.ready();
    await expect.poll(() => latest.position(source)).toBe(5);
    expect(complaintsOf(stage).filter(({ level }) => level === 'warn')).toHaveLength(3);
  });

  test("a leader that is older than the committed offset's epoch causes no reset, unless no newer one turns up", async ({
    stage,
    expect,
  }) => {
    const source = await filled(stage, 3);
    const groupId = uniqueName('group');
    await stage.client.admin().alterGroupOffsets(groupId, [{ ...source, offset: 1, leaderEpoch: 7 }]);
    const { proxy, client } = await stage.proxied();
    const options = { groupId, partitions: [source], enableAutoCommit: false, autoOffsetReset: 'latest' } as const;

    const patient = consumerOf(client, source, { ...options, requestTimeoutMs: 600_000 });
    await patient.ready();
    await expect.poll(() => proxy.seen(fetchApi).length).toBeGreaterThan(3);
    expect(await patient.position(source)).toBe(1);
    expect(patient.health().state).toBe('running');

    const hasty = consumerOf(stage.client, source, { ...options, requestTimeoutMs: 1000 });
    await expect.poll(() => hasty.position(source)).toBe(3);
  });

  test('with autoOffsetReset none, a group without an offset is an error', async ({ stage, expect }) => {
    const source = await filled(stage, 1);
    const consumer = consumerOf(stage.client, source, { groupId: uniqueName('group'), autoOffsetReset: 'none' });
    await expect(consumer.ready()).rejects.toMatchObject({ code: 'NO_OFFSET', ...source });
  });

  for (const fetchedCount of [1, 2]) {
    test(`${fetchedCount} records fetched before a deletion are still handled, and retried`, async ({
      stage,
      expect,
    }) => {
      const source = await filled(stage, fetchedCount);
      const { proxy, client } = await stage.proxied();
      const [deleted, mayFail] = [gate(), gate()];
      proxy.intercept(fetchApi, async ({ request }) => {
        if (request.topics[0].partitions[0].fetchOffset > 0) await deleted.opened;
        return undefined;
      });
      const consumer = consumerOf(client, source, { onFailure: { backoffMs: 0 } });
      const seen: number[] = [];
      void consumer.run(async ({ offset }) => {
        if (seen.push(offset) === 1) await mayFail.opened.then(() => Promise.reject(new Error('once')));
      });
      await expect.poll(() => seen).toEqual([0]);
      await append(stage, source, 'gone', 'kept');
      await deleteBefore(stage, source, fetchedCount + 1);
      deleted.open();
      if (fetchedCount === 1) await expect.poll(() => complaintsOf(stage)).toHaveLength(1);
      else await client.fetch({ ...source, offset: fetchedCount + 1 });
      mayFail.open();
      await expect.poll(() => seen).toEqual([0, ...upTo(fetchedCount), fetchedCount + 1]);
    });
  }

  test('a topic that is deleted and created again is read as a new one', async ({ stage, expect }) => {
    const source = await filled(stage, 2);
    const consumer = consumerOf(stage.client, source, { allowAutoCreateTopics: false });
    await take(consumer, 2);
    consumer.pause();
    const request = { topicNames: [source.topic], timeoutMs: 30_000 };
    await askUntil(stage, deleteTopicsApi, 5, request, ({ responses }) => responses[0].errorCode === 0);
    await expect.poll(() => stage.topic(1, {}, source.topic)).toBe(source.topic);
    await append(stage, source, 'a', 'b', 'c');
    consumer.resume();
    expect((await take(consumer, 1))[0]).toMatchObject({ offset: 0, value: 'a' });
  });
}
