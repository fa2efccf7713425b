import { expect, test } from 'vitest';
import { serdes } from '../../src/entry/client';
import { StreamsBuilder, TopologyTestDriver } from '../../src/entry/streams';

test('words are counted through a repartition, and the counts can be queried', () => {
  const text = { key: serdes.string, value: serdes.string };
  const builder = new StreamsBuilder();
  builder
    .stream('lines', text)
    .flatMapValues((line) => line.split(' '))
    .groupBy((_key, word) => word, text)
    .count({ name: 'words' })
    .toStream()
    .to('counts', { key: serdes.string, value: serdes.json<number>() });
  const driver = new TopologyTestDriver(builder.build());

  driver.createInputTopic('lines').pipeInput(null, 'to be or not to');

  const counts = driver.createOutputTopic('counts', { key: serdes.string, value: serdes.json() });
  expect(counts.readKeyValues().join(' ')).toBe('to,1 be,1 or,1 not,1 to,2');
  expect([...driver.keyValueStore('words').all()].join(' ')).toBe('be,1 not,1 or,1 to,2');
});
