import { required } from '../../base/assert';
import type { PartitionOffset } from '../../client/api/common';
import type { Cursor } from '../../client/consumer/cursor';
import { seek } from '../../client/consumer/cursors';
import type { DirectReader } from '../../client/consumer/direct-reader';
import { nameOf } from '../../client/partitions';
import { toByteString } from '../state/byte-strings';
import type { KeyedStore } from '../state/keyed-store';
import { StreamsError } from '../streams-error';
import type { Output } from '../task/sink';
import { Task } from '../task/task';
import { topicName } from '../topology/graph';
import type { SubTopology } from '../topology/topology';
import { taskIdOf } from './group-assignor';
import { Inputs } from './inputs';
import { LocalStore } from './local-store';
import type { RuntimeParts } from './parts';
import { persistently, StoreReader } from './store-reader';
import { partitionsChanged } from './topics';

/** A committed offset's metadata: this, and then the task's stream time. */
const METADATA_PREFIX = 'millrace-streams:1:';
const ANY_VERSION = /^millrace-streams:\d+:/;

function streamTimeIn({ metadata = '', ...partition }: PartitionOffset): number {
  if (metadata.startsWith(METADATA_PREFIX)) return Number(metadata.slice(METADATA_PREFIX.length)) || 0;
  if (!ANY_VERSION.test(metadata)) return -1;
  throw new StreamsError(
    'NEWER_FORMAT',
    `A newer Millrace committed the offset of ${nameOf(partition)}. Upgrade this instance.`,
  );
}

/** A task on this instance, from its assignment until it moves or its work is thrown away. */
export class TaskRun {
  readonly id: string;
  readonly inputs: Inputs;
  readonly locals: LocalStore[] = [];
  /** Set by `begin`. */
  task: Task | undefined;
  isRestored = false;
  isClosed = false;
  /** Where the work since the last commit began, by topic. */
  private readonly committed = new Map<string, number>();
  private streamTimeMs = -1;
  private restoring: Promise<unknown> | undefined;
  private readonly stopping = new AbortController();

  constructor(
    readonly subTopology: SubTopology,
    readonly partition: number,
    readonly cursors: readonly Cursor[],
    private readonly parts: RuntimeParts,
  ) {
    this.id = taskIdOf(subTopology.id, partition);
    this.inputs = new Inputs(cursors, parts.settings.maxTaskIdleMs);
  }

  get isRestoring(): boolean {
    return this.restoring !== undefined && !this.isRestored;
  }

  get mayBegin(): boolean {
    return this.isRestored && this.task === undefined && this.inputs.positions.length === this.cursors.length;
  }

  /** What a commit would store. */
  get offsets(): PartitionOffset[] {
    const streamTimeMs = this.task?.streamTimeMs ?? -1;
    const metadata = streamTimeMs < 0 ? '' : METADATA_PREFIX + String(streamTimeMs);
    return this.inputs.positions.map((position) => ({ ...position, metadata }));
  }

  get hasUncommitted(): boolean {
    return (
      this.cursors.some(({ topic, stream }) => stream !== undefined && stream.position !== this.committed.get(topic)) ||
      this.locals.some(({ store }) => store.bytes.unloggedBytes > 0)
    );
  }

  /** In the background. `onEnd` gets the error, if there was one. */
  restore(reader: DirectReader, memoryBytes: number, onEnd: (failure?: { error: unknown }) => void): void {
    this.restoring ??= this.load(reader, memoryBytes).then(
      () => onEnd(),
      (error: unknown) => this.stopping.signal.aborted || onEnd({ error }),
    );
  }

  begin(globalStores: readonly KeyedStore[], send: (output: Output) => void): void {
    const { subTopology, partition, streamTimeMs, inputs } = this;
    const { settings, host, topics } = this.parts;
    const stores = [...globalStores, ...this.locals.map(({ store }) => store)];
    this.noteCommitted(inputs.positions);
    this.task = new Task({
      subTopology,
      partition,
      streamTimeMs,
      send,
      applicationId: settings.applicationId,
      options: settings.options,
      mayCache: settings.mayCache,
      logger: host.logger,
      stores: new Map(stores.map((store) => [store.spec.name, store])),
      partitionCountOf: (topic) => required(topics.get(topic), 'a topic').partitionCount,
      wallClockMs: () => host.clock.nowMs(),
      isCaughtUp: () => inputs.isCaughtUp,
    });
  }

  noteCommitted(offsets: readonly PartitionOffset[]): void {
    for (const { topic, offset } of offsets) this.committed.set(topic, offset);
  }

  /** Straight after a commit. */
  async save(changelogEnds: ReadonlyMap<string, ReadonlyMap<number, number>>): Promise<void> {
    const { partition } = this;
    for (const local of this.locals) {
      const end = changelogEnds.get(local.topic)?.get(partition) ?? 0;
      local.offsets.set(partition, Math.max(end, local.offsets.get(partition) ?? 0));
      local.asOfMs = this.parts.host.clock.nowMs();
      await local.save();
    }
  }

  /** What isn't saved is dropped, and the cursors go back to the last commit. */
  async close(): Promise<void> {
    this.isClosed = true;
    this.stopping.abort();
    this.task?.close();
    for (const cursor of this.cursors) {
      const offset = this.committed.get(cursor.topic);
      if (offset !== undefined && cursor.isOpen && cursor.handedOut?.offset !== offset) seek(cursor, offset);
    }
    await this.restoring;
    for (const local of this.locals) await local.close();
  }

  /** The offsets come first. They wait for the last owner's transaction, and only then is its changelog complete. */
  private async load(reader: DirectReader, memoryBytes: number): Promise<void> {
    const { parts, partition, subTopology } = this;
    const { signal } = this.stopping;
    this.checkPartition();
    this.startAt(await persistently(() => reader.committed(this.cursors, { signal }), parts));
    for (const spec of subTopology.stores) this.locals.push(await LocalStore.open(spec, this.id, parts));
    const storeReader = new StoreReader(
      this.locals,
      ({ store }, { key, value }) => store.bytes.restore(toByteString(key ?? ''), value && toByteString(value)),
      memoryBytes,
      parts,
      signal,
    );
    try {
      await storeReader.restore(({ topic }) => [{ topic, partition }]);
      await storeReader.save();
    } finally {
      await storeReader.close();
    }
    this.isRestored = true;
  }

  private checkPartition(): void {
    const { partition, parts } = this;
    const grown = this.cursors.find(({ topic }) => partition >= (parts.topics.get(topic)?.partitionCount ?? 0));
    const hasState = parts.topology.subTopologies.some(({ stores }) => stores.length > 0);
    if (grown !== undefined && hasState) {
      throw partitionsChanged(`The topic ${grown.topic} has more partitions than when this instance started.`);
    }
  }

  private startAt(committed: readonly PartitionOffset[]): void {
    const { applicationId } = this.parts.settings;
    this.stopping.signal.throwIfAborted();
    this.streamTimeMs = Math.max(-1, ...committed.map(streamTimeIn));
    for (const cursor of this.cursors) {
      const { offset, leaderEpoch = -1 } = committed.find(({ topic }) => topic === cursor.topic) ?? {};
      const isInternal = this.subTopology.sourceTopics.some(
        (ref) => ref.isInternal && topicName(ref, applicationId) === cursor.topic,
      );
      if (offset !== undefined && cursor.handedOut?.offset !== offset) cursor.moveTo(offset, leaderEpoch);
      // Whatever autoOffsetReset says, all of it is ours to read.
      else if (offset === undefined && isInternal) seek(cursor, 'earliest');
    }
  }
}
