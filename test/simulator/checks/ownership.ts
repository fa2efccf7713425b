import type { World } from '../world/world';

interface Claim {
  readonly partitions: readonly number[];
  /** Before this time no coordinator may have given up on the member. */
  readonly safeUntilMs: number;
}

/**
 * The partitions that the members of one group believe they own. One that has been silent for a session can't know
 * that it is out, so a claim counts only for as long as the member can be sure of it.
 */
export class Ownership {
  private readonly claims = new Map<string, Claim>();

  constructor(private readonly world: World) {}

  /** Without a time, nothing vouches for the claim: what the member keeps is as safe as before, and no more. */
  claim(member: string, partitions: readonly number[], safeUntilMs?: number) {
    const before = this.claims.get(member);
    const isKept = partitions.every((partition) => before?.partitions.includes(partition));
    this.claims.set(member, { partitions, safeUntilMs: safeUntilMs ?? (isKept ? (before?.safeUntilMs ?? 0) : 0) });
    const safe = this.safeClaims();
    if (!safe.has(member)) return;
    for (const [other, owned] of safe) {
      const shared = other === member ? undefined : owned.find((partition) => partitions.includes(partition));
      if (shared === undefined) continue;
      this.world.verdict.fail('one owner per partition', `${member} was given ${shared}, which ${other} still owns`);
    }
  }

  /** Another member that is sure to own the partition. */
  rivalOf(member: string, partition: number) {
    return [...this.safeClaims()].find(([other, owned]) => other !== member && owned.includes(partition))?.[0];
  }

  withdraw(member: string) {
    this.claims.delete(member);
  }

  /** What keeps that many members from sharing all the partitions evenly. */
  unsettled(memberCount: number, partitionCount: number) {
    const safe = this.safeClaims();
    const counts = [...safe.values()].map(({ length }) => length);
    const isShared = counts.length === memberCount && counts.reduce((sum, count) => sum + count) === partitionCount;
    if (isShared && Math.max(...counts) - Math.min(...counts) <= 1) return [];
    const owners = [...safe].map(([member, partitions]) => `${member} has [${partitions.join()}]`);
    return [
      `${memberCount} members should share ${partitionCount} partitions, and ${owners.join(', ') || 'none is in'}`,
    ];
  }

  private safeClaims() {
    const safe = [...this.claims].filter(([, { safeUntilMs }]) => safeUntilMs > this.world.timeline.nowMs);
    return new Map(safe.map(([member, { partitions }]) => [member, partitions]));
  }
}
