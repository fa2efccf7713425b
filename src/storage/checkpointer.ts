import { encodeCheckpoint } from './checkpoint';
import { CHECKPOINT_FILE, EPOCHS_FILE, offsetFileName } from './file-names';
import type { LogState } from './log-state';
import { encodeSnapshot } from './producer-snapshot';

/** What the files beside the last checkpoint hold. */
export interface SavedHistory {
  readonly snapshotName?: string | undefined;
  readonly epochsText?: string | undefined;
}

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
  async write(): Promise<void> {
    const { state } = this;
    const { folder, host } = state.context;
    while (true) {
      const unloaded = state.segments.find((segment) => segment.mustLoadToSave);
      if (unloaded === undefined) break;
      await unloaded.loadIndex();
    }

    // No await in here: all of these describe the same moment.
    const { revision } = state.context;
    const hasProducers = state.producers.byId.size > 0;
    const segments = state.segments.map((segment) => segment.save());
    const snapshot = hasProducers ? encodeSnapshot(state.producers, host.crc32c) : undefined;
    const snapshotName = snapshot && offsetFileName(state.endOffset, 'snapshot');
    const epochsText = state.epochs.format();

    await this.flush();
    if (snapshot && snapshotName) await folder.replace(snapshotName, snapshot);
    if (epochsText !== this.saved.epochsText) await folder.replace(EPOCHS_FILE, Buffer.from(epochsText));
    await folder.replace(CHECKPOINT_FILE, encodeCheckpoint({ hasProducers, segments }, host.crc32c));

    const oldSnapshotName = this.saved.snapshotName;
    this.saved = { snapshotName, epochsText };
    this.savedRevision = revision;
    if (oldSnapshotName !== undefined && oldSnapshotName !== snapshotName) folder.discard(oldSnapshotName);
  }
}
