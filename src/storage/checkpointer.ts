import { required } from '../base/assert';
import { encodeCheckpoint } from './checkpoint';
import { CHECKPOINT_FILE, EPOCHS_FILE, offsetFileName } from './file-names';
import type { LogState } from './log-state';
import { encodeSnapshot } from './producer-snapshot';

/** What the files beside the last checkpoint hold. */
export interface SavedHistory {
  readonly snapshotName?: string | undefined;
  readonly epochsText?: string | undefined;
}

/** A log as a checkpoint describes it: as it is, or as a truncation will leave it. */
type LogOutline = Pick<LogState, 'segments' | 'producers' | 'committed'>;

/** Moves a log's recovery point. */
export class Checkpointer {
  private savedRevision = 0;

  constructor(
    private readonly state: LogState,
    private saved: SavedHistory,
    private readonly flush: () => Promise<void>,
  ) {}

  get isBehind(): boolean {
    return this.savedRevision !== this.state.context.revision;
  }

  /** Appends go on meanwhile. One call at a time. */
  async write(outline: LogOutline = this.state): Promise<void> {
    const { context, epochs } = this.state;
    const { folder, host } = context;
    while (true) {
      const unloaded = outline.segments.find((segment) => segment.mustLoadToSave);
      if (unloaded === undefined) break;
      await unloaded.loadIndex();
    }

    // No await in here: all of these describe the same moment.
    const { revision } = context;
    const { endOffset, endByte } = required(outline.segments.at(-1), "a log's last segment");
    const hasProducers = !outline.producers.isEmpty;
    const checkpoint = {
      hasProducers,
      highWatermark: outline.committed.offset,
      uncommittedBytes: endByte - outline.committed.byte,
      cleaning: this.state.cleaning,
      segments: outline.segments.map((segment) => segment.save()),
    };
    const snapshot = hasProducers ? encodeSnapshot(outline.producers, host.crc32c) : undefined;
    const snapshotName = snapshot && offsetFileName(endOffset, 'snapshot');
    // Those that a truncation will drop too: the old checkpoint needs them, and a start ignores any past its own.
    const epochsText = epochs.format();

    await this.flush();
    if (snapshot && snapshotName) await folder.replace(snapshotName, snapshot);
    if (epochsText !== this.saved.epochsText) await folder.replace(EPOCHS_FILE, Buffer.from(epochsText));
    this.saved = { ...this.saved, epochsText };
    await folder.replace(CHECKPOINT_FILE, encodeCheckpoint(checkpoint, host.crc32c));

    const oldSnapshotName = this.saved.snapshotName;
    this.saved = { snapshotName, epochsText };
    this.savedRevision = revision;
    if (oldSnapshotName !== undefined && oldSnapshotName !== snapshotName) folder.discard(oldSnapshotName);
  }

  /** For when the checkpoint and its files have been removed. */
  forgetSaved(): void {
    this.saved = {};
  }
}
