import { MillraceError } from '../base/millrace-error';
import { asDiskError, DiskError, type FolderLock } from '../ports/disk';
import type { Host } from '../ports/host';
import { parentFolder } from '../ports/whole-files';
import { readFolderMeta, writeFolderMeta } from './folder-meta';
import { Reserve } from './reserve';

type FolderHost = Pick<Host, 'clock' | 'disk' | 'logger' | 'random'>;

/** For a disk error that stops a start or a command. Any other error is returned as it is. */
export function explainDiskError(error: unknown): unknown {
  if (!(error instanceof DiskError)) return error;
  const advice = {
    full: 'Free some space on that disk.',
    exhausted: 'Raise the limit on open files (ulimit -n).',
    missing: 'Check the path.',
    failed: 'Check that the path is a folder, that this user can write to it, and that its disk is healthy.',
  }[error.fault];
  return new MillraceError('DATA_FOLDER_UNUSABLE', `${error.message}. ${advice}`, { cause: error });
}

export function lockFolder(reserve: Reserve, { disk }: Pick<Host, 'disk'>): FolderLock {
  const lock = reserve.spendOn(() => disk.tryLock(reserve.folder));
  if (lock !== undefined) return lock;
  const message = `The data folder ${reserve.folder} is locked by another broker. Stop that one, or use another folder.`;
  throw new MillraceError('DATA_FOLDER_LOCKED', message);
}

/** The folders of `log.dirs`: locked, and known to be this broker's. */
export class DataFolders {
  /** One for each path, in the same order. */
  readonly reserves: readonly Reserve[];

  private readonly locks: FolderLock[] = [];
  private readonly clusterIdByPath = new Map<string, string>();

  private constructor(
    readonly paths: readonly string[],
    private readonly brokerId: number,
    private readonly host: FolderHost,
  ) {
    this.reserves = paths.map((path) => new Reserve(path, host));
  }

  /** Makes the folders that are missing. Rejects with a MillraceError, and then holds no lock. */
  static async open(paths: readonly string[], brokerId: number, host: FolderHost): Promise<DataFolders> {
    const folders = new DataFolders([...new Set(paths)], brokerId, host);
    try {
      for (const reserve of folders.reserves) await folders.take(reserve);
      for (const reserve of folders.reserves) reserve.keep();
    } catch (error) {
      folders.close();
      throw explainDiskError(error);
    }
    return folders;
  }

  /** Undefined while all the folders are new. */
  get clusterId(): string | undefined {
    return [...this.clusterIdByPath.values()][0];
  }

  /** Durably marks the new folders as this cluster's. Call it before any log is created. */
  async claim(clusterId: string): Promise<void> {
    this.checkAllBelongTo(clusterId, 'the metadata');
    const { disk } = this.host;
    for (const path of this.paths.filter((each) => !this.clusterIdByPath.has(each))) {
      try {
        await Promise.all([
          writeFolderMeta(disk, path, { clusterId, brokerId: this.brokerId }),
          this.syncParents(path),
        ]);
      } catch (error) {
        throw explainDiskError(error);
      }
      this.clusterIdByPath.set(path, clusterId);
    }
  }

  /** For whoever met a full disk at a path inside a data folder. True when room was freed, so another try may work. */
  releaseReserve(path: string): boolean {
    return this.reserves.find((reserve) => `${path}/`.startsWith(`${reserve.folder}/`))?.release() ?? false;
  }

  close(): void {
    for (const reserve of this.reserves) reserve.close();
    for (const lock of this.locks.splice(0)) lock.release();
  }

  private async take(reserve: Reserve): Promise<void> {
    const { disk } = this.host;
    const path = reserve.folder;
    disk.makeFolder(path);
    this.locks.push(lockFolder(reserve, this.host));
    const meta = await readFolderMeta(disk, path);
    if (meta === undefined) return;
    if (meta.brokerId !== this.brokerId) {
      throw new MillraceError(
        'DATA_FOLDER_UNUSABLE',
        `${path} belongs to broker ${meta.brokerId}, and this is broker ${this.brokerId}. ` +
          `Set broker.id to ${meta.brokerId}, or log.dirs to another folder.`,
      );
    }
    this.checkAllBelongTo(meta.clusterId, path);
    this.clusterIdByPath.set(path, meta.clusterId);
  }

  private checkAllBelongTo(clusterId: string, source: string): void {
    for (const [path, ownId] of this.clusterIdByPath) {
      if (ownId === clusterId) continue;
      const message = `${path} belongs to cluster ${ownId}, but ${source} to cluster ${clusterId}. Check log.dirs.`;
      throw new MillraceError('CLUSTER_MISMATCH', message);
    }
  }

  /** Any of them may be new. One that we may not open isn't ours, and so isn't new. */
  private async syncParents(path: string): Promise<void> {
    const parents: string[] = [];
    for (let child = path; parentFolder(child) !== child; child = parentFolder(child))
      parents.push(parentFolder(child));
    await Promise.all(parents.map((parent) => this.host.disk.syncFolder(parent).catch(asDiskError)));
  }
}
