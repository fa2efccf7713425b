import { getEventListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { offsetCommitApi } from '../../../../src/protocol/apis/offset-commit';
import { allApis } from '../../../support/all-apis';
import { uniqueName, type StagedTest } from '../stage';
import { committedOffset, complaintsOf, consumerOf, filled, gate, never, take } from './scenery';

/** A close that waited for the wrong thing would never end. */
const FOR_GOOD = { timeoutMs: Infinity };
const CLOSED = { code: 'CLOSED' };

export function part(test: StagedTest) {
  for (const what of ['consumer', 'client']) {
    test(`a handler can await the close of its ${what}, and its record is committed`, async ({ stage, expect }) => {
      const source = await filled(stage, 3);
      const { proxy, client } = await stage.proxied();
      const groupId = uniqueName('group');
      const consumer = consumerOf(client, source, { groupId });
      const finish = async () => {
        await nextTurn();
        await Promise.all([(what === 'client' ? client : consumer).close(FOR_GOOD)]);
      };
      await consumer.run(({ offset }) => offset === 1 && finish());
      expect(await committedOffset(stage, groupId, source)).toBe(2);
      await expect.poll(() => proxy.openConnections).toBe(0);
      expect(complaintsOf(stage)).toEqual([]);
    });
  }

  test("a close waits for a running handler, even if another consumer's handler calls it", async ({
    stage,
    expect,
  }) => {
    const source = await filled(stage, 2);
    const [slow, closer] = [consumerOf(stage.client, source), consumerOf(stage.client, source)];
    const [started, mayEnd] = [gate(), gate()];
    const events: string[] = [];
    void slow.run(() => (started.open(), mayEnd.opened.then(() => events.push('handled'))));
    await started.opened;
    void closer.run(async ({ offset }) => {
      if (offset > 0) return;
      await slow.close(FOR_GOOD);
      events.push('closed');
    });
    await expect.poll(() => slow.health().state).toBe('closed');
    mayEnd.open();
    await expect.poll(() => events).toEqual(['handled', 'closed']);
  });

  test('a consumer closes unused, twice, and then refuses every call', async ({ stage, expect }) => {
    const { proxy, client } = await stage.proxied();
    const source = { topic: 'unused', partition: 0 };
    const consumer = client.consumer({ groupId: 'unused', partitions: [source] });
    await Promise.all([consumer.close(FOR_GOOD), consumer.close()]);
    await consumer[Symbol.asyncDispose]();
    const calls = [
      () => consumer.run(() => undefined),
      () => consumer.records(),
      () => consumer.poll(),
      () => consumer.ready(),
      () => consumer.commit(),
      () => consumer.seek(source, 0),
      () => consumer.position(source),
      () => consumer.pause([source]),
      () => consumer.assign([]),
    ];
    for (const call of calls) await expect(Promise.resolve().then<unknown>(call)).rejects.toMatchObject(CLOSED);
    expect(consumer.health()).toEqual({ state: 'closed', error: null, partitions: [] });
    expect(proxy.connectionCount).toBe(0);
  });

  for (const name of ['ApiVersions', 'Metadata', 'FindCoordinator', 'JoinGroup', 'OffsetFetch', 'ListOffsets']) {
    test(`a close during the start does not wait for the reply to ${name}`, async ({ stage, expect }) => {
      const { proxy, client } = await stage.proxied();
      const api = allApis.find((each) => each.name === name)!;
      proxy.intercept(api, never);
      const consumer = consumerOf(
        client,
        { topic: await stage.topic() },
        { groupId: uniqueName('group'), requestTimeoutMs: 600_000 },
      );
      const running = consumer.run(() => undefined);
      const ready = consumer.ready(FOR_GOOD).catch((error: unknown) => error);
      await expect.poll(() => proxy.seen(api).length).toBeGreaterThan(0);
      await consumer.close({ timeoutMs: 300 });
      await running;
      expect(await ready).toMatchObject(CLOSED);
      await expect.poll(() => proxy.openConnections).toBe(0);
    });
  }

  test("a close ends a waiting loop or poll, and run's signal closes", async ({ stage, expect }) => {
    const source = await filled(stage, 0);
    const consumers = [0, 1, 2].map(() => consumerOf(stage.client, source, { fetchMaxWaitMs: 600_000 }));
    const stop = new AbortController();
    const waits = [
      consumers[0].records().next(),
      consumers[1].poll(FOR_GOOD),
      consumers[2].run(() => undefined, { signal: stop.signal }),
    ];
    await Promise.all(consumers.map((consumer) => consumer.ready()));
    stop.abort();
    await Promise.all([consumers[0].close(FOR_GOOD), consumers[1].close(FOR_GOOD)]);
    expect(await Promise.all(waits)).toEqual([{ done: true, value: undefined }, [], undefined]);
    expect(getEventListeners(stop.signal, 'abort')).toEqual([]);
  });

  test('a loop can await a close, which leaves its record unfinished', async ({ stage, expect }) => {
    const source = await filled(stage, 3);
    const groupId = uniqueName('group');
    const consumer = consumerOf(stage.client, source, { groupId });
    for await (const { offset } of consumer) if (offset === 1) await consumer.close(FOR_GOOD);
    expect(await committedOffset(stage, groupId, source)).toBe(1);
  });

  for (const [how, wait] of Object.entries({ timeout: { timeoutMs: 50 }, signal: { signal: AbortSignal.abort() } })) {
    test(`a stuck handler is given up at the ${how} of any call of close, and told`, async ({ stage, expect }) => {
      const source = await filled(stage, 1);
      const consumer = consumerOf(stage.client, source, { partitions: [source] });
      let told: AbortSignal | undefined;
      const running = consumer.run((_, { signal }) => ((told = signal), never()));
      await expect.poll(() => told).toBeDefined();
      const assigning = consumer.assign([]).catch((error: unknown) => error);
      await Promise.all([consumer.close(FOR_GOOD), consumer.close(wait), running]);
      expect(told?.reason).toMatchObject(CLOSED);
      expect(await assigning).toMatchObject(CLOSED);
    });
  }

  test('behind a stuck handler, what was finished is still committed', async ({ stage, expect }) => {
    const source = await filled(stage, 2);
    const { proxy, client } = await stage.proxied();
    const consumer = consumerOf(client, source, { groupId: uniqueName('group'), autoCommitIntervalMs: 600_000 });
    const stuck = gate();
    void consumer.run(({ offset }) => offset === 1 && (stuck.open(), never()));
    await stuck.opened;
    await consumer.commit({ offsets: [{ ...source, offset: 0 }] });
    await consumer.close({ timeoutMs: 3000 });
    const lastCommit = () => proxy.seen(offsetCommitApi).at(-1)?.request.topics[0].partitions;
    await expect.poll(lastCommit).toMatchObject([{ committedOffset: 1n }]);
  });

  for (const state of ['gone', 'silent']) {
    test(`a close keeps its deadline with the brokers ${state}`, async ({ stage, expect }) => {
      const source = await filled(stage, 1);
      const { proxy, client } = await stage.proxied({ requestTimeoutMs: 600_000, defaultApiTimeoutMs: 600_000 });
      const consumer = consumerOf(client, source, { groupId: uniqueName('group'), autoCommitIntervalMs: 600_000 });
      await take(consumer, 1);
      await consumer.poll({ timeoutMs: 0 });
      for (const api of allApis) proxy.intercept(api, never);
      proxy.isDown = state === 'gone';
      if (proxy.isDown) proxy.cut();
      await consumer.close({ timeoutMs: 300 });
      await expect.poll(() => proxy.openConnections).toBe(0);
    });
  }
}
