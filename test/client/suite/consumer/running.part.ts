import { tracingChannel } from 'node:diagnostics_channel';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { serdes, type ClientTraces } from '../../../../src/entry/client';
import { uniqueName, type StagedTest } from '../stage';
import {
  append,
  committedOffset,
  complaintsOf,
  consumerOf,
  filled,
  gate,
  never,
  offsetsOf,
  take,
  upTo,
} from './scenery';

function spin(durationMs: number) {
  for (const endMs = performance.now() + durationMs; performance.now() < endMs;);
}

export function part(test: StagedTest) {
  for (const concurrency of [undefined, 2]) {
    test(`run keeps order in each partition, with a concurrency of ${concurrency}`, async ({ stage, expect }) => {
      const consumer = consumerOf(stage.client, await filled(stage, 20, 3));
      const seen: number[][] = [[], [], []];
      const busy: number[] = [];
      const together = gate();
      let most = 0;
      const running = consumer.run(
        async ({ partition, offset }) => {
          most = Math.max(most, busy.push(partition));
          seen[partition].push(busy.indexOf(partition) === busy.length - 1 ? offset : -1);
          await together.opened;
          await nextTurn();
          busy.splice(busy.indexOf(partition), 1);
        },
        { concurrency },
      );
      await expect.poll(() => consumer.health().partitions.map(({ lag }) => lag)).toEqual([20, 20, 20]);
      await expect.poll(() => most).toBe(concurrency ?? 3);
      together.open();
      await expect.poll(() => seen).toEqual([upTo(20), upTo(20), upTo(20)]);
      expect(most).toBe(concurrency ?? 3);
      await consumer.close();
      await running;
    });
  }

  test('a batch is of one partition, and at most maxPollRecords long', async ({ stage, expect }) => {
    const source = await filled(stage, 10, 2);
    const consumer = consumerOf(stage.client, source, { maxPollRecords: 4 });
    const seen: number[][] = [[], []];
    const sizes: number[] = [];
    void consumer.runBatches(({ topic, partition, records }) => {
      sizes.push(records.length);
      seen[partition].push(
        ...offsetsOf(records.filter((each) => each.partition === partition && each.topic === topic)),
      );
    });
    await expect.poll(() => seen).toEqual([upTo(10), upTo(10)]);
    expect(Math.max(...sizes)).toBe(4);
  });

  test('a stuck partition holds up no other, and only what is finished is committed', async ({ stage, expect }) => {
    const source = await filled(stage, 5, 2);
    const groupId = uniqueName('group');
    const consumer = consumerOf(stage.client, source, { groupId, autoCommitIntervalMs: 10 });
    const stuck = gate();
    void consumer.run(({ partition, offset }) => partition === 0 && offset === 2 && stuck.opened);
    await expect.poll(async () => offsetsOf(await consumer.committed())).toEqual([2, 5]);
    expect(consumer.health()).toEqual({
      state: 'running',
      error: null,
      partitions: [
        { ...source, position: 3, lag: 3, isPaused: false },
        { ...source, partition: 1, position: 5, lag: 0, isPaused: false },
      ],
    });
    stuck.open();
    await expect.poll(async () => offsetsOf(await consumer.committed())).toEqual([5, 5]);
  });

  for (const way of ['run', 'a loop', 'client.read'] as const) {
    test(`code that never waits for I/O leaves the event loop its turns, under ${way}`, async ({ stage, expect }) => {
      const source = await filled(stage, 20);
      let hasTurned = false;
      const handle = ({ offset }: { offset: number }) => {
        if (offset === 0) setImmediate(() => (hasTurned = true));
        spin(1);
        return offset === 19;
      };
      const consumer = consumerOf(stage.client, source);
      if (way === 'run') {
        const atLast = new Promise((resolve) => void consumer.run((record) => handle(record) && resolve(hasTurned)));
        expect(await atLast).toBe(true);
        return;
      }
      for await (const record of way === 'a loop' ? consumer : stage.client.read({ topic: source.topic })) {
        if (!handle(record)) continue;
        expect(hasTurned).toBe(true);
        break;
      }
    });
  }

  test('deserializers may be async, keep the order, and never see a null', async ({ stage, expect }) => {
    const topic = await stage.topic();
    const sent = [{ key: '1', value: 'slow' }, { value: 'fast' }, { key: '3', value: null }];
    await stage.client.producer().sendBatch(sent.map((record) => ({ topic, ...record })));
    const options = {
      key: { deserialize: (bytes: Buffer) => Number(bytes) },
      value: { deserialize: (bytes: Buffer) => (String(bytes) === 'slow' ? nextTurn('SLOW') : String(bytes)) },
    };
    const expected = [
      { key: 1, value: 'SLOW' },
      { key: null, value: 'fast' },
      { key: 3, value: null },
    ];
    const newConsumer = () => stage.client.consumer({ ...options, topics: [topic], autoOffsetReset: 'earliest' });
    expect(await take(newConsumer(), 3)).toMatchObject(expected);
    const handled: unknown[] = [];
    void newConsumer().run((record) => handled.push(record));
    await expect.poll(() => handled).toMatchObject(expected);
    expect((await stage.client.fetch({ ...options, topic, partition: 0, offset: 0 })).records).toMatchObject(expected);
  });

  test('interceptors see records in turn and then commits, and a faulty one changes nothing', async ({
    stage,
    expect,
  }) => {
    const source = await filled(stage, 1);
    const commits: unknown[] = [];
    const refuse = () => Promise.reject(new Error('async')) as never;
    const raise = () => {
      throw Object.create(null);
    };
    const consumer = consumerOf(stage.client, source, {
      groupId: uniqueName('group'),
      enableAutoCommit: false,
      interceptors: [
        { onConsume: (record) => ({ ...record, value: `${record.value}a` }) },
        { onConsume: raise, onCommit: raise },
        { onConsume: refuse, onCommit: refuse },
        { onConsume: (record) => ({ ...record, value: `${record.value}b` }), onCommit: (all) => commits.push(...all) },
      ],
    });
    expect(await take(consumer, 1)).toMatchObject([{ value: '0ab' }]);
    await consumer.commit();
    expect(commits).toMatchObject([{ ...source, offset: 1 }]);
    await expect.poll(() => complaintsOf(stage)).toHaveLength(4);
  });

  test('millrace:handle traces each call, and a traced handler can still close', async ({ stage, expect }) => {
    const source = await filled(stage, 2);
    const clientId = uniqueName('traced');
    const events: string[] = [];
    const note = (name: string) => (message: unknown) => {
      const trace = message as ClientTraces['millrace:handle'];
      if (trace.clientId === clientId) events.push(`${name} ${offsetsOf(trace.records).join()}`);
    };
    const skip = () => undefined;
    const subscriber = {
      start: note('start'),
      end: skip,
      asyncStart: skip,
      asyncEnd: note('end'),
      error: note('error'),
    };
    tracingChannel('millrace:handle').subscribe(subscriber);
    const consumer = consumerOf(stage.client, source, { clientId, onFailure: { retries: 0, action: 'skip' } });
    await consumer.run(async ({ offset }) => {
      await nextTurn();
      if (offset === 0) throw new Error('bad');
      await consumer.close({ timeoutMs: Infinity });
    });
    tracingChannel('millrace:handle').unsubscribe(subscriber);
    expect(events).toEqual(['start 0', 'error 0', 'end 0', 'start 1', 'end 1']);
  });

  test('a handler past its deadline is told, and run rejects', async ({ stage, expect }) => {
    const source = await filled(stage, 3);
    const groupId = uniqueName('group');
    const consumer = consumerOf(stage.client, source, { groupId, maxPollIntervalMs: 1000 });
    let told: AbortSignal | undefined;
    const running = consumer.run(({ offset }, { signal }) => offset === 1 && (told = signal) && never());
    const error = { code: 'PROCESSING_TIMED_OUT', ...source, offset: 1 };
    await expect(running).rejects.toMatchObject(error);
    expect(told?.reason).toMatchObject(error);
    expect(consumer.health()).toMatchObject({ state: 'failed', error });
    await expect(consumer.poll()).rejects.toMatchObject(error);
    expect(await committedOffset(stage, groupId, source)).toBe(1);
  });

  test('a member that is not polled in time leaves, and comes back when it is wanted', async ({ stage, expect }) => {
    const source = await filled(stage, 1);
    let lostCount = 0;
    const options = { groupId: uniqueName('group'), maxPollIntervalMs: 400, onPartitionsLost: () => lostCount++ };
    const consumer = consumerOf(stage.client, source, { ...options, enableAutoCommit: false });
    const untilOut = () => expect.poll(() => consumer.health()).toMatchObject({ state: 'idle', partitions: [] });
    expect(offsetsOf(await take(consumer, 1))).toEqual([0]);
    await untilOut();
    expect(offsetsOf(await take(consumer, 1))).toEqual([0]);
    await untilOut();
    await consumer.ready();
    expect(consumer.assignment()).toEqual([source]);
    expect(lostCount).toBeGreaterThanOrEqual(2);
  });

  test('without a group, all partitions of all topics are read, and nothing can be committed', async ({
    stage,
    expect,
  }) => {
    const [first, second] = await Promise.all([filled(stage, 1, 4), filled(stage, 1, 4)]);
    const consumer = stage.client.consumer({
      topics: [first.topic, second.topic],
      value: serdes.string,
      fetchMaxWaitMs: 100,
    });
    expect(consumer.health()).toEqual({ state: 'idle', error: null, partitions: [] });
    await consumer.ready();
    expect(consumer.health().partitions.map(({ position }) => position)).toEqual(Array(8).fill(1));
    for (const source of [first, second, { ...first, partition: 3 }]) {
      await append(stage, source, 'new');
      expect(await take(consumer, 1)).toMatchObject([{ ...source, value: 'new' }]);
    }
    await expect(consumer.commit()).rejects.toMatchObject({ code: 'INVALID_STATE' });
  });
}
