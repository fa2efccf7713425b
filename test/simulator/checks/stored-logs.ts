import { offsetFileName, offsetsOfFiles, TOPIC_ID_FILE } from '../../../src/storage/file-names';
import type { DiskOperation, FakeDisk } from '../../support/fake-disk';
import { DATA_FOLDER, type Machine } from '../world/machine';
import { Signal } from '../world/signal';
import { wholeBatchesIn, type Batch } from './batches';
import type { PartitionHistory } from './partition-history';

interface StoredSegment {
  readonly baseOffset: number;
  readonly batches: Map<number, Batch>;
  readBytes: number;
}

/** One partition's folder, as far as it has been read. */
export class StoredLog {
  /** By path, in rising order. */
  private readonly segments = new Map<string, StoredSegment>();
  private readonly grownPaths = new Set<string>();
  private isListed = false;
  private last: Batch | undefined;

  constructor(
    private readonly disk: FakeDisk,
    private readonly folder: string,
    private readonly onRead: (batch: Batch, previous: Batch | undefined) => void,
  ) {}

  get batches() {
    this.readNews();
    return [...this.segments.values()].flatMap(({ batches }) => [...batches.values()]);
  }

  get lastBatch() {
    this.readNews();
    return this.last;
  }

  get endOffset() {
    return Math.max(this.lastBatch?.endOffset ?? 0, [...this.segments.values()].at(-1)?.baseOffset ?? 0);
  }

  /** Whether the cleaner has a new segment that isn't in its place yet. */
  get hasSwapFile() {
    return this.disk.namesIn(this.folder).some((name) => name.endsWith('.swap'));
  }

  /** A replica that began at an offset inside a batch has that batch in a segment with a higher name. */
  batchInPlaceOf({ baseOffset, endOffset }: Batch) {
    this.readNews();
    let holder: StoredSegment | undefined;
    for (const segment of this.segments.values()) if (segment.baseOffset < endOffset) holder = segment;
    return holder?.batches.get(baseOffset);
  }

  mayHaveGrown(path: string) {
    this.grownPaths.add(path);
    this.isListed &&= this.segments.has(path);
  }

  readNews() {
    if (!this.isListed) this.list();
    if (this.grownPaths.size === 0) return;
    for (const [path, segment] of this.segments) {
      if (!this.grownPaths.has(path)) continue;
      for (const batch of wholeBatchesIn(this.disk.contentOf(path), segment.readBytes)) {
        segment.batches.set(batch.baseOffset, batch);
        segment.readBytes += batch.sizeBytes;
        this.onRead(batch, this.last);
        if (batch.endOffset > (this.last?.endOffset ?? 0)) this.last = batch;
      }
    }
    this.grownPaths.clear();
  }

  private list() {
    this.isListed = true;
    const names = this.disk.namesIn(this.folder);
    const files = offsetsOfFiles(names, 'log').map((baseOffset) => ({
      baseOffset,
      name: offsetFileName(baseOffset, 'log'),
    }));
    // For a moment, a cleaned file has replaced its sources and doesn't have their name yet.
    for (const name of names.filter((each) => each.endsWith('.swap'))) {
      const batches = wholeBatchesIn(this.disk.contentOf(`${this.folder}/${name}`));
      const [from, to] = [batches[0]?.baseOffset, batches.at(-1)?.endOffset ?? 0];
      if (from === undefined || files.some(({ baseOffset }) => baseOffset >= from && baseOffset < to)) continue;
      files.push({ baseOffset: from, name });
    }
    for (const { baseOffset, name } of files.sort((left, right) => left.baseOffset - right.baseOffset)) {
      const path = `${this.folder}/${name}`;
      if (this.segments.has(path)) continue;
      this.segments.set(path, { baseOffset, batches: new Map(), readBytes: 0 });
      this.grownPaths.add(path);
    }
  }
}

/** The logs on one machine's disk, page cache included. It reads their files, and knows nothing of the broker. */
export class StoredLogs {
  /** Records may be about to leave the folder of this name. */
  readonly shrinking = new Signal<[folderName: string]>();
  /** Records may be about to be added to it. */
  readonly growing = new Signal<[folderName: string]>();
  private readonly byFolderName = new Map<string, { partition: PartitionHistory; log: StoredLog }>();
  private disk: FakeDisk | undefined;

  constructor(private readonly machine: Machine) {
    machine.diskUsed.listen((operation, path) => this.follow(operation, path));
  }

  /** Undefined when the machine has no log of that topic id. */
  of(partition: PartitionHistory) {
    const { disk, name: hostName } = this.machine;
    if (disk !== this.disk) this.byFolderName.clear();
    this.disk = disk;
    const known = this.byFolderName.get(partition.name);
    if (known?.partition === partition) return known.log;

    const folder = `${DATA_FOLDER}/${partition.name}`;
    const idPath = `${folder}/${TOPIC_ID_FILE}`;
    if (!disk.exists(idPath) || !disk.contentOf(idPath).includes(partition.topicId)) return undefined;
    const log = new StoredLog(disk, folder, (batch, previous) => partition.sawOnDisk(batch, previous, hostName));
    this.byFolderName.set(partition.name, { partition, log });
    return log;
  }

  private follow(operation: DiskOperation, path: string) {
    const grows = operation === 'write' || operation === 'open';
    const shrinks = operation === 'truncate' || operation === 'rename' || operation === 'remove';
    if (grows ? !path.endsWith('.log') : !shrinks) return;
    const [, , folderName, fileName] = path.split('/');
    if (folderName === undefined || (fileName !== undefined && !/\.(log|swap)/.test(fileName))) return;
    if (grows) this.byFolderName.get(folderName)?.log.mayHaveGrown(path);
    else this.byFolderName.delete(folderName);
    (grows ? this.growing : this.shrinking).emit(folderName);
  }
}
