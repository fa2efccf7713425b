import { resolve } from 'node:path';
import type { Serde } from '../client/api/serde';
import { SystemClock } from '../platform/clock';
import { stderrLogger } from '../platform/logger';
import { openStateFolder } from '../platform/state/state-folder';
import type * as Running from '../streams/api/application';
import type * as Dsl from '../streams/api/dsl';
import type * as Testing from '../streams/api/test-driver';
import type * as Windows from '../streams/api/windows';
import { Builder } from '../streams/dsl/builder';
import * as windows from '../streams/dsl/windows';
import { Application } from '../streams/runtime/application';
import { CALLER, clientOptionsOf } from '../streams/runtime/settings';
import { StreamsClient } from '../streams/runtime/streams-client';
import { TestDriver } from '../streams/test-driver';
import { surroundingsOf } from './client-surroundings';

export type {
  KeyLocation,
  RestoreProgress,
  StreamsConsumerOptions,
  StreamsMetrics,
  StreamsOptions,
  StreamsProducerOptions,
  StreamsState,
} from '../streams/api/application';
export type {
  AsyncOptions,
  BranchedKStream,
  Consumed,
  GlobalKTable,
  Grouped,
  KGroupedStream,
  KGroupedTable,
  KStream,
  KTable,
  Materialized,
  Produced,
  SessionWindowedKStream,
  StreamJoined,
  TimeWindowedKStream,
  Topology,
  WindowMaterialized,
} from '../streams/api/dsl';
export type * from '../streams/api/processing';
export type * from '../streams/api/processors';
export type * from '../streams/api/stores';
export type { TestDriverOptions, TestInputTopic, TestOutputTopic } from '../streams/api/test-driver';
export type { Window, Windowed } from '../streams/api/windows';
export { StreamsError, type StreamsErrorCode } from '../streams/streams-error';

export type Streams = Running.Streams;
export const Streams: new (topology: Dsl.Topology, options: Running.StreamsOptions) => Streams =
  class Streams extends Application {
    constructor(topology: Dsl.Topology, options: Running.StreamsOptions) {
      const clientOptions = clientOptionsOf(options);
      const [fromFile, host] = surroundingsOf(CALLER, clientOptions);
      super(topology, options, {
        host,
        client: new StreamsClient(clientOptions, fromFile, host),
        openStateFolder: (stateDir, applicationId) => openStateFolder(resolve(stateDir, applicationId), host.logger),
      });
    }
  };

export type StreamsBuilder = Dsl.StreamsBuilder;
export const StreamsBuilder: new () => StreamsBuilder = Builder as unknown as new () => StreamsBuilder;

export type TimeWindows = Windows.TimeWindows;
export const TimeWindows: Windows.TimeWindowsFactory = windows.timeWindowsFactory;
export type SlidingWindows = Windows.SlidingWindows;
export const SlidingWindows: Windows.SlidingWindowsFactory = windows.slidingWindowsFactory;
export type SessionWindows = Windows.SessionWindows;
export const SessionWindows: Windows.SessionWindowsFactory = windows.sessionWindowsFactory;
export type JoinWindows = Windows.JoinWindows;
export const JoinWindows: Windows.JoinWindowsFactory = windows.joinWindowsFactory;
export type EmitStrategy = Windows.EmitStrategy;
export const EmitStrategy: Windows.EmitStrategyFactory = windows.emitStrategyFactory;

/** For the keys of a windowed table's topic, as Java writes them. Leave the size out for sessions. */
export const windowedSerde: <Key>(keys: Serde<Key, NoInfer<Key>>, sizeMs?: number) => Serde<Windows.Windowed<Key>> =
  windows.windowedSerde;

export type TopologyTestDriver = Testing.TopologyTestDriver;
export const TopologyTestDriver: new (
  topology: Dsl.Topology,
  options?: Testing.TestDriverOptions,
) => TopologyTestDriver = class TopologyTestDriver extends TestDriver {
  constructor(topology: Dsl.Topology, options: Testing.TestDriverOptions = {}) {
    super(topology, options, { clock: new SystemClock(), logger: stderrLogger('error') });
  }
};
