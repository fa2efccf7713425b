import { yieldTurn, type Timer } from '../ports/clock';
import { asDiskError } from '../ports/disk';
import type { Host } from '../ports/host';
import { hasFault } from './storage-errors';

const RESERVE_FILE = '.reserve';
const MAX_RESERVE_BYTES = 8 * 1024 * 1024;
const MAX_SHARE_OF_DISK = 1 / 16;
const SLICE_BYTES = 256 * 1024;
const CHECK_INTERVAL_MS = 1000;

/** Room kept in a data folder, so that a broker whose disk has filled can still start, delete and write metadata. */
export class Reserve {
  /** While true, records are refused: the room that is left isn't theirs. */
  isSpent = false;

  private readonly path: string;
  private timer: Timer | undefined;
  /** Changes to stop a refill that is under way. */
  private generation = 0;
  private isKept = false;

  constructor(
    readonly folder: string,
    private readonly host: Pick<Host, 'clock' | 'disk' | 'logger' | 'random'>,
  ) {
    this.path = `${folder}/${RESERVE_FILE}`;
  }

  /** From now on the reserve is filled whenever there is room. The first fill waits, to keep the start quick. */
  keep(): void {
    this.isKept = true;
    const { missingBytes, hasRoom } = this.measure();
    if (missingBytes > 0 && !hasRoom) this.release();
    else if (missingBytes > 0 || this.isSpent) this.refillAfter(CHECK_INTERVAL_MS);
  }

  /** Call it when the disk is full. True when that freed some room. */
  release(): boolean {
    if (!this.isSpent) {
      this.host.logger.error('The disk is full: records are refused until there is room', { folder: this.folder });
    }
    this.isSpent = true;
    this.refillAfter(CHECK_INTERVAL_MS);
    try {
      if (!this.host.disk.stat(this.path)?.size) return false;
      const file = this.host.disk.open(this.path, 'existing');
      try {
        file.truncate(0);
      } finally {
        file.close();
      }
      return true;
    } catch (error) {
      this.host.logger.warn("Can't give up the reserve", { cause: asDiskError(error).message });
      return false;
    }
  }

  /** For the small writes that the reserve is for. The action may run twice. */
  spendOn<T>(action: () => T): T {
    try {
      return action();
    } catch (error) {
      if (hasFault(error, 'full') && this.release()) return action();
      throw error;
    }
  }

  close(): void {
    this.isKept = false;
    this.generation++;
    this.timer?.cancel();
  }

  private measure(): { heldBytes: number; missingBytes: number; hasRoom: boolean } {
    const { totalBytes, usableBytes } = this.host.disk.space(this.folder);
    const wantedBytes = Math.min(MAX_RESERVE_BYTES, Math.floor(totalBytes * MAX_SHARE_OF_DISK));
    const heldBytes = this.host.disk.stat(this.path)?.size ?? 0;
    const missingBytes = Math.max(0, wantedBytes - heldBytes);
    // Without as much again for records, the disk would be full at the next append.
    return { heldBytes, missingBytes, hasRoom: usableBytes >= missingBytes + wantedBytes };
  }

  private refillAfter(delayMs: number): void {
    const generation = ++this.generation;
    this.timer?.cancel();
    if (!this.isKept) return;
    this.timer = this.host.clock.after(delayMs, () => {
      this.refill(generation).catch((error: unknown) => {
        const { fault, message } = asDiskError(error);
        if (generation !== this.generation) return;
        if (fault === 'full') this.release();
        else if (this.isSpent || fault === 'exhausted') this.refillAfter(CHECK_INTERVAL_MS);
        else this.host.logger.warn("Can't set room aside for a full disk", { cause: message });
      });
    });
  }

  private async refill(generation: number): Promise<void> {
    const { heldBytes, missingBytes, hasRoom } = this.measure();
    if (!hasRoom) {
      this.release();
      return;
    }
    // Random, since some file systems compress.
    const slice = this.host.random.bytes(Math.min(SLICE_BYTES, missingBytes));
    const file = this.host.disk.open(this.path, 'create');
    try {
      for (let doneBytes = 0; doneBytes < missingBytes; doneBytes += slice.length) {
        if (doneBytes > 0) await yieldTurn(this.host.clock);
        if (generation !== this.generation) return;
        file.writeSync(slice, 0, Math.min(slice.length, missingBytes - doneBytes), heldBytes + doneBytes);
      }
    } finally {
      file.close();
    }
    if (this.isSpent) this.host.logger.info('The disk has room again: records are accepted', { folder: this.folder });
    this.isSpent = false;
  }
}
