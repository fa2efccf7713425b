import { expect, test } from 'vitest';
import { serdes } from '../../../src/entry/client';
import { SessionWindows, StreamsBuilder, TimeWindows, TopologyTestDriver } from '../../../src/entry/streams';

test.for<[string, unknown]>([
  ['a Date', new Date(0)],
  ['nothing', undefined],
  ['NaN', NaN],
])('a query by time refuses %s, and takes infinite bounds', async ([, given]) => {
  const builder = new StreamsBuilder();
  const grouped = builder.stream('in', { key: serdes.string }).groupByKey();
  grouped.windowedBy(TimeWindows.ofSizeWithNoGrace(10)).count({ name: 'windows' });
  grouped.windowedBy(SessionWindows.ofInactivityGapWithNoGrace(10)).count({ name: 'sessions' });
  await using driver = new TopologyTestDriver(builder.build());
  driver.createInputTopic('in').pipeInput('k', 'v', { timestamp: 0 });
  const [windows, sessions] = [driver.windowStore('windows'), driver.sessionStore('sessions')];
  const queries = {
    fetch: (from: number, to: number) => windows.fetch('k', from, to),
    fetchAll: (from: number, to: number) => windows.fetchAll(from, to),
    findSessions: (from: number, to: number) => sessions.findSessions('k', from, to),
  };
  const time = given as number;

  for (const [name, query] of Object.entries(queries)) {
    expect([...query(-Infinity, Infinity)]).toHaveLength(1);
    expect(() => query(time, 5)).toThrow(`${name}: a time must be milliseconds`);
    expect(() => query(0, time)).toThrow(`${name}: a time must be milliseconds`);
  }
  expect(() => windows.get('k', time)).toThrow('get: a time must be milliseconds');
});
