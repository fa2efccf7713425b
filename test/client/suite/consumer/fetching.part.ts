import { randomBytes } from 'node:crypto';
import { serdes } from '../../../../src/entry/client';
import { fetchApi } from '../../../../src/protocol/apis/fetch';
import { listOffsetsApi } from '../../../../src/protocol/apis/list-offsets';
import { metadataApi } from '../../../../src/protocol/apis/metadata';
import { ErrorCode } from '../../../../src/protocol/error-codes';
import { allApis } from '../../../support/all-apis';
import { collect, uniqueName, type StagedTest } from '../stage';
import {
  append,
  askedOf,
  committedOffset,
  complaintsOf,
  consumerOf,
  editFetches,
  filled,
  gate,
  moreFetches,
  offsetsOf,
  take,
  upTo,
} from './scenery';

export function part(test: StagedTest) {
  test('a fetch waits for fetchMinBytes, but no longer than fetchMaxWaitMs', async ({ stage, expect }) => {
    const source = await filled(stage, 1);
    const patient = consumerOf(stage.client, source, { fetchMinBytes: 5000, fetchMaxWaitMs: 600_000 });
    await patient.ready();
    const hasty = consumerOf(stage.client, source, { fetchMinBytes: 5000, fetchMaxWaitMs: 200 });
    expect(await take(hasty, 1)).toHaveLength(1);
    expect(await patient.poll({ timeoutMs: 0 })).toEqual([]);
    await append(stage, source, Buffer.alloc(5000));
    expect(await take(patient, 2)).toHaveLength(2);
  });

  for (const limit of ['fetchMaxBytes', 'maxPartitionFetchBytes']) {
    test(`${limit} is kept to, but a larger first batch still comes, in every partition`, async ({ stage, expect }) => {
      const source = await filled(stage, 0, 4);
      const big = 'x'.repeat(3000);
      await Promise.all(upTo(4).map((partition) => append(stage, { ...source, partition }, big, big)));
      const { proxy, client } = await stage.proxied();
      const sizes: number[] = [];
      editFetches(proxy, ({ records }) => void sizes.push(records?.length ?? 0));
      expect(await take(consumerOf(client, source, { [limit]: 100 }), 8)).toHaveLength(8);
      expect(Math.max(...sizes)).toBeLessThan(4000);
    });
  }

  test('fetching stops at maxBufferedBytes behind a stuck handler, and the others go on', async ({ stage, expect }) => {
    const source = await filled(stage, 0, 4);
    await append(stage, source, ...upTo(12).map(() => randomBytes(50_000)));
    const { proxy, client } = await stage.proxied();
    const consumer = consumerOf(client, source, { maxBufferedBytes: 400_000, fetchMaxWaitMs: 20 });
    const stuck = gate();
    const counts = [0, 0, 0, 0];
    void consumer.run(({ partition }) => ++counts[partition] && partition === 0 && stuck.opened);
    for (const partition of [1, 2, 3]) await append(stage, { ...source, partition }, 'a');
    await expect.poll(() => counts).toEqual([1, 1, 1, 1]);
    await moreFetches(proxy, 12);
    expect(Math.max(...askedOf(proxy).map(({ fetchOffset }) => fetchOffset))).toBeLessThanOrEqual(2);
    stuck.open();
    await expect.poll(() => counts[0]).toBe(12);
  });

  test('an idle consumer sends only long polls, and logs nothing', async ({ stage, expect }) => {
    const source = await filled(stage, 1);
    const { proxy, client } = await stage.proxied();
    const consumer = consumerOf(client, source, {
      partitions: [source],
      groupId: uniqueName('group'),
      autoCommitIntervalMs: 1,
    });
    void consumer.run(() => undefined);
    await expect.poll(async () => offsetsOf(await consumer.committed())).toEqual([1]);
    await moreFetches(proxy);
    const others = () => allApis.filter(({ name }) => name !== 'Fetch').map((api) => proxy.seen(api).length);
    const before = { others: others(), logged: stage.logger.entries.length, fetches: proxy.seen(fetchApi).length };
    await moreFetches(proxy, 3);
    expect(others()).toEqual(before.others);
    expect(stage.logger.entries).toHaveLength(before.logged);
    for (const { request } of proxy.seen(fetchApi).slice(before.fetches))
      expect(request).toMatchObject({ maxWaitMs: 100, minBytes: 1 });
  });

  test('read_committed leaves out interleaved aborts, and waits behind an open transaction', async ({
    stage,
    expect,
  }) => {
    const source = await filled(stage, 0);
    const begin = async (producer: ReturnType<typeof newProducer>, value: string) => {
      const [sent, ending] = [gate(), gate()];
      let isGood = false;
      const ended = producer.transaction(async (tx) => {
        await tx.send({ ...source, value });
        sent.open();
        await ending.opened;
        await tx.send({ ...source, value });
        if (!isGood) throw new Error('abort');
      });
      await Promise.race([sent.opened, ended]);
      return (commits: boolean) => ((isGood = commits), ending.open(), commits ? ended : ended.catch(() => undefined));
    };
    const newProducer = () => stage.client.producer({ transactionalId: uniqueName('writer') });
    const [left, right] = [newProducer(), newProducer()];
    const endFirst = await begin(left, 'aborted');
    const endSecond = await begin(right, 'kept');
    await append(stage, source, 'plain');
    await endFirst(false);
    const endThird = await begin(left, 'later');
    await endSecond(true);

    const groupId = uniqueName('group');
    const committedOnly = { isolationLevel: 'read_committed', value: serdes.string } as const;
    const valuesOf = (records: { value: string | null }[]) => records.map(({ value }) => value).join();
    // One takes a batch at a time, so that most of its fetches begin inside a transaction.
    const consumers = [{ groupId }, { maxPartitionFetchBytes: 1 }].map((more) =>
      consumerOf(stage.client, source, { ...committedOnly, ...more }),
    );
    for (const consumer of consumers) expect(valuesOf(await take(consumer, 2))).toBe('kept,plain');
    expect(valuesOf(await collect(stage.client.read({ topic: source.topic, ...committedOnly })))).toBe('kept,plain');
    expect(await stage.client.fetch({ ...source, offset: 0, ...committedOnly })).toMatchObject({
      records: [{ value: 'kept' }, { value: 'plain' }],
      nextOffset: 5,
      lastStableOffset: 5,
    });
    expect(valuesOf(await take(consumerOf(stage.client, source), 6))).toBe('aborted,kept,plain,aborted,later,kept');

    await endThird(true);
    await (
      await begin(right, 'aborted')
    )(false);
    for (const consumer of consumers) {
      expect(valuesOf(await take(consumer, 3))).toBe('later,kept,later');
      expect(await consumer.poll({ timeoutMs: 0 })).toEqual([]);
      await expect.poll(() => consumer.health().partitions).toMatchObject([{ position: 13, lag: 0 }]);
      await consumer.close();
    }
    expect(await committedOffset(stage, groupId, source)).toBe(13);
    const inOneFetch = await stage.client.fetch({ ...source, offset: 0, ...committedOnly });
    expect(valuesOf(inOneFetch.records)).toBe('kept,plain,later,kept,later');
  });

  test("health shows one partition's trouble while the others are read, until it passes", async ({ stage, expect }) => {
    const source = await filled(stage, 1, 3);
    const { proxy, client } = await stage.proxied();
    editFetches(proxy, ({ partitionIndex }) =>
      partitionIndex === 0 ? { errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER, records: null } : undefined,
    );
    const consumer = consumerOf(client, source, { fetchMaxWaitMs: 10, retryBackoffMs: 200 });
    await take(consumer, 2);
    await expect.poll(() => consumer.health().error).not.toBeNull();
    for (let round = 0; round < 5; round++) {
      await moreFetches(proxy);
      expect(consumer.health()).toMatchObject({ state: 'running', error: { code: 'NOT_LEADER_OR_FOLLOWER' } });
    }
    proxy.intercept(fetchApi);
    expect(await take(consumer, 1)).toMatchObject([source]);
    await expect.poll(() => consumer.health().error).toBeNull();
    expect(complaintsOf(stage)).toEqual([]);
  });

  test('reading goes on after cut connections and an unexplained error', async ({ stage, expect }) => {
    const source = await filled(stage, 1);
    const { proxy, client } = await stage.proxied();
    proxy.intercept(listOffsetsApi, async ({ forward }) => {
      const reply = await forward();
      reply.topics[0].partitions[0].errorCode = ErrorCode.UNKNOWN_SERVER_ERROR;
      proxy.intercept(listOffsetsApi);
      return reply;
    });
    const consumer = consumerOf(client, source);
    await take(consumer, 1);
    proxy.isDown = true;
    proxy.cut();
    await expect.poll(() => consumer.health().error).toMatchObject({ code: 'NETWORK_EXCEPTION' });
    await append(stage, source, 'a');
    proxy.isDown = false;
    expect(offsetsOf(await take(consumer, 1))).toEqual([1]);
  });

  for (const api of ['Fetch', 'Metadata']) {
    test(`a refusal in ${api} that will not pass rejects run`, async ({ stage, expect }) => {
      const source = await filled(stage, 1);
      const { proxy, client } = await stage.proxied();
      const errorCode = ErrorCode.TOPIC_AUTHORIZATION_FAILED;
      if (api === 'Fetch') editFetches(proxy, () => ({ errorCode }));
      else {
        proxy.intercept(metadataApi, async ({ forward }) => {
          const reply = await forward();
          return { ...reply, topics: reply.topics.map((topic) => ({ ...topic, errorCode })) };
        });
      }
      const consumer = consumerOf(client, source, { partitions: [{ ...source, from: 0 }] });
      await expect(consumer.run(() => undefined)).rejects.toMatchObject({ code: 'TOPIC_AUTHORIZATION_FAILED' });
    });
  }

  test('ready says why it ran out of time, and takes a signal', async ({ stage, expect }) => {
    const source = await filled(stage, 0);
    const consumer = consumerOf(stage.client, source, { partitions: [{ ...source, partition: 7 }] });
    await expect(consumer.ready({ signal: AbortSignal.abort() })).rejects.toMatchObject({ code: 'ABORTED' });
    const cause = { code: 'UNKNOWN_TOPIC_OR_PARTITION', partition: 7 };
    await expect.poll(() => consumer.health().error).toMatchObject(cause);
    await expect(consumer.ready({ timeoutMs: 1 })).rejects.toMatchObject({ code: 'TIMED_OUT', cause });
  });
}
