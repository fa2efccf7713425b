import { offsetCommitApi } from '../../../../src/protocol/apis/offset-commit';
import { uniqueName, type StagedTest } from '../stage';
import { append, committedOffset, consumerOf, filled, gate, never, offsetsOf, take, upTo } from './scenery';

const BEING_READ = { code: 'INVALID_STATE' };

export function part(test: StagedTest) {
  test('the record at which a loop breaks or throws is unfinished, and comes again', async ({ stage, expect }) => {
    const source = await filled(stage, 5);
    const groupId = uniqueName('group');
    const consumer = consumerOf(stage.client, source, { groupId });
    const seen: number[] = [];
    for await (const { offset } of consumer) if (seen.push(offset) === 2) break;
    const throwing = async () => {
      for await (const { offset } of consumer.records()) if (seen.push(offset) === 5) throw new Error('mine');
    };
    await expect(throwing()).rejects.toThrow('mine');
    expect(seen).toEqual([0, 1, 1, 2, 3]);
    await consumer.close();
    expect(await committedOffset(stage, groupId, source)).toBe(3);
  });

  test('a signal ends a loop with its last batch finished, or while it waits', async ({ stage, expect }) => {
    const consumer = consumerOf(stage.client, await filled(stage, 4), { maxPollRecords: 2 });
    const seen: number[][] = [];
    for (const isWaiting of [false, true]) {
      const stop = new AbortController();
      for await (const { records } of consumer.batches({ signal: stop.signal })) {
        seen.push(offsetsOf(records));
        if (isWaiting) setImmediate(() => stop.abort());
        else stop.abort();
      }
    }
    expect(seen).toEqual([upTo(2), upTo(2, 2)]);
    expect(consumer.health()).toMatchObject({ state: 'running', partitions: [{ lag: 0 }] });
  });

  test("no other reader can finish the record in a loop's hand", async ({ stage, expect }) => {
    const consumer = consumerOf(stage.client, await filled(stage, 3));
    const loop = consumer.records();
    expect((await loop.next()).value).toMatchObject({ offset: 0 });
    const second = consumer.batches();
    await expect(second.next()).rejects.toMatchObject(BEING_READ);
    await second.return?.();
    await expect(consumer.poll()).rejects.toMatchObject(BEING_READ);
    await expect(consumer.run(() => undefined)).rejects.toMatchObject(BEING_READ);
    expect(consumer.health().partitions).toMatchObject([{ lag: 3 }]);
    expect((await loop.next()).value).toMatchObject({ offset: 1 });
  });

  test('a loop that is ended while it waits takes no record with it', async ({ stage, expect }) => {
    const source = await filled(stage, 0);
    const consumer = consumerOf(stage.client, source);
    await consumer.ready();
    const loop = consumer.records();
    const waiting = loop.next();
    await loop.return?.();
    await append(stage, source, 'a');
    expect(await waiting).toEqual({ done: true, value: undefined });
    expect(offsetsOf(await take(consumer, 1))).toEqual([0]);
  });

  test('a poll mixes partitions up to maxPollRecords, and the next one finishes them', async ({ stage, expect }) => {
    const consumer = consumerOf(stage.client, await filled(stage, 3, 2), { maxPollRecords: 4 });
    const lags = () => consumer.health().partitions.map(({ lag }) => lag);
    await consumer.ready();
    await expect.poll(lags).toEqual([3, 3]);
    expect(offsetsOf(await consumer.poll())).toEqual([0, 1, 2, 0]);
    expect(lags()).toEqual([3, 3]);
    expect(offsetsOf(await consumer.poll())).toEqual([1, 2]);
    expect(await consumer.poll({ timeoutMs: 0 })).toEqual([]);
    expect(lags()).toEqual([0, 0]);

    const stop = new AbortController();
    const waiting = consumer.poll({ timeoutMs: Infinity, signal: stop.signal });
    await expect(consumer.poll()).rejects.toMatchObject(BEING_READ);
    stop.abort();
    expect(await waiting).toEqual([]);
  });

  for (const change of ['pause', 'seek'] as const) {
    test(`a ${change} while a poll awaits a deserializer takes back what was dealt before`, async ({
      stage,
      expect,
    }) => {
      const source = await filled(stage, 1, 2);
      const [decoding, decoded] = [gate(), gate()];
      let callCount = 0;
      const deserialize = () => (++callCount === 2 ? (decoding.open(), decoded.opened.then(() => '')) : '');
      const consumer = consumerOf(stage.client, source, { value: { deserialize } });
      await consumer.ready();
      await expect.poll(() => consumer.health().partitions.map(({ lag }) => lag)).toEqual([1, 1]);
      // This puts partition 0 first in line.
      const other = { ...source, partition: 1 };
      consumer.pause();
      await consumer.poll({ timeoutMs: 0 });
      consumer.resume([source, other]);
      const polling = consumer.poll();
      await decoding.opened;
      if (change === 'pause') consumer.pause([source]);
      else consumer.seek(source, 1);
      decoded.open();
      expect(await polling).toMatchObject([other]);
      consumer.resume();
      expect(await consumer.poll({ timeoutMs: 0 })).toMatchObject(change === 'pause' ? [source] : []);
    });
  }

  test('a slow commit does not finish records that were read again meanwhile', async ({ stage, expect }) => {
    const source = await filled(stage, 2);
    const { proxy, client } = await stage.proxied();
    const options = { groupId: uniqueName('group'), enableAutoCommit: false, partitions: [source] };
    const consumer = consumerOf(client, source, options);
    await take(consumer, 2);
    const answer = gate();
    proxy.intercept(offsetCommitApi, () => answer.opened.then(() => undefined));
    const committing = consumer.commit();
    consumer.seek(source, 0);
    await take(consumer, 2);
    answer.open();
    await committing;
    expect(consumer.health().partitions).toMatchObject([{ lag: 2 }]);
    await consumer.commit();
    expect(consumer.health().partitions).toMatchObject([{ lag: 0 }]);
  });

  test('a deserializer that hangs ends a poll at the processing deadline', async ({ stage, expect }) => {
    const [source, groupId] = [await filled(stage, 1), uniqueName('group')];
    const consumer = consumerOf(stage.client, source, {
      groupId,
      maxPollIntervalMs: 1000,
      value: { deserialize: never },
    });
    await expect(consumer.poll({ timeoutMs: Infinity })).rejects.toMatchObject({ code: 'PROCESSING_TIMED_OUT' });
    expect((await committedOffset(stage, groupId, source)) ?? 0).toBe(0);
  });

  test('a close ends a loop whose deserializer hangs', async ({ stage, expect }) => {
    const reached = gate();
    const value = { deserialize: () => (reached.open(), never()) };
    const consumer = consumerOf(stage.client, await filled(stage, 1), { value });
    const waiting = consumer.records().next();
    await reached.opened;
    await consumer.close({ timeoutMs: 50 });
    expect(await waiting).toEqual({ done: true, value: undefined });
  });
}
