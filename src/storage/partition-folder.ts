import type { Timer } from '../ports/clock';
import { asDiskError, type DiskFile } from '../ports/disk';
import type { Host } from '../ports/host';
import { readWholeFile, TEMPORARY_SUFFIX } from '../ports/whole-files';
import { DELETED_SUFFIX, offsetFileName, offsetsOfFiles, TOPIC_ID_FILE } from './file-names';
import type { Reserve } from './reserve';
import { ClosedError, hasFault, SyncFailedError } from './storage-errors';

const MAX_WHOLE_FILE_BYTES = 256 * 1024 * 1024;

/** Only the `exhausted` fault, which comes before the sync is tried, allows another try. */
export async function syncFile(file: DiskFile): Promise<void> {
  file.size(); // Takes a descriptor, if the file has none.
  try {
    await file.sync();
  } catch (error) {
    throw new SyncFailedError(asDiskError(error));
  }
}

/**
 * The files of one log. Once it is closed, every call throws: a new topic may have taken the path,
 * and work that was still under way must not touch that topic's files.
 */
export class PartitionFolder {
  readonly path: string;
  /** True when the folder and its topic id are known to be durable. */
  isEstablished = false;

  private isClosed = false;
  /** A broker that was killed may have left unsynced names too. */
  private hasNewNames = true;
  private startFileName: string | undefined;
  private readonly removals = new Set<Timer>();

  constructor(
    private readonly host: Pick<Host, 'clock' | 'disk' | 'logger'>,
    readonly reserve: Reserve,
    name: string,
  ) {
    this.path = `${reserve.folder}/${name}`;
  }

  checkOpen(): void {
    if (this.isClosed) throw new ClosedError(this.path);
  }

  pathOf(name: string): string {
    this.checkOpen();
    return `${this.path}/${name}`;
  }

  list(): Set<string> {
    this.checkOpen();
    return new Set(this.host.disk.list(this.path).map((entry) => entry.name));
  }

  open(name: string): DiskFile {
    return this.host.disk.open(this.pathOf(name), 'existing');
  }

  /** Keeps the content of a file that exists. The name is durable after `syncNewNames`. */
  create(name: string): DiskFile {
    this.hasNewNames = true;
    return this.reserve.spendOn(() => this.host.disk.open(this.pathOf(name), 'create'));
  }

  read(name: string): Promise<Buffer | undefined> {
    return readWholeFile(this.host.disk, this.pathOf(name), MAX_WHOLE_FILE_BYTES);
  }

  /** Makes `content` the file's, of which the first `keptBytes` are there already. Doesn't sync. */
  write(name: string, content: Buffer, keptBytes = 0): void {
    const file = this.host.disk.open(this.pathOf(name), 'create');
    try {
      file.writeSync(content, keptBytes, content.length - keptBytes, keptBytes);
      file.truncate(content.length);
    } finally {
      file.close();
    }
  }

  /** After a power cut the file holds its old content or the new, whole. */
  async replace(name: string, content: Buffer): Promise<void> {
    const temporaryName = name + TEMPORARY_SUFFIX;
    this.reserve.spendOn(() => this.write(temporaryName, content));
    await this.syncContent(temporaryName);
    this.rename(temporaryName, name);
    await this.sync();
  }

  rename(from: string, to: string): void {
    this.reserve.spendOn(() => this.host.disk.rename(this.pathOf(from), this.pathOf(to)));
  }

  /** Frees the name now, and the bytes later. The file must be closed, and needn't exist. */
  discard(name: string, delayMs = 0): void {
    const deletedName = name.endsWith(DELETED_SUFFIX) ? name : name + DELETED_SUFFIX;
    const path = this.pathOf(deletedName);
    try {
      if (deletedName !== name) this.rename(name, deletedName);
    } catch (error) {
      if (hasFault(error, 'missing')) return;
      throw error;
    }
    const remove = (): void => {
      this.host.disk.remove(path).catch((error: unknown) => {
        this.host.logger.warn("Can't remove a file until the next start", { cause: asDiskError(error).message });
      });
    };
    if (delayMs === 0 || this.reserve.isSpent) {
      remove();
      return;
    }
    const timer = this.host.clock.after(delayMs, () => {
      this.removals.delete(timer);
      remove();
    });
    this.removals.add(timer);
  }

  /** The log start offset is the name of an empty file, so that it can move on a disk with no byte free. */
  findStartOffset(names: Set<string>): number {
    const offset = offsetsOfFiles(names, 'start').at(-1);
    this.startFileName = offset === undefined ? undefined : offsetFileName(offset, 'start');
    return offset ?? 0;
  }

  /** `oldName` is the file that becomes the mark. */
  async markStartOffset(offset: number, oldName = this.startFileName): Promise<void> {
    const name = offsetFileName(offset, 'start');
    if (oldName === undefined) this.create(name).close();
    else if (oldName !== name) this.rename(oldName, name);
    this.startFileName = name;
    await this.sync();
  }

  sync(): Promise<void> {
    return this.syncFolder(this.path);
  }

  /** Makes durable all that a restart needs to find the segments and their topic. One call at a time. */
  async syncNewNames(): Promise<void> {
    if (!this.hasNewNames) return;
    this.hasNewNames = false;
    try {
      if (this.isEstablished) await this.sync();
      else await Promise.all([this.syncContent(TOPIC_ID_FILE), this.sync(), this.syncFolder(this.reserve.folder)]);
    } catch (error) {
      this.hasNewNames = true;
      throw error;
    }
    this.isEstablished = true;
  }

  close(): void {
    this.isClosed = true;
    for (const timer of this.removals) timer.cancel();
  }

  private async syncContent(name: string): Promise<void> {
    const file = this.open(name);
    const synced = syncFile(file);
    file.close();
    await synced;
  }

  private async syncFolder(path: string): Promise<void> {
    this.checkOpen();
    try {
      await this.host.disk.syncFolder(path);
    } catch (error) {
      throw hasFault(error, 'exhausted') ? error : new SyncFailedError(asDiskError(error));
    }
    this.checkOpen();
  }
}
