import { required } from '../../base/assert';
import { isObject } from '../../client/arguments';
import type { KeyValueFile } from '../../ports/key-value-store';
import { ByteStore } from '../state/byte-store';
import type { KeyedStore } from '../state/keyed-store';
import { typedStore } from '../state/store-views';
import { StreamsError } from '../streams-error';
import { changelogName, type StoreSpec } from '../topology/graph';
import type { RuntimeParts } from './parts';
import { TOMBSTONE_RETENTION_MS } from './topics';

const CHECKPOINT_VERSION = 1;
/** The other half is for the restore itself, and for clocks that differ. */
const MAX_CHECKPOINT_AGE_MS = TOMBSTONE_RETENTION_MS / 2;

interface Checkpoint {
  readonly version: number;
  /** A topic of the same name that was made anew, as by a reset, has another. */
  readonly topicId: string;
  /** The next to read, by partition. */
  readonly offsets: Readonly<Record<number, number>>;
  /** The file lacks no deletion from before this time. */
  readonly asOfMs: number;
}

interface Bounds {
  readonly partition: number;
  readonly start: number;
  readonly end: number;
}

/** A store, and how much of its topic it holds: one partition of its changelog, or all of a global table's topic. */
export class LocalStore {
  readonly store: KeyedStore;
  /** The next to read, by partition. */
  readonly offsets = new Map<number, number>();
  /** Where the partitions ended when it was opened. */
  readonly endOffsets = new Map<number, number>();
  asOfMs: number;
  private savedOffsets = '';

  constructor(
    spec: StoreSpec,
    private readonly file: KeyValueFile | undefined,
    private readonly parts: RuntimeParts,
  ) {
    const topic = changelogName(spec, parts.settings.applicationId);
    this.store = typedStore(spec, new ByteStore(topic, spec.type !== 'key-value', file));
    this.asOfMs = parts.host.clock.nowMs();
  }

  static async open(spec: StoreSpec, taskId: string, parts: RuntimeParts): Promise<LocalStore> {
    const file =
      spec.storage === 'disk' ? await required(parts.folder, 'the state folder').open(taskId, spec.name) : undefined;
    return new LocalStore(spec, file, parts);
  }

  get topic(): string {
    return this.store.bytes.topic;
  }

  /** Goes on from the checkpoint if that can be trusted, and otherwise empties the file. */
  async position(bounds: readonly Bounds[]): Promise<void> {
    const checkpoint = this.readCheckpoint();
    const isRecent = checkpoint !== undefined && this.asOfMs - checkpoint.asOfMs < MAX_CHECKPOINT_AGE_MS;
    const reason = checkpoint && this.doubtAbout(checkpoint, isRecent, bounds);
    const isTrusted = checkpoint !== undefined && reason === undefined;
    if (reason !== undefined) {
      const fields = { store: this.store.spec.name, topic: this.topic, reason };
      this.parts.host.logger.warn('A store will be rebuilt from its topic', fields);
    }
    if (!isTrusted) await this.file?.clear();
    else if (isRecent) this.asOfMs = checkpoint.asOfMs;
    for (const { partition, start, end } of bounds) {
      this.offsets.set(partition, isTrusted ? (checkpoint.offsets[partition] ?? 0) : start);
      this.endOffsets.set(partition, end);
    }
    this.savedOffsets = isTrusted ? [...this.offsets].join() : '';
  }

  /** All that it holds must be committed, and it must not be written to meanwhile. */
  async save(): Promise<void> {
    const offsets = [...this.offsets].join();
    if (offsets === this.savedOffsets && this.store.bytes.cachedBytes === 0) return;
    const { topicId, asOfMs } = this;
    const checkpoint: Checkpoint = {
      version: CHECKPOINT_VERSION,
      topicId,
      offsets: Object.fromEntries(this.offsets),
      asOfMs,
    };
    await this.store.bytes.checkpoint(JSON.stringify(checkpoint));
    this.savedOffsets = offsets;
  }

  async close(): Promise<void> {
    await this.file?.close();
  }

  private get topicId(): string {
    return required(this.parts.topics.get(this.topic), "a store's topic").topicId;
  }

  private doubtAbout(
    { topicId, offsets }: Checkpoint,
    isRecent: boolean,
    bounds: readonly Bounds[],
  ): string | undefined {
    if (topicId !== this.topicId) return 'its topic was made anew';
    for (const { partition, start, end } of bounds) {
      const offset = offsets[partition] ?? 0;
      if (offset < start || offset > end) return `partition ${partition} no longer has offset ${offset}`;
      // What follows an old checkpoint may be just its transaction's marker.
      if (!isRecent && end - offset > 1) return 'its checkpoint is so old that deletions may have been compacted away';
    }
    return undefined;
  }

  private readCheckpoint(): Checkpoint | undefined {
    let fields: unknown;
    try {
      fields = JSON.parse(this.file?.checkpoint ?? '');
    } catch {
      return undefined;
    }
    if (!isObject(fields)) return undefined;
    if (Number(fields.version) > CHECKPOINT_VERSION) {
      const problem = `A newer Millrace wrote the store ${this.store.spec.name}.`;
      throw new StreamsError('NEWER_FORMAT', `${problem} Upgrade, or delete the state folder to have it restored.`);
    }
    return isObject(fields.offsets) ? (fields as unknown as Checkpoint) : undefined;
  }
}
