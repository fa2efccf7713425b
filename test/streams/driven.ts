import { onTestFinished } from 'vitest';
import { serdes } from '../../src/entry/client';
import {
  StreamsBuilder,
  TopologyTestDriver,
  type KStream,
  type KTable,
  type TestDriverOptions,
  type Windowed,
} from '../../src/entry/streams';

export const text = { key: serdes.string, value: serdes.string };

export type Build = (input: KStream<string, string>, builder: StreamsBuilder) => unknown;

/** It reads the topic `in`. */
export function topologyOf(build: Build) {
  const builder = new StreamsBuilder();
  build(builder.stream('in', text), builder);
  return builder.build();
}

/** Writes lines like `a 0-10=2` to `out`. */
export function showWindows(table: KTable<Windowed<string>, string | number>) {
  table
    .toStream(({ key, window }) => `${key} ${window.start}-${window.end}`)
    .mapValues((value) => (value === null ? null : String(value)))
    .to('out');
}

/** A driver whose wall clock starts at 0, and whose topics hold text. */
export function driven(build: Build, options: TestDriverOptions = {}) {
  const driver = new TopologyTestDriver(topologyOf(build), { wallClockTimeMs: 0, ...options });
  onTestFinished(() => driver.close());
  const records = (topic = 'out') => driver.createOutputTopic(topic, text).readRecords();
  return {
    driver,
    records,
    pipe: (key: string | null, value: string | null, timestamp = 0, topic = 'in') =>
      driver.createInputTopic(topic).pipeInput(key, value, { timestamp }),
    read: (topic?: string) => records(topic).map(({ key, value }) => `${key}=${value}`),
  };
}
