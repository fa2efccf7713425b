import { NO_LEADER_EPOCH } from '../protocol/records/batch-header';

const FILE_VERSION = '0';
const MAX_EPOCH = 2 ** 31 - 1;
const ENTRY_LINE = /^(\d+) (\d+)$/;

export interface EpochEnd {
  readonly leaderEpoch: number;
  readonly endOffset: number;
}

interface EpochStart {
  readonly epoch: number;
  readonly startOffset: number;
}

const UNKNOWN_EPOCH: EpochEnd = { leaderEpoch: NO_LEADER_EPOCH, endOffset: -1 };

/** The offset at which each leader epoch began. Both rise from one entry to the next. */
export class EpochHistory {
  latestEpoch = NO_LEADER_EPOCH;

  private starts: EpochStart[] = [];

  /** Reads a `leader-epoch-checkpoint`, up to `endOffset`. Undefined when it is damaged. */
  static parse(text: string, endOffset: number): EpochHistory | undefined {
    const [version, count, ...lines] = text.split('\n');
    if (version !== FILE_VERSION || lines.pop() !== '' || count !== String(lines.length)) return undefined;
    const history = new EpochHistory();
    for (const line of lines) {
      const match = ENTRY_LINE.exec(line);
      if (match === null || Number(match[1]) > MAX_EPOCH) return undefined;
      if (Number(match[2]) < endOffset) history.begin(Number(match[1]), Number(match[2]));
    }
    return history;
  }

  format(): string {
    const lines = this.starts.map(({ epoch, startOffset }) => `${epoch} ${startOffset}\n`);
    return `${FILE_VERSION}\n${lines.length}\n${lines.join('')}`;
  }

  /** Takes the place of any epoch that has no records, or that is newer. */
  begin(epoch: number, startOffset: number): void {
    if (epoch === this.latestEpoch || epoch < 0) return;
    this.starts = this.starts.filter((start) => start.epoch <= epoch && start.startOffset < startOffset);
    // A leader that wrote nothing may go on to copy more of the epoch before its own.
    if (this.starts.at(-1)?.epoch !== epoch) this.starts.push({ epoch, startOffset });
    this.latestEpoch = epoch;
  }

  epochAt(offset: number): number {
    return this.starts.findLast((start) => start.startOffset <= offset)?.epoch ?? NO_LEADER_EPOCH;
  }

  /** For an epoch that this log never saw, the answer is about the newest one before it. */
  endOf(epoch: number, logEndOffset: number): EpochEnd {
    if (epoch === NO_LEADER_EPOCH) return UNKNOWN_EPOCH;
    if (epoch === this.latestEpoch) return { leaderEpoch: epoch, endOffset: logEndOffset };
    const nextIndex = this.starts.findIndex((start) => start.epoch > epoch);
    const next = this.starts[nextIndex];
    if (next === undefined) return UNKNOWN_EPOCH;
    return { leaderEpoch: this.starts[nextIndex - 1]?.epoch ?? epoch, endOffset: next.startOffset };
  }

  forgetFrom(endOffset: number): void {
    this.starts = this.starts.filter((start) => start.startOffset < endOffset);
    this.latestEpoch = this.starts.at(-1)?.epoch ?? NO_LEADER_EPOCH;
  }

  forgetBefore(startOffset: number): void {
    const epoch = this.epochAt(startOffset);
    if (epoch === NO_LEADER_EPOCH) return;
    this.starts = [{ epoch, startOffset }, ...this.starts.filter((start) => start.startOffset > startOffset)];
  }
}
