import type { Timer } from '../ports/clock';
import type { DiskFile } from '../ports/disk';
import { readInt64, writeInt64 } from '../protocol/records/batch-header';
import { FLUSH_MARK_FILE } from './file-names';
import type { LogContext } from './log-context';
import { syncFile } from './partition-folder';
import { hasFault } from './storage-errors';

const OFFSET_BYTES = 8;
const MARK_BYTES = OFFSET_BYTES + 4;
const SYNC_DELAY_MS = 1000;

/** Zero when there is no mark, or a torn one. */
export async function readFlushMark({ folder, host }: LogContext): Promise<number> {
  const mark = await folder.read(FLUSH_MARK_FILE);
  if (mark?.length !== MARK_BYTES) return 0;
  return mark.readUInt32BE(OFFSET_BYTES) === host.crc32c(mark.subarray(0, OFFSET_BYTES)) ? readInt64(mark, 0) : 0;
}

/**
 * The offset below which the log is synced, by which a recovery tells damage from a torn tail.
 * It is written after the sync, so it can be behind but never ahead, and nothing has to wait for its own sync.
 */
export class FlushMark {
  private file: DiskFile | undefined;
  private timer: Timer | undefined;
  private isNameDurable = false;

  constructor(
    private readonly context: LogContext,
    private readonly onError: (error: unknown) => void,
  ) {}

  write(offset: number): void {
    const { folder, host } = this.context;
    if (this.file === undefined && folder.reserve.isSpent) return;
    const mark = Buffer.allocUnsafe(MARK_BYTES);
    writeInt64(mark, 0, offset);
    mark.writeUInt32BE(host.crc32c(mark.subarray(0, OFFSET_BYTES)), OFFSET_BYTES);
    try {
      this.file ??= host.disk.open(folder.pathOf(FLUSH_MARK_FILE), 'create');
      this.file.writeSync(mark, 0, MARK_BYTES, 0);
    } catch (error) {
      if (!hasFault(error, 'full') && !hasFault(error, 'exhausted')) throw error;
    }
  }

  syncSoon(): void {
    const { file } = this;
    if (file === undefined) return;
    this.timer ??= this.context.host.clock.after(SYNC_DELAY_MS, () => {
      this.timer = undefined;
      Promise.all([syncFile(file), this.syncName()]).catch(this.onError);
    });
  }

  /** Durable with the folder's next sync. The next `write` makes a new one. */
  remove(): void {
    this.close();
    this.file = this.timer = undefined;
    this.isNameDurable = false;
    this.context.folder.discard(FLUSH_MARK_FILE);
  }

  close(): void {
    this.timer?.cancel();
    this.file?.close();
  }

  private async syncName(): Promise<void> {
    if (this.isNameDurable) return;
    await this.context.folder.sync();
    this.isNameDurable = true;
  }
}
