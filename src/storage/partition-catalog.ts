import { JobLimiter } from '../base/job-limiter';
import { MillraceError } from '../base/millrace-error';
import { asDiskError, DiskError } from '../ports/disk';
import {
  CHECKPOINT_FILE,
  FLUSH_MARK_FILE,
  isDeletedFolderName,
  isLogFileName,
  mayHoldRecords,
  parsePartitionFolderName,
  partitionFolderName,
  retiredFolderName,
  TOPIC_ID_FILE,
  type FolderFate,
} from './file-names';
import type { LogIdentity } from './log';
import type { StorageHost } from './log-context';
import { PartitionFolder } from './partition-folder';
import type { Reserve } from './reserve';
import { readTopicId } from './topic-id-file';

const PARALLEL_REMOVALS = 2;

export interface FoundPartition {
  readonly identity: LogIdentity;
  readonly folder: PartitionFolder;
  readonly names: Set<string>;
}

/** The partition folders in one data folder, as names: finds, makes and retires them. */
export class PartitionCatalog {
  private readonly removals = new Set<Promise<void>>();
  private readonly removalJobs = new JobLimiter(PARALLEL_REMOVALS);
  private isStopping = false;

  constructor(
    readonly reserve: Reserve,
    private readonly host: StorageHost,
  ) {}

  get path(): string {
    return this.reserve.folder;
  }

  /** The names that may be partitions. Also finishes the removals that a stop interrupted. */
  async findNames(): Promise<string[]> {
    const folders = this.host.disk.list(this.path).filter((entry) => entry.isFolder);
    const names = folders.map((entry) => entry.name);
    const deleted = names.filter(isDeletedFolderName);
    // Or a power cut could bring back the old name, with half of the files.
    if (deleted.length > 0) await this.host.disk.syncFolder(this.path);
    for (const name of deleted) this.removeInBackground(name);
    return names.filter((name) => parsePartitionFolderName(name) !== undefined);
  }

  /** Undefined when the folder holds no log. */
  async identify(name: string): Promise<FoundPartition | undefined> {
    const parsed = parsePartitionFolderName(name);
    if (parsed === undefined) return undefined;
    const folder = new PartitionFolder(this.host, this.reserve, name);
    const names = folder.list();
    // Neither file is written before the topic id is durable.
    folder.isEstablished = names.has(CHECKPOINT_FILE) || names.has(FLUSH_MARK_FILE);
    const topicId = await readTopicId(folder);
    if (topicId !== undefined) return { identity: { ...parsed, topicId }, folder, names };
    if (folder.isEstablished) {
      throw new MillraceError(
        'DATA_FOLDER_UNUSABLE',
        `${folder.pathOf(TOPIC_ID_FILE)} is missing or damaged. Copy it from another partition of the topic, ` +
          `or move the partition's folder away to start without its records.`,
      );
    }
    // A power cut came before the first flush, unless the folder is someone else's.
    const segments = [...names].filter(mayHoldRecords).map((file) => folder.pathOf(file));
    if (segments.some((path) => this.host.disk.stat(path)?.size !== 0)) await this.retire(name, 'stray');
    else if ([...names].every((file) => isLogFileName(file) || mayHoldRecords(file))) await this.retire(name, 'delete');
    return undefined;
  }

  make({ topic, partition }: LogIdentity): PartitionFolder {
    const { disk } = this.host;
    const folder = new PartitionFolder(this.host, this.reserve, partitionFolderName(topic, partition));
    // Where names ignore case, it may be another topic's.
    if (disk.stat(folder.path) !== undefined) throw new DiskError('failed', `Can't create ${folder.path}: it exists`);
    this.reserve.spendOn(() => disk.makeFolder(folder.path));
    return folder;
  }

  /** The name is free when the call returns, and durably so when it resolves. All its files must be closed. */
  async retire(name: string, fate: FolderFate): Promise<void> {
    const { disk, logger, random } = this.host;
    const newName = retiredFolderName(name, fate, random);
    const newPath = `${this.path}/${newName}`;
    this.reserve.spendOn(() => disk.rename(`${this.path}/${name}`, newPath));
    if (fate === 'stray') logger.warn('Set aside a log that belongs to no known topic', { keptAs: newPath });
    if (fate === 'damaged') logger.warn('Set aside a damaged log', { keptAs: newPath });
    await disk.syncFolder(this.path);
    if (fate === 'delete') this.removeInBackground(newName);
  }

  /** Waits for those under way. The rest are left to the next start, so that a stop is quick. */
  async stopRemovals(): Promise<void> {
    this.isStopping = true;
    await Promise.all(this.removals);
  }

  private removeInBackground(name: string): void {
    const removal = this.removalJobs
      .run(async () => {
        if (!this.isStopping) await this.host.disk.remove(`${this.path}/${name}`);
      })
      .catch((error: unknown) => {
        this.host.logger.warn("Can't remove a deleted log until the next start", { cause: asDiskError(error).message });
      })
      .finally(() => this.removals.delete(removal));
    this.removals.add(removal);
  }
}
