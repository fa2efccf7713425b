import { Queue } from '../base/queue';
import { quoted } from '../base/settings/quoted';
import type { ConsumerRecord } from '../client/api/common';
import type { Deserializer, Serializer } from '../client/api/serde';
import { checkNames, checkTopic, checkWhole } from '../client/arguments';
import type { ClientHost } from '../ports/host';
import type { Stores } from './api/stores';
import type { TestDriverOptions, TestInputTopic, TestOutputTopic, TopologyTestDriver } from './api/test-driver';
import { checkName, readOptions } from './dsl/options';
import { ByteStore } from './state/byte-store';
import { deserialize, serialize, toBuffer, type Field } from './state/byte-strings';
import { applyGlobalRow } from './state/global-rows';
import type { KeyedStore } from './state/keyed-store';
import { storeViews, typedStore } from './state/store-views';
import { StreamsError } from './streams-error';
import { checkProcessingOptions, Failures, PROCESSING_OPTIONS } from './task/failures';
import { headersFrom } from './task/headers';
import type { Output } from './task/sink';
import { Task } from './task/task';
import { changelogName, topicName } from './topology/graph';
import { BuiltTopology } from './topology/topology';

const CALLER = 'new TopologyTestDriver';
/** A topology that feeds itself without end would otherwise hang the test. */
const MAX_RECORDS_PER_CALL = 10_000_000;

const copyOf = (field: Field | null): Buffer | null => (field === null ? null : Buffer.from(toBuffer(field)));

/** Runs the same tasks as an application does, and stands in for the topics between them. */
export class TestDriver implements TopologyTestDriver {
  readonly keyValueStore: Stores['keyValueStore'];
  readonly windowStore: Stores['windowStore'];
  readonly sessionStore: Stores['sessionStore'];
  private nowMs: number;
  private readonly tasks: Task[] = [];
  /** By the topic that each reads. */
  private readonly readers = new Map<string, (record: ConsumerRecord) => void>();
  private readonly unread = new Queue<ConsumerRecord>();
  private readonly written = new Map<string, ConsumerRecord[]>();
  private readonly endOffsets = new Map<string, number>();
  private isClosed = false;

  constructor(given: unknown, options: TestDriverOptions, { clock, logger }: Pick<ClientHost, 'clock' | 'logger'>) {
    const { subTopologies, globalStores } = BuiltTopology.from(CALLER, given);
    checkNames(CALLER, options, [...PROCESSING_OPTIONS, 'applicationId', 'wallClockTimeMs']);
    checkProcessingOptions(CALLER, options);
    const applicationId = checkName(CALLER, 'applicationId', options.applicationId ?? 'test');
    this.nowMs = checkWhole(CALLER, 'wallClockTimeMs', options.wallClockTimeMs ?? clock.nowMs());
    const send = (output: Output): void => this.append(output, true);
    const stores = new Map<string, KeyedStore>();
    for (const spec of [...globalStores, ...subTopologies.flatMap((each) => each.stores)]) {
      const store = typedStore(spec, new ByteStore(changelogName(spec, applicationId), spec.type !== 'key-value'));
      stores.set(spec.name, store);
      if (spec.globalTopic === undefined) continue;
      const failures = new Failures(options, 'global', send, logger);
      this.readers.set(spec.globalTopic, (record) => applyGlobalRow(store, record, failures));
    }
    const shared = { applicationId, options, stores, send, logger, partition: 0, streamTimeMs: -1, mayCache: false };
    for (const subTopology of subTopologies) {
      const task = new Task({
        ...shared,
        subTopology,
        partitionCountOf: () => 1,
        wallClockMs: () => this.nowMs,
        isCaughtUp: () => true,
      });
      this.tasks.push(task);
      for (const topic of subTopology.sourceTopics) {
        this.readers.set(topicName(topic, applicationId), (record) => {
          const input = task.decode(record);
          if (input !== undefined) task.process(input);
        });
      }
    }
    const views = storeViews({
      stamp: () => this.nowMs,
      find(name) {
        const store = stores.get(name);
        if (store?.spec.isQueryable) return store;
        throw new StreamsError(
          'INVALID_ARGUMENT',
          `No store is named ${quoted(name)}. Give a table a name to query it.`,
        );
      },
    });
    this.keyValueStore = (name) => views.keyValueStore(name);
    this.windowStore = (name) => views.windowStore(name);
    this.sessionStore = (name) => views.sessionStore(name);
    this.drain();
  }

  createInputTopic<Key, Value>(
    topic: string,
    given?: { key?: Serializer<Key> | undefined; value?: Serializer<Value> | undefined },
  ): TestInputTopic<Key, Value> {
    const serdes = readOptions('createInputTopic', given, ['key', 'value'], ['serialize']);
    if (!this.readers.has(checkTopic('createInputTopic', topic))) {
      throw new StreamsError(
        'INVALID_ARGUMENT',
        `The topology doesn't read ${topic}. It reads ${[...this.readers.keys()].join(', ')}.`,
      );
    }
    return {
      pipeInput: (key, value, options = {}) => {
        checkNames('pipeInput', options, ['timestamp', 'headers']);
        const timestamp = checkWhole('pipeInput', 'timestamp', options.timestamp ?? this.nowMs);
        const headers = headersFrom(options.headers ?? []);
        this.checkOpen();
        this.append(
          {
            topic,
            key: serialize(serdes.key, key, topic),
            value: serialize(serdes.value, value, topic),
            timestamp,
            headers,
          },
          false,
        );
        this.drain();
      },
    };
  }

  createOutputTopic<Key, Value>(
    topic: string,
    given?: { key?: Deserializer<Key> | undefined; value?: Deserializer<Value> | undefined },
  ): TestOutputTopic<Key, Value> {
    const serdes = readOptions('createOutputTopic', given, ['key', 'value'], ['deserialize']);
    checkTopic('createOutputTopic', topic);
    const readRecords: TestOutputTopic<Key, Value>['readRecords'] = () =>
      (this.written.get(topic)?.splice(0) ?? []).map(({ key, value, timestamp, headers }) => ({
        key: deserialize(serdes.key, key, topic) as Key | null,
        value: deserialize(serdes.value, value, topic) as Value | null,
        timestamp,
        headers,
      }));
    return { readRecords, readKeyValues: () => readRecords().map(({ key, value }) => [key, value]) };
  }

  advanceWallClockTime(durationMs: number): void {
    this.checkOpen();
    this.nowMs += checkWhole('advanceWallClockTime', 'durationMs', durationMs);
    for (const task of this.tasks) {
      task.punctuate();
      this.drain();
    }
  }

  async settle(): Promise<void> {
    for (;;) {
      this.drain();
      const waiting = this.tasks.filter((task) => task.hasCallsRunning);
      if (waiting.length === 0) return;
      await Promise.race(waiting.map((task) => task.callProgress()));
    }
  }

  close(): void {
    if (!this.isClosed) for (const task of this.tasks) task.close();
    this.isClosed = true;
  }

  [Symbol.asyncDispose](): Promise<void> {
    this.close();
    return Promise.resolve();
  }

  private checkOpen(): void {
    if (this.isClosed) throw new StreamsError('INVALID_STATE', 'The test driver is closed.');
  }

  private append({ topic, key, value, timestamp = this.nowMs, headers = [] }: Output, isOutput: boolean): void {
    const offset = this.endOffsets.get(topic) ?? 0;
    this.endOffsets.set(topic, offset + 1);
    const record = { topic, partition: 0, offset, timestamp, key: copyOf(key), value: copyOf(value), headers };
    if (this.readers.has(topic)) this.unread.push(record);
    if (!isOutput) return;
    const records = this.written.get(topic) ?? [];
    this.written.set(topic, records);
    records.push(record);
  }

  private drain(): void {
    this.checkOpen();
    for (let count = 0; count < MAX_RECORDS_PER_CALL; count++) {
      for (const task of this.tasks) {
        do task.work();
        while (task.hasBacklog);
      }
      const record = this.unread.shift();
      if (record === undefined) return;
      this.readers.get(record.topic)?.(record);
    }
    throw new StreamsError(
      'INVALID_STATE',
      `One call made over ${MAX_RECORDS_PER_CALL} records. Does the topology feed itself?`,
    );
  }
}
