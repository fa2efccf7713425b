import { expect, test } from 'vitest';
import type { ProducerRecord } from '../../../src/client/api/producer';
import { serdes } from '../../../src/entry/client';
import { runTool } from '../../cli/run-tool';
import { linesOf, numbered, repeated } from '../../cli/tools/record-cluster';
import { uniqueName } from './stage';
import type { Part } from './suite';

const printing = (...parts: string[]) => repeated('--formatter-property', ...parts.map((part) => `print.${part}=true`));
const deserializer = (type: string) => `org.apache.kafka.common.serialization.${type}Deserializer`;

export default ((stage) => {
  async function newTopic(records: Omit<ProducerRecord, 'topic'>[] = [], partitionCount = 1, configs = {}) {
    const topic = uniqueName('records');
    await stage().admin.createTopics([{ topic, partitionCount, configs }]);
    await using producer = stage().client.producer();
    await producer.sendBatch(records.map((record) => ({ ...record, topic })));
    return topic;
  }

  /** Java's consumer takes this long to close. */
  const QUICK = ['--command-property', 'fetch.max.wait.ms=10'];

  const same = (topic: string, partition: number, offset: number, count: number, ...args: string[]) =>
    stage().same('console-consumer', [
      ...['--topic', topic, '--partition', `${partition}`, '--offset', `${offset}`, '--max-messages', `${count}`],
      ...QUICK,
      ...args,
    ]);

  /** For the tools that Kafka lacks. */
  const ours = (args: string[], input = '') =>
    runTool([...args, '--bootstrap-server', stage().cluster.bootstrapServers], { input });

  async function contentsOf(topic: string) {
    const { stdout } = await ours(['export', '--topic', topic]);
    return linesOf(stdout).map((line) => ({ ...JSON.parse(line), topic: undefined, timestamp: undefined }));
  }

  test('both producers make the same records of the same lines', async () => {
    const marks = ['null.marker=-', 'headers.separator=[,;]', 'key.separator=::', 'ignore.error=true'];
    const reader = repeated('--reader-property', 'parse.key=true', 'parse.headers=true', ...marks);
    const input = 'a:1;a:x:y,b:-,\tk::v::w\r\n-\tt::-\n\té::é\rbare,,h:\tk::\n,\tl::\nm::no headers\nh:1\tn::\t';
    const contents = [];
    for (const run of [stage().kafkas, stage().ours]) {
      const topic = await newTopic([], 3);
      const flags = ['--compression-codec', '--request-required-acks', '-1', '--timeout', '0'];
      expect(await run('console-producer', ['--topic', topic, ...reader, ...flags], input)).toMatchObject({
        exitCode: 0,
        stdout: '',
      });
      contents.push(await contentsOf(topic));
    }
    expect(contents[0]).toHaveLength(7);
    expect(contents[1]).toEqual(contents[0]);
  });

  test('both consumers print the same of each part of a record', async () => {
    const headers = [
      { key: 'a', value: 'é' },
      { key: 'a', value: null },
    ];
    const records = [
      { value: 'skipped' },
      { headers, key: 'k', value: 'v\nw' },
      { value: null },
      { key: '', value: '' },
    ];
    const topic = await newTopic(records);
    const all = printing('timestamp', 'partition', 'offset', 'delivery', 'headers', 'key');
    expect(await same(topic, 0, 1, 3)).toBe('v\nw\nnull\n\n');
    expect(await same(topic, 0, 1, 3, ...all)).toContain('CreateTime:');
    const marks = [
      'key.separator= | ',
      'line.separator=;',
      'headers.separator=&',
      'null.literal=-',
      'print.value=false',
    ];
    await same(topic, 0, 1, 3, ...printing('headers', 'key'), ...repeated('--formatter-property', ...marks));
    await same(topic, 0, 1, 3, '--formatter', 'org.apache.kafka.tools.consumer.NoOpMessageFormatter');
    const stamped = await newTopic(records, 1, { 'message.timestamp.type': 'LogAppendTime' });
    expect(await same(stamped, 0, 0, 1, ...printing('timestamp'))).toContain('LogAppendTime:');
  });

  test("ours prints a record's leader epoch, which Kafka's drops on the way", async () => {
    const args = [
      '--topic',
      await newTopic(numbered(1)),
      '--partition',
      '0',
      '--from-beginning',
      '--max-messages',
      '1',
    ];
    args.push(...QUICK, ...printing('epoch'));
    expect((await stage().kafkas('console-consumer', args)).stdout).toBe('Epoch:NOT_PRESENT\trecord 0\n');
    expect((await stage().ours('console-consumer', args)).stdout).toBe('Epoch:0\trecord 0\n');
  });

  test('both consumers deserialize alike', async () => {
    const numbers = [0, -0, 12, 0.1, -1.5e-7, 0.001, 9_999_999, 1e7, -2.5e9, Infinity, NaN];
    const topic = await newTopic(
      numbers.map((number, index) => ({
        key: serdes.float32.serialize(number, '') as Buffer,
        value: serdes.float64.serialize(number, '') as Buffer,
        headers: { h: Buffer.from([index * 25, 0x5c]) },
      })),
    );
    for (const types of [
      ['Float', 'Double', 'Bytes'],
      ['Integer', 'Long', 'Short'],
    ]) {
      const [key, value, header] = types.map(deserializer) as [string, string, string];
      const flags = ['--key-deserializer', key, '--value-deserializer', value];
      const shown = [...printing('key', 'headers'), '--formatter-property', `headers.deserializer=${header}`];
      await same(topic, 0, 0, numbers.length, ...flags, ...shown);
    }
  });

  test("each consumer goes on in a group where the other stopped, and both show the group's records alike", async () => {
    const records = numbered(30, 3);
    const topic = await newTopic(records, 3);
    const args = ['--include', topic, '--group', topic, '--from-beginning', '--max-messages', '10', ...QUICK];
    const printed = [];
    for (const run of [stage().ours, stage().kafkas, stage().ours]) {
      const { stdout, stderr } = await run('console-consumer', args);
      expect(stderr).toContain('Processed a total of 10 messages\n');
      printed.push(...linesOf(stdout));
    }
    expect(printed.sort()).toEqual(records.map(({ value }) => value).sort());
    expect(await sameInternal('__consumer_offsets', topic, 'Offsets')).toContain('"offset":10');
    expect(await sameInternal('__consumer_offsets', topic, 'GroupMetadata')).toContain('"protocolType":"consumer"');
  });

  test('both consumers show a transaction alike', async () => {
    const topic = await newTopic();
    await using producer = stage().client.producer({ transactionalId: topic });
    await producer.transaction((transaction) => transaction.send({ topic, value: 'a' }));
    expect(await sameInternal('__transaction_state', topic, 'TransactionLog')).toContain(`"topic":"${topic}"`);
  });

  /** Compares the stretch of an internal topic that holds the records about `name`. */
  async function sameInternal(topic: string, name: string, formatter: string) {
    const records = [];
    for await (const record of stage().client.read({ topic })) records.push(record);
    const start = records.find(({ key }) => key?.includes(name))!;
    const count = records.filter((each) => each.partition === start.partition && each.offset >= start.offset).length;
    const className = `org.apache.kafka.tools.consumer.${formatter}MessageFormatter`;
    return same(topic, start.partition, start.offset, count, '--formatter', className);
  }

  test("an import of an export is the same to Kafka's consumer", async () => {
    const record = { partition: 1, timestamp: Date.now() - 1000, key: Buffer.from([0xff, 0]), headers: { a: null } };
    const [topic, copy] = [await newTopic([{ ...record, value: 'é' }], 2), await newTopic([], 2)];
    const { stdout } = await ours(['export', '--topic', topic]);
    await ours(['import', '--topic', copy, '--keep-partitions'], stdout);
    const args = [...printing('timestamp', 'headers', 'key'), '--key-deserializer', deserializer('Bytes')];
    expect(await same(copy, 1, 0, 1, ...args)).toBe(`CreateTime:${record.timestamp}\ta:null\t\\xFF\\x00\té\n`);
  });
}) satisfies Part;
