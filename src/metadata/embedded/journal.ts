import { MillraceError } from '../../base/millrace-error';
import { yieldTurn } from '../../ports/clock';
import { asDiskError, DiskError, type Disk, type DiskFile } from '../../ports/disk';
import type { Host } from '../../ports/host';
import { StoreError } from '../../ports/metadata-store';
import { parentFolder, readWholeFile, TEMPORARY_SUFFIX } from '../../ports/whole-files';
import { decodeJournal, encodeSnapshot, encodeSyncMark, encodeWrite } from './journal-format';
import type { NodeEffect, NodeTree } from './node-tree';

export const COMPACTION_SLACK_BYTES = 1024 * 1024;
const MAX_JOURNAL_BYTES = 1024 * 1024 * 1024;

export type JournalHost = Pick<Host, 'clock' | 'crc32c' | 'disk' | 'logger'>;

export interface JournalOptions {
  readonly folder: string;
  /** Frees what room it can. The write is then tried once more. */
  readonly onDiskFull: () => unknown;
}

export function metadataFolder(dataFolder: string): string {
  return `${dataFolder}/metadata`;
}

export function journalPath(folder: string): string {
  return `${folder}/journal`;
}

/** Where the journal is kept, as a backup, once its nodes have been copied to ZooKeeper. */
export function migratedJournalPath(folder: string): string {
  return `${journalPath(folder)}.migrated`;
}

function cannotOpen(folder: string, error: unknown): MillraceError {
  const { message } = asDiskError(error);
  return new MillraceError('METADATA_UNUSABLE', `Can't use the metadata in ${folder}: ${message}`, { cause: error });
}

/** The nodes of a journal that was synced and then renamed by a migration. Changes nothing. */
export async function readMigratedJournal(folder: string, { disk, crc32c }: JournalHost): Promise<NodeTree> {
  const path = migratedJournalPath(folder);
  return decodeJournal(await readJournalFile(disk, path), path, crc32c).tree;
}

async function readJournalFile(disk: Disk, path: string): Promise<Buffer> {
  const bytes = await readWholeFile(disk, path, MAX_JOURNAL_BYTES);
  if (bytes === undefined) throw new DiskError('missing', `${path} is missing`);
  return bytes;
}

/** The embedded store's file: a snapshot, then the writes made since. One call at a time. */
export class Journal {
  private readonly path: string;
  private file: DiskFile | undefined;
  private endBytes = 0;
  private compactAtBytes = 0;
  /** Once set, we no longer know what the file holds, and only reading it again at the next start can tell. */
  private failure: StoreError | undefined;

  private constructor(
    private readonly options: JournalOptions,
    private readonly host: JournalHost,
  ) {
    this.path = journalPath(options.folder);
  }

  /** After a power cut there is either no journal or one that holds the whole tree. */
  static async create(tree: NodeTree, options: JournalOptions, host: JournalHost): Promise<Journal> {
    const journal = new Journal(options, host);
    try {
      await journal.withRoom(() => host.disk.makeFolder(options.folder));
      await host.disk.syncFolder(parentFolder(options.folder));
      const snapshotBytes = await journal.withRoom(() => journal.replaceWithSnapshot(tree));
      await journal.adoptSnapshot(snapshotBytes);
      return journal;
    } catch (error) {
      journal.close();
      throw cannotOpen(options.folder, error);
    }
  }

  static async open(options: JournalOptions, host: JournalHost): Promise<{ journal: Journal; tree: NodeTree }> {
    const journal = new Journal(options, host);
    try {
      return { journal, tree: await journal.recover() };
    } catch (error) {
      journal.close();
      throw error instanceof MillraceError ? error : cannotOpen(options.folder, error);
    }
  }

  get wantsCompaction(): boolean {
    return this.failure === undefined && this.endBytes >= this.compactAtBytes;
  }

  async append(sequence: number, effects: readonly NodeEffect[]): Promise<void> {
    if (this.failure !== undefined) throw this.failure;
    const record = encodeWrite(sequence, effects, this.host.crc32c);
    try {
      await this.withRoom(() => this.writeRecord(record));
    } catch (error) {
      if (error instanceof StoreError) throw error;
      const { fault, message } = asDiskError(error);
      throw new StoreError(fault === 'failed' || fault === 'missing' ? 'failed' : 'full', message, { cause: error });
    }
    try {
      await this.openFile().sync();
    } catch (error) {
      throw this.fail(error);
    }
    this.endBytes += record.length;
    this.markSynced();
  }

  /** The tree must not change meanwhile. Whatever goes wrong, the file on disk holds every acknowledged write. */
  async compact(tree: NodeTree): Promise<void> {
    let snapshotBytes: number;
    try {
      snapshotBytes = await this.replaceWithSnapshot(tree);
    } catch (error) {
      this.compactAtBytes = this.endBytes + COMPACTION_SLACK_BYTES;
      this.host.logger.warn('Put off compacting the metadata', { cause: asDiskError(error).message });
      return;
    }
    try {
      await this.adoptSnapshot(snapshotBytes);
    } catch (error) {
      this.fail(error);
    }
  }

  close(): void {
    this.file?.close();
    this.file = undefined;
  }

  private openFile(): DiskFile {
    return (this.file ??= this.host.disk.open(this.path, 'existing', 'private'));
  }

  private async recover(): Promise<NodeTree> {
    const { disk, crc32c, logger } = this.host;
    const bytes = await readJournalFile(disk, this.path);
    const { tree, snapshotBytes, endBytes, isMarked } = decodeJournal(bytes, this.path, crc32c);
    this.endBytes = endBytes;
    this.planCompaction(snapshotBytes);
    await disk.remove(this.path + TEMPORARY_SUFFIX);
    if (isMarked) return tree;

    if (bytes.length > endBytes) {
      logger.warn('Dropped a metadata write that a crash cut short', { path: this.path, position: endBytes });
      this.openFile().truncate(endBytes);
    }
    // A killed process may have left its last write, or a rename, in the page cache only.
    await Promise.all([this.openFile().sync(), disk.syncFolder(this.options.folder)]);
    this.markSynced();
    return tree;
  }

  private async withRoom<T>(write: () => T | Promise<T>): Promise<T> {
    try {
      return await write();
    } catch (error) {
      if (!(error instanceof DiskError) || error.fault !== 'full') throw error;
      await this.options.onDiskFull();
      return await write();
    }
  }

  private writeRecord(record: Buffer): void {
    try {
      this.openFile().writeSync(record, 0, record.length, this.endBytes);
    } catch (error) {
      if (asDiskError(error).fault !== 'exhausted') this.dropPartialRecord();
      throw error;
    }
  }

  private dropPartialRecord(): void {
    try {
      this.openFile().truncate(this.endBytes);
    } catch (error) {
      throw this.fail(error);
    }
    this.markSynced();
  }

  private markSynced(): void {
    const mark = encodeSyncMark(this.host.crc32c);
    try {
      this.openFile().writeSync(mark, 0, mark.length, this.endBytes);
    } catch (error) {
      // The writes are safe without it; the next start syncs once more.
      this.host.logger.debug('Left the metadata without its sync mark', { cause: asDiskError(error).message });
    }
  }

  /** Returns its size. If it throws, the journal is as it was. */
  private async replaceWithSnapshot(tree: NodeTree): Promise<number> {
    const { disk } = this.host;
    const temporaryPath = this.path + TEMPORARY_SUFFIX;
    try {
      const sizeBytes = await this.writeSnapshot(tree, temporaryPath);
      this.close();
      disk.rename(temporaryPath, this.path);
      return sizeBytes;
    } catch (error) {
      await disk.remove(temporaryPath);
      throw error;
    }
  }

  private async writeSnapshot(tree: NodeTree, path: string): Promise<number> {
    const { disk, clock, crc32c } = this.host;
    const file = disk.open(path, 'create', 'private');
    let sizeBytes = 0;
    try {
      file.truncate(0);
      for (const slice of encodeSnapshot(tree, crc32c)) {
        file.writeSync(slice, 0, slice.length, sizeBytes);
        sizeBytes += slice.length;
        await yieldTurn(clock);
      }
      await file.sync();
      return sizeBytes;
    } finally {
      file.close();
    }
  }

  private async adoptSnapshot(snapshotBytes: number): Promise<void> {
    await this.host.disk.syncFolder(this.options.folder);
    this.endBytes = snapshotBytes;
    this.planCompaction(snapshotBytes);
    this.markSynced();
  }

  /** Waiting for the file to double keeps the cost of compacting in step with the bytes written. */
  private planCompaction(snapshotBytes: number): void {
    this.compactAtBytes = snapshotBytes * 2 + COMPACTION_SLACK_BYTES;
  }

  private fail(error: unknown): StoreError {
    const { message } = asDiskError(error);
    this.host.logger.error('The metadata takes no more changes: check the disk, then restart', { cause: message });
    this.failure = new StoreError('failed', message, { cause: error });
    return this.failure;
  }
}
