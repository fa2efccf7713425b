import { describe, expect, test } from 'vitest';
import { serdes } from '../../../src/entry/client';
import { SessionWindows, TimeWindows } from '../../../src/entry/streams';
import { decodeTime } from '../../../src/streams/state/byte-strings';
import { DATA, WINDOW_BYTES } from '../../../src/streams/state/key-spaces';
import { collect } from '../../client/suite/stage';
import { cluster, counting, newApplication, TEXT, useCluster, type Build } from '../runtime-rig';

useCluster();

type Application = Awaited<ReturnType<typeof newApplication>>;

const warningsOf = ({ logger }: Application) => logger.entries.filter(({ level }) => level === 'warn');
const topicsOf = async ({ admin }: Application) => (await admin.listTopics()).map(({ topic }) => topic);

test("at least once, a session isn't lost when the one that replaces it fails to be logged", async () => {
  const app = await newApplication(
    (builder, { input }) =>
      builder
        .stream(input, TEXT)
        .groupByKey()
        .windowedBy(SessionWindows.ofInactivityGapWithNoGrace(1000))
        .reduce((text, more) => text + more, { name: 'visits' }),
    { producer: { batchSize: 500 } },
    [1],
  );
  const name = `${app.applicationId}-visits-changelog`;
  await app.admin.createTopics([{ topic: name, configs: { 'cleanup.policy': 'compact', 'max.message.bytes': 1000 } }]);
  const first = await app.start();
  const failure = expect(first.stopped).rejects.toMatchObject({ code: expect.stringContaining('TOO_LARGE') });
  await cluster.send([{ topic: app.input, key: 'a', value: 'early', timestamp: 1 }]);
  await app.drained();
  await cluster.send([{ topic: app.input, key: 'a', value: ' late'.padEnd(2000), timestamp: 2 }]);
  await failure;

  await app.admin.alterConfigs([{ resource: { type: 'topic', name }, delete: ['max.message.bytes'] }]);
  const second = await app.start();
  await app.drained();
  const sessions = [...second.sessionStore<string, string>('visits').fetch('a')];
  expect(sessions.map(([{ window }, text]) => [window, text.trim()])).toEqual([[{ start: 1, end: 2 }, 'early late']]);
});

test('an expired window is deleted from the changelog, also one that an earlier run stored', async () => {
  const app = await newApplication(
    (builder, { input }) =>
      builder.stream(input, TEXT).groupByKey().windowedBy(TimeWindows.ofSizeWithNoGrace(1000)).count({ name: 'w' }),
    {},
    [1],
  );
  for (const timestamp of [0, 5000]) {
    const instance = await app.start();
    await cluster.send([...'ab'].map((key) => ({ topic: app.input, key, value: '', timestamp })));
    await app.drained();
    await instance.close();
  }
  const records = await collect(app.client.read({ topic: `${app.applicationId}-w-changelog` }));
  const latest = new Map(records.map(({ key, value }) => [key!.toString('latin1'), value]));
  const kept = [...latest].filter(([key, value]) => key.startsWith(DATA) && value !== null);
  expect(kept.map(([key]) => decodeTime(key, key.length - WINDOW_BYTES))).toEqual([6000, 6000]);
});

describe('an internal topic that is deleted', () => {
  const impatient = { requestTimeoutMs: 500, producer: { deliveryTimeoutMs: 600 } };

  test.for(['at_least_once', 'exactly_once_v2'] as const)(
    "stops the instance, and the broker isn't led to make one that is not compacted: %s",
    async (processingGuarantee) => {
      const app = await newApplication(counting, { ...impatient, processingGuarantee }, [1]);
      const changelog = `${app.applicationId}-counts-changelog`;
      const instance = await app.start();
      const outcome = instance.stopped.catch((error: unknown) => error);
      await app.admin.deleteTopics([changelog]);
      await app.send('a');
      await expect.poll(() => instance.state, { timeout: 10_000 }).toBe('failed');
      expect(await outcome).toMatchObject({ code: 'MISSING_TOPIC', message: expect.stringContaining(changelog) });
      expect(await topicsOf(app)).not.toContain(changelog);
    },
  );

  test("doesn't keep the broker from creating an output", async () => {
    const toNewTopics: Build = (builder, { input, output }) =>
      builder
        .stream(input, TEXT)
        .groupByKey()
        .count()
        .toStream()
        .to((key) => `${output}.${key}`, { value: serdes.json() });
    const app = await newApplication(toNewTopics, {}, [1]);
    await app.start();
    for (const key of 'ab') {
      await app.send(key);
      await app.drained();
      expect(await cluster.read(`${app.output}.${key}`)).toMatchObject([{ key, value: '1' }]);
    }
  });

  test('takes its store with it at the next start, with a warning', async () => {
    const app = await newApplication(counting, {}, [1]);
    const first = await app.start();
    await app.send('a');
    await app.drained();
    await first.close();
    await app.admin.deleteTopics([`${app.applicationId}-counts-changelog`]);
    const second = await app.start();
    expect([...second.keyValueStore('counts').all()]).toEqual([]);
    expect(warningsOf(app)).toMatchObject([{ fields: { store: 'counts', reason: 'its topic was made anew' } }]);
  });
});

test("a changelog that would lose old keys is warned of, and one whose settings can't be read is used", async () => {
  const app = await newApplication(counting, {}, [1]);
  const topic = `${app.applicationId}-counts-changelog`;
  await app.admin.createTopics([{ topic }]);
  await (await app.start()).close();
  expect(warningsOf(app)).toMatchObject([{ fields: { topic, 'cleanup.policy': 'delete' } }]);

  await cluster.failRequests('DescribeConfigs', 'TOPIC_AUTHORIZATION_FAILED');
  await (await app.start()).close();
  await app.admin.alterConfigs([{ resource: { type: 'topic', name: topic }, set: { 'cleanup.policy': 'compact' } }]);
  await app.start();
  expect(warningsOf(app)).toHaveLength(1);
});
