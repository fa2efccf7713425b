import { describe, expect, test } from 'vitest';
import { Streams, StreamsBuilder } from '../../src/entry/streams';
import { cluster, counting, newApplication, TEXT, useCluster } from './runtime-rig';

useCluster();

describe('a start fails, and names the cause,', () => {
  test('without an input', async () => {
    const app = await newApplication((builder) => builder.stream('absent').to('anywhere'));
    await expect(app.start()).rejects.toMatchObject({
      code: 'MISSING_TOPIC',
      message: expect.stringContaining('absent'),
    });
  });

  test("for a join of topics that aren't co-partitioned, until one is repartitioned", async () => {
    let isMended = false;
    const app = await newApplication(
      (builder, { input, other, output }) => {
        const stream = builder.stream(input, TEXT);
        (isMended ? stream.repartition() : stream)
          .join(builder.table(other, TEXT), (left, right) => left + right)
          .to(output);
      },
      {},
      [2, 3],
    );
    await expect(app.start()).rejects.toMatchObject({
      code: 'NOT_COPARTITIONED',
      message: expect.stringContaining('.other has 3'),
    });
    isMended = true;
    await cluster.send([...'abcd'].map((key) => ({ topic: app.other, key, value: '!', timestamp: 1 })));
    await app.send('abcd');
    await app.start();
    await expect.poll(app.latest).toEqual({ a: 'a!', b: 'b!', c: 'c!', d: 'd!' });
  });

  test('when an input has grown away from its state, as does an instance that is running', async () => {
    const app = await newApplication(counting, { metadataMaxAgeMs: 50 });
    const instance = await app.start();
    const stopped = expect(instance.stopped).rejects.toMatchObject({ code: 'NOT_COPARTITIONED' });
    await app.admin.createPartitions([{ topic: app.input, partitionCount: 3 }]);
    await stopped;
    await expect(app.start()).rejects.toThrow('has 2 partitions, and the inputs call for 3');
  });

  test('when another instance has its folder', async () => {
    const app = await newApplication(counting);
    await app.start();
    await expect(app.start()).rejects.toMatchObject({ code: 'STATE_UNUSABLE' });
  });

  test("when a changelog or an offset is a newer version's", async () => {
    const app = await newApplication(counting, {}, [1]);
    await (await app.start()).close();
    await app.admin.alterGroupOffsets(app.applicationId, [
      { topic: app.input, partition: 0, offset: 0, metadata: 'millrace-streams:2:' },
    ]);
    await expect(app.start()).rejects.toMatchObject({
      code: 'NEWER_FORMAT',
      message: expect.stringContaining('offset'),
    });
    await app.admin.deleteGroups([app.applicationId]);
    await cluster.send([{ topic: `${app.applicationId}-counts-changelog`, key: '\x09a', value: '' }]);
    await expect(app.start()).rejects.toMatchObject({
      code: 'NEWER_FORMAT',
      message: expect.stringContaining('changelog'),
    });
  });

  test('when it is closed first', async () => {
    const instance = (await newApplication(counting)).make();
    const started = expect(instance.start()).rejects.toMatchObject({ code: 'CLOSED' });
    await instance.close();
    await Promise.all([started, instance.stopped]);
  });
});

test.each([
  [{ applicationId: 'a/b' }, 'applicationId must be'],
  [{ comitIntervalMs: 1 }, 'Did you mean commitIntervalMs?'],
  [{ processingGuarantee: 'exactly_once' }, 'must be one of at_least_once, exactly_once_v2'],
  [{ processingGuarantee: 'exactly_once_v2', commitIntervalMs: 30_000 }, 'half of producer.transactionTimeoutMs'],
  [{ consumer: { groupId: 'x' } }, 'there is no option "groupId"'],
  [{ onProcessingError: 'dead-letter' }, 'needs a deadLetterTopic'],
  [{ bootstrapServers: undefined }, 'bootstrapServers is required'],
])('the options %j are refused', (options, cause) => {
  const builder = new StreamsBuilder();
  builder.stream('a').to('b');
  expect(
    () => new Streams(builder.build(), { applicationId: 'a', bootstrapServers: cluster.bootstrapServers, ...options }),
  ).toThrow(cause);
});
