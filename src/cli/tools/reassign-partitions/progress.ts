import type { Reassignment } from '../../../client/api/admin-cluster';
import { nameOf } from '../../../client/partitions';
import { Folders } from './folders';
import { plural, type Job } from './job';

const UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
const BAR_WIDTH = 20;
const ERASE_LINE = '\r\x1b[K';

function sizeText(bytes: number): string {
  const power = Math.max(
    0,
    UNITS.findLastIndex((_, index) => bytes >= 1024 ** index),
  );
  return `${(bytes / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${UNITS[power] ?? ''}`;
}

/** How far some moves have come, on stderr. Off a terminal it shows nothing, and asks the brokers nothing. */
export class Progress {
  /** What each move that was seen has to copy. It is remembered, so that one that is over counts as copied. */
  private readonly bytesToCopy = new Map<string, number>();
  private isDrawn = false;

  constructor(
    private readonly job: Job,
    private readonly partitionCount: number,
  ) {}

  /** A line that stays. */
  async note(moves: readonly Reassignment[]): Promise<void> {
    if (this.isVisible && moves.length > 0) this.job.terminal.note(await this.lineFor(moves));
  }

  /** A line that replaces the last. */
  async draw(moves: readonly Reassignment[]): Promise<void> {
    if (!this.isVisible) return;
    const line = await this.lineFor(moves);
    // A line that wraps can't be erased.
    this.job.terminal.streams.stderr.write(
      ERASE_LINE + line.slice(0, (this.job.terminal.streams.stderr.columns || 80) - 1),
    );
    this.isDrawn = true;
  }

  erase(): void {
    if (this.isDrawn) this.job.terminal.streams.stderr.write(ERASE_LINE);
    this.isDrawn = false;
  }

  private get isVisible(): boolean {
    const { stderr, env } = this.job.terminal.streams;
    return stderr.isTTY === true && env.TERM !== 'dumb';
  }

  private async lineFor(moves: readonly Reassignment[]): Promise<string> {
    const folders = await Folders.read(this.job, moves);
    let bytesLeft = 0;
    for (const move of moves) {
      const sizeOn = (brokerId: number): number => folders.find({ ...move, brokerId })?.sizeBytes ?? 0;
      const fullSize = Math.max(...move.replicas.map(sizeOn));
      this.bytesToCopy.set(nameOf(move), fullSize * move.addingReplicas.length);
      for (const id of move.addingReplicas) bytesLeft += fullSize - sizeOn(id);
    }
    const total = [...this.bytesToCopy.values()].reduce((sum, bytes) => sum + bytes, 0);
    const doneCount = this.partitionCount - moves.length;
    const fraction = total === 0 ? doneCount / this.partitionCount : 1 - bytesLeft / total;
    const bar = '#'.repeat(Math.floor(fraction * BAR_WIDTH)).padEnd(BAR_WIDTH, '.');
    const partitions = `${doneCount} of ${this.partitionCount} ${plural('partition', this.partitionCount)} done`;
    return `[${bar}] ${sizeText(total - bytesLeft)} of ${sizeText(total)} copied, ${partitions}`;
  }
}
