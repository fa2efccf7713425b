import type { Uuid } from '../../base/uuid';
import type { PartitionOffset, WaitOptions } from '../api/common';
import { ClientError, mayRetry } from '../client-error';
import type { Cluster } from '../cluster/cluster';
import { UNKNOWN_TOPIC_GRACE_MS } from '../cluster/waits';
import { nameOf } from '../partitions';
import { deferred, ignore, type Deferred } from '../thenable';
import type { Cursor } from './cursor';

/** An offset, and the cursor that must still be ours for it to be committed. */
export interface Claim {
  readonly offset: PartitionOffset;
  readonly cursor: Cursor | undefined;
}

export interface IdentifiedClaim extends Claim {
  /** Of the topic that the offset was read from, if that is known. Another may have taken its name since. */
  readonly topicId: Uuid | undefined;
}

interface CommitCall {
  /** Asked again for each try. If it throws, the call fails. */
  readonly claims: () => readonly IdentifiedClaim[];
  /** Within one request it gives way to a call by hand. */
  readonly isAutomatic: boolean;
}

interface Waiting extends CommitCall {
  readonly done: Deferred;
  readonly sinceMs: number;
}

interface CommitSender {
  open(): Promise<unknown>;
  /** One try, which is written before the next turn of the loop. */
  send(claims: readonly IdentifiedClaim[]): Promise<void>;
}

/** Commits go one at a time, so none overtakes another, and those that wait share a request. */
export class CommitQueue {
  /** Each stays until it has an outcome or its caller gives up, so none is tried again after that. */
  private readonly waiting = new Set<Waiting>();
  private isSending = false;
  private lastError: ClientError | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly sender: CommitSender,
  ) {}

  /** Why the commits that wait haven't passed yet. */
  get trouble(): ClientError | undefined {
    return this.waiting.size > 0 ? this.lastError : undefined;
  }

  async add(doing: string, call: CommitCall, wait: WaitOptions): Promise<void> {
    const { waits, host } = this.cluster;
    const entry = { ...call, done: deferred(), sinceMs: host.clock.monotonicMs() };
    const enqueue = (): Promise<void> => {
      this.waiting.add(entry);
      if (!this.isSending) void this.sendWaiting();
      return entry.done.promise;
    };
    await waits.within(doing, wait, enqueue, () => this.lastError).finally(() => this.waiting.delete(entry));
  }

  private async sendWaiting(): Promise<void> {
    const { waits } = this.cluster;
    const backoff = waits.backoff();
    this.isSending = true;
    while (this.waiting.size > 0 && !waits.isClosed) {
      let round = new Map<Waiting, readonly IdentifiedClaim[]>();
      try {
        await this.sender.open();
        round = this.gather();
        const latest = new Map([...round.values()].flat().map((claim) => [nameOf(claim.offset), claim]));
        if (latest.size > 0) await this.sender.send([...latest.values()]);
        for (const call of round.keys()) if (this.waiting.delete(call)) call.done.resolve();
        this.lastError = undefined;
        backoff.reset();
      } catch (error) {
        this.blame(error, round.size > 0 ? round : this.gather());
        if (mayRetry(error)) await waits.sleep(backoff.nextMs()).catch(ignore);
      }
    }
    this.isSending = false;
  }

  private gather(): Map<Waiting, readonly IdentifiedClaim[]> {
    const round = new Map<Waiting, readonly IdentifiedClaim[]>();
    for (const call of [...this.waiting].sort((left, right) => Number(right.isAutomatic) - Number(left.isAutomatic))) {
      try {
        round.set(call, call.claims());
      } catch (error) {
        this.reject(call, error);
      }
    }
    return round;
  }

  /** One partition's error fails only the calls that have that partition. The others are tried again. */
  private blame(error: unknown, round: ReadonlyMap<Waiting, readonly Claim[]>): void {
    const { topic, partition, code } = error instanceof ClientError ? error : ({} as Partial<ClientError>);
    const isUnknownTopic = code === 'UNKNOWN_TOPIC_OR_PARTITION' || code === 'UNKNOWN_TOPIC_ID';
    if (isUnknownTopic) void this.cluster.refresh();
    if (mayRetry(error)) this.lastError = error;
    const named = [...round.keys()].filter((call) =>
      round.get(call)?.some(({ offset }) => offset.topic === topic && offset.partition === partition),
    );
    for (const call of named.length > 0 ? named : round.keys()) {
      const isPastGrace = this.cluster.host.clock.monotonicMs() - call.sinceMs > UNKNOWN_TOPIC_GRACE_MS;
      if (!mayRetry(error) || (isUnknownTopic && isPastGrace)) this.reject(call, error);
    }
  }

  private reject(call: Waiting, error: unknown): void {
    if (this.waiting.delete(call)) call.done.reject(error);
  }
}
