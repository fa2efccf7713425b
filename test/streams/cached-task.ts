import type { ProcessingOptions } from '../../src/entry/streams';
import { silentLogger } from '../../src/ports/logger';
import { ByteStore } from '../../src/streams/state/byte-store';
import { toBuffer, toByteString } from '../../src/streams/state/byte-strings';
import { typedStore } from '../../src/streams/state/store-views';
import type { Output } from '../../src/streams/task/sink';
import { Task, type TaskParts } from '../../src/streams/task/task';
import { changelogName } from '../../src/streams/topology/graph';
import { BuiltTopology, type SubTopology } from '../../src/streams/topology/topology';
import { topologyOf, type Build } from './driven';

interface Surroundings {
  /** What earlier tasks sent. The stores are restored from it, and this task adds to it. */
  sent?: Output[];
  subTopologyId?: number;
  options?: ProcessingOptions;
}

/** Its stores are restored from `sent`, which it adds to. */
export function restoredTask(subTopology: SubTopology, sent: Output[], parts: Partial<TaskParts>) {
  const stores = new Map(
    subTopology.stores.map((spec) => {
      const bytes = new ByteStore(changelogName(spec, 'app'), spec.type !== 'key-value');
      for (const { key, value } of sent.filter(({ topic }) => topic === bytes.topic)) {
        bytes.restore(toByteString(key!), value === null ? null : toByteString(value));
      }
      return [spec.name, typedStore(spec, bytes)];
    }),
  );
  const task = new Task({
    applicationId: 'app',
    subTopology,
    partition: 0,
    stores,
    options: {},
    mayCache: true,
    streamTimeMs: -1,
    logger: silentLogger,
    send: (output) => void sent.push(output),
    partitionCountOf: () => 4,
    wallClockMs: () => 0,
    isCaughtUp: () => true,
    ...parts,
  });
  let fedCount = 0;
  const finishBacklog = () => {
    while (task.hasBacklog) task.work();
  };
  const feed = (key: Output['key'], value: Output['value'], timestamp = 0, topic = 'in', offset = fedCount++) => {
    const fields = { key: key === null ? null : toBuffer(key), value: value === null ? null : toBuffer(value) };
    task.process(task.decode({ ...fields, topic, partition: 0, offset, timestamp, headers: [] })!);
  };
  return { task, stores, feed, finishBacklog };
}

/** One task as an application runs it: with its caches, and doing only what it is told to. */
export function cachedTask(build: Build, { sent = [], subTopologyId = 0, options = {} }: Surroundings = {}) {
  const subTopology = BuiltTopology.from('test', topologyOf(build)).subTopologies[subTopologyId]!;
  const world = { nowMs: 0, isCaughtUp: true };
  const restored = restoredTask(subTopology, sent, {
    options,
    wallClockMs: () => world.nowMs,
    isCaughtUp: () => world.isCaughtUp,
  });
  let readCount = sent.length;
  /** What went to `out` since the last call. */
  const read = () =>
    sent
      .slice(readCount, (readCount = sent.length))
      .filter(({ topic }) => topic === 'out')
      .map(({ key, value }) => `${String(key)}=${String(value)}`);
  restored.finishBacklog();
  return { ...restored, sent, world, read };
}

/** As the runtime does before a commit. */
export async function prepareCommit(task: Task) {
  await task.settle();
  task.logChanges();
}
