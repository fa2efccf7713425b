import type { BrokerDescription } from '../../client/api/admin-cluster';
import { hostAndPort } from '../../ports/network';
import type { WatchedBroker } from './cluster-snapshot';

/** A broker that has gone and has no replicas was most likely retired. */
export const RETIRED_AFTER_MS = 3_600_000;

interface Known {
  readonly address: string;
  readonly rack: string | null;
  readonly listedAtMs: number;
  /** `doubtful` has missed one sample, which a pause of either side can cause. */
  answers: 'yes' | 'doubtful' | 'no';
}

/** A cluster lists only its live brokers. This remembers the others too, and which of the live ones answer. */
export class BrokerRoster {
  private readonly known = new Map<number, Known>();
  private listed: ReadonlySet<number> = new Set();
  private holders: ReadonlySet<number> = new Set();

  /** `holders` are those that some partition names as a replica. */
  update(live: readonly BrokerDescription[], holders: ReadonlySet<number>, nowMs: number): void {
    for (const { id, host, port, rack } of live) {
      const answers = (this.listed.has(id) ? this.known.get(id)?.answers : undefined) ?? 'yes';
      this.known.set(id, { address: hostAndPort(host, port), rack, listedAtMs: nowMs, answers });
    }
    this.listed = new Set(live.map(({ id }) => id));
    this.holders = holders;
    for (const [id, { listedAtMs }] of this.known) {
      if (nowMs - listedAtMs >= RETIRED_AFTER_MS) this.forget(id);
    }
  }

  /** Has no effect on one that is listed or has replicas. */
  forget(id: number): void {
    if (!this.listed.has(id) && !this.holders.has(id)) this.known.delete(id);
  }

  note(id: number, answers: Known['answers']): void {
    const broker = this.known.get(id);
    if (broker !== undefined) broker.answers = answers;
  }

  /** After a time in which none could be reached, which says nothing about any one of them. */
  trustAll(): void {
    for (const broker of this.known.values()) broker.answers = 'yes';
  }

  isWorthAsking(id: number): boolean {
    return this.listed.has(id) && this.known.get(id)?.answers === 'yes';
  }

  brokers(): Omit<WatchedBroker, 'logDirs'>[] {
    const ids = [...new Set([...this.known.keys(), ...this.holders])].sort((one, other) => one - other);
    return ids.map((id) => {
      const { address = null, rack = null, answers } = this.known.get(id) ?? {};
      return { id, address, rack, state: !this.listed.has(id) ? 'down' : answers === 'no' ? 'silent' : 'up' };
    });
  }
}
