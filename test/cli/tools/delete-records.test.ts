import { expect, test } from 'vitest';
import { expectRefusal, fileWith } from '../run-tool';
import { filledTopic, offsetsIn } from './group-steps';
import { toolCluster } from './tool-cluster';

const { run, json, client } = toolCluster('delete-records');
const starts = async (topic: string) =>
  (await client().admin().listOffsets([topic], 'earliest')).map(({ offset }) => offset);

test('records go up to an offset, or all of them with -1', async () => {
  const topic = await filledTopic(client(), 'orders');
  const file = fileWith({ partitions: offsetsIn(topic, [4, -1]).reverse() });
  expect(await run('--offset-json-file', file)).toEqual({
    exitCode: 0,
    stderr: '',
    stdout:
      'Executing records delete operation\nRecords delete operation completed:\n' +
      'partition: orders-0\tlow_watermark: 4\npartition: orders-1\tlow_watermark: 10\n',
  });
  expect(await starts(topic)).toEqual([4, 10]);
  expect(await json('--offset-json-file', file)).toEqual([
    { topic, partition: 0, lowWatermark: 4 },
    { topic, partition: 1, lowWatermark: 10 },
  ]);
});

test('each partition that fails gets a line, and the rest are done', async () => {
  const topic = await filledTopic(client(), 'partly');
  const { exitCode, stdout, stderr } = await run(
    '--offset-json-file',
    fileWith({ partitions: offsetsIn(topic, [11, 2, 0]) }),
  );
  expect(stderr).toMatch(/^.*partly-0: OFFSET_OUT_OF_RANGE.*\n.*partly-2: UNKNOWN_TOPIC_OR_PARTITION.*\n$/);
  expect([exitCode, stdout.match(/partition: \S+/g), await starts(topic)]).toEqual([
    1,
    ['partition: partly-1'],
    [0, 2],
  ]);
});

test('a file with one bad item deletes nothing', async () => {
  const topic = await filledTopic(client(), 'kept');
  const causes = {
    '"partition":1,"offset":-2': '"offset" must be a whole number from -1',
    '"partition":1,"offset":"5"': '"offset" must be a whole number',
    '"partition":1': 'an item of "partitions" has no "offset"',
    '"partition":0,"offset":6': 'kept-0 is listed twice',
  };
  for (const [fields, cause] of Object.entries(causes)) {
    const file = fileWith(`{"partitions":[{"topic":"kept","partition":0,"offset":5},\r\n{"topic":"kept",${fields}}]}`);
    expectRefusal(await run('--offset-json-file', file), `${file}:2: ${cause}`);
  }
  const misnamed = fileWith({ partitions: [...offsetsIn(topic, [5]), ...offsetsIn('kept ', [5])] });
  expectRefusal(await run('--offset-json-file', misnamed), `${misnamed}:1: `);
  expect(await starts(topic)).toEqual([0, 0]);
});

test('the file is needed', async () => expectRefusal(await run('--json'), 'needs --offset-json-file'));
