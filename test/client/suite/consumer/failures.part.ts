import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { headerText, serdes, type ClientEvents } from '../../../../src/entry/client';
import { collect, uniqueName, type StagedTest } from '../stage';
import { append, committedOffset, complaintsOf, consumerOf, filled, offsetsOf, take, upTo } from './scenery';

const failAt =
  (bad: number, seen: number[] = []) =>
  ({ offset }: { offset: number }) => {
    seen.push(offset);
    if (offset === bad) throw new Error('no good');
  };

export function part(test: StagedTest) {
  test('by default a record gets four tries, and then the consumer stops before it', async ({ stage, expect }) => {
    const source = await filled(stage, 3);
    const groupId = uniqueName('group');
    const actions: string[] = [];
    const listener = (message: unknown) => {
      const { topic, offset, action, error } = message as ClientEvents['millrace:failure'];
      if (topic === source.topic) actions.push(`${action} ${offset} ${String(error)}`);
    };
    subscribe('millrace:failure', listener);
    const consumer = consumerOf(stage.client, source, { groupId, onFailure: { backoffMs: 1 } });
    const seen: number[] = [];
    const error = { code: 'HANDLER_FAILED', ...source, offset: 1, cause: { message: 'no good' } };
    await expect(consumer.run(failAt(1, seen))).rejects.toMatchObject(error);
    unsubscribe('millrace:failure', listener);
    expect(seen).toEqual([0, 1, 1, 1, 1]);
    expect(actions).toEqual(['retry', 'retry', 'retry', 'stop'].map((action) => `${action} 1 Error: no good`));
    expect(consumer.health()).toMatchObject({ state: 'failed', error });
    expect(await committedOffset(stage, groupId, source)).toBe(1);
  });

  test('a partition that waits for a retry holds up neither the others nor a seek', async ({ stage, expect }) => {
    const source = await filled(stage, 3, 2);
    const consumer = consumerOf(stage.client, source, { onFailure: { backoffMs: 600_000 } });
    const seen: number[][] = [[], []];
    void consumer.run((record) => failAt(record.partition === 0 ? 0 : -1, seen[record.partition])(record), {
      concurrency: 1,
    });
    await expect.poll(() => seen).toEqual([[0], upTo(3)]);
    consumer.seek(source, 1);
    await expect.poll(() => seen[0]).toEqual(upTo(3));
  });

  test('each record has its own tries, and one that is skipped is logged', async ({ stage, expect }) => {
    const consumer = consumerOf(stage.client, await filled(stage, 3), {
      onFailure: { retries: 1, backoffMs: 0, action: 'skip' },
    });
    const seen: number[] = [];
    void consumer.run(({ offset }) => {
      const isFirstTry = !seen.includes(offset);
      seen.push(offset);
      if (isFirstTry || offset === 1) throw Object.create(null);
    });
    await expect.poll(() => seen).toEqual([0, 0, 1, 1, 2, 2]);
    expect(complaintsOf(stage)).toMatchObject([{ level: 'warn', fields: { offset: 1, action: 'skip' } }]);
  });

  test('a dead letter has the bytes, the headers, the origin and the error', async ({ stage, expect }) => {
    const [topic, deadLetterTopic] = await Promise.all([stage.topic(), stage.topic()]);
    const sent = ['1', '{', '3', '4'].map((value) => ({ topic, key: 'k', value, headers: { own: 'h' }, timestamp: 5 }));
    await stage.client.producer().sendBatch(sent);
    const groupId = uniqueName('group');
    const options = { groupId, value: serdes.json<string>(), onFailure: { retries: 0, deadLetterTopic } };
    const consumer = consumerOf(stage.client, { topic }, options);
    const seen: number[] = [];
    void consumer.run(failAt(2, seen));
    await expect.poll(() => seen).toEqual([0, 2, 3]);
    const letters = await collect(
      stage.client.read({ topic: deadLetterTopic, key: serdes.string, value: serdes.string }),
    );
    expect(letters).toMatchObject(['{', '3'].map((value) => ({ key: 'k', value })));
    expect(headerText(letters[0], 'dead-letter.error')).toContain("Couldn't deserialize the value at offset 1");
    expect(Object.fromEntries(letters[1].headers.map(({ key, value }) => [key, String(value)]))).toEqual({
      own: 'h',
      'dead-letter.topic': topic,
      'dead-letter.partition': '0',
      'dead-letter.offset': '2',
      'dead-letter.timestamp': '5',
      'dead-letter.group': groupId,
      'dead-letter.error': 'Error: no good',
    });
  });

  test('a failed batch is tried record by record, and only the bad one is passed over', async ({ stage, expect }) => {
    const source = await filled(stage, 6);
    const onFailure = { retries: 0, backoffMs: 0, action: 'skip' } as const;
    const consumer = consumerOf(stage.client, source, { onFailure, maxPollRecords: 3 });
    const seen: number[][] = [];
    void consumer.runBatches(({ records }) => {
      seen.push(offsetsOf(records));
      records.forEach(failAt(2));
    });
    await expect.poll(() => seen).toEqual([[0, 1, 2], [0], [1], [2], [3, 4, 5]]);
  });

  test('a record that the dead-letter topic refuses stops the consumer, and is not lost', async ({ stage, expect }) => {
    const [source, deadLetterTopic] = await Promise.all([
      filled(stage, 1),
      stage.topic(1, { 'max.message.bytes': 500 }),
    ]);
    await append(stage, source, 'x'.repeat(1000));
    const groupId = uniqueName('group');
    const consumer = consumerOf(stage.client, source, { groupId, onFailure: { retries: 0, deadLetterTopic } });
    const error = { code: 'HANDLER_FAILED', offset: 1, cause: { code: 'RECORD_TOO_LARGE' } };
    await expect(consumer.run(failAt(1))).rejects.toMatchObject(error);
    expect(await committedOffset(stage, groupId, source)).toBe(1);
  });

  for (const kind of ['throws', 'rejects']) {
    test(`under poll, a deserializer that ${kind} meets the same policy`, async ({ stage, expect }) => {
      const source = await filled(stage, 4);
      const decode = (bytes: Buffer) => {
        if (String(bytes) === '2') throw Object.create(null);
        return '';
      };
      const value = {
        deserialize: kind === 'throws' ? decode : (bytes: Buffer) => Promise.resolve(bytes).then(decode),
      };
      const skipping = consumerOf(stage.client, source, { value, onFailure: { backoffMs: 0, action: 'skip' } });
      expect(offsetsOf(await take(skipping, 3))).toEqual([0, 1, 3]);
      const stopping = consumerOf(stage.client, source, { value, onFailure: { backoffMs: 0 } });
      expect(offsetsOf(await take(stopping, 2))).toEqual([0, 1]);
      await expect(take(stopping, 1)).rejects.toMatchObject({ code: 'DESERIALIZATION_FAILED', ...source, offset: 2 });
    });
  }

  test('health names a record that is being retried, until it passes', async ({ stage, expect }) => {
    const consumer = consumerOf(stage.client, await filled(stage, 1), {
      onFailure: { retries: Infinity, backoffMs: 5 },
    });
    const cause = new Error('the database is down');
    let isDown = true;
    void consumer.run(() => (isDown ? Promise.reject(cause) : undefined));
    await expect.poll(() => consumer.health().error).toMatchObject({ code: 'HANDLER_FAILED', offset: 0, cause });
    isDown = false;
    await expect.poll(() => consumer.health()).toMatchObject({ state: 'running', error: null });
  });
}
