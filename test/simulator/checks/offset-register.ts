import type { World } from '../world/world';

interface Commit {
  readonly sentAtMs: number;
  /** Without an acknowledgement, a commit may take effect at any later time, or never. */
  acknowledgedAtMs: number;
}

const NO_OFFSET = -1n;

/** The committed offset of one partition in one group. Any number of clients may commit and fetch it at once. */
export class OffsetRegister {
  private readonly commits = new Map<bigint, Commit>([[NO_OFFSET, { sentAtMs: -1, acknowledgedAtMs: -1 }]]);

  constructor(
    private readonly name: string,
    private readonly world: World,
  ) {}

  /** Gives an offset that nobody has committed, which is to be sent now. */
  propose() {
    const offset = BigInt(this.commits.size);
    this.commits.set(offset, { sentAtMs: this.world.timeline.nowMs, acknowledgedAtMs: Infinity });
    return offset;
  }

  acknowledge(offset: bigint) {
    this.commits.get(offset)!.acknowledgedAtMs = this.world.timeline.nowMs;
  }

  /** No commit may lie wholly between the one that was found and the fetch. */
  sawFetched(offset: bigint | undefined, askedAtMs: number, brokerId: number) {
    const found = offset === undefined ? undefined : this.commits.get(offset);
    const [newer] =
      [...this.commits].findLast(
        ([, { sentAtMs, acknowledgedAtMs }]) =>
          acknowledgedAtMs <= askedAtMs && (found === undefined || sentAtMs >= found.acknowledgedAtMs),
      ) ?? [];
    if (newer === undefined || newer === offset) return;
    const detail = `${newer} was committed for ${this.name}, and ${brokerId} has ${offset}`;
    this.world.verdict.fail('no acknowledged commit is lost', detail);
  }
}
