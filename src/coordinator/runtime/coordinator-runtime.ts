import type { ImageSource } from '../../metadata/cluster-image';
import { ErrorCode } from '../../protocol/error-codes';
import type { CoordinatorLog } from '../coordinator-log';
import { partitionOfKey } from './partition-of-key';
import { Shard } from './shard';
import type { CoordinatorHost, CoordinatorKind, Outcome, StateMachine } from './state-machine';

/**
 * Runs operations on the partitions of one internal topic that this broker leads. An operation runs at once, and its
 * reply waits until all that it could see is committed. A bare error code stands in for a reply that can't be given.
 */
export class CoordinatorRuntime<Record, State extends StateMachine<Record>> {
  private readonly shards = new Map<number, Shard<Record, State>>();
  private isClosed = false;

  constructor(
    private readonly kind: CoordinatorKind<Record, State>,
    private readonly imageSource: ImageSource,
    private readonly host: CoordinatorHost,
  ) {}

  lead(partition: number, log: CoordinatorLog): void {
    if (this.isClosed) return;
    this.resign(partition);
    const shard = new Shard(partition, log, this.kind, this.host);
    this.shards.set(partition, shard);
    shard.load();
  }

  resign(partition: number): void {
    this.shards.get(partition)?.close();
    this.shards.delete(partition);
  }

  leads(partition: number): boolean {
    return this.shards.has(partition);
  }

  close(): void {
    this.isClosed = true;
    for (const partition of this.shards.keys()) this.resign(partition);
  }

  run<Reply>(key: string, operation: (state: State) => Outcome<Record, Reply>): Promise<Reply | ErrorCode> {
    return this.shardOf(key)?.run(operation) ?? Promise.resolve(ErrorCode.NOT_COORDINATOR);
  }

  /** As `run`, but a load gets up to `limitMs` to end first. */
  async runAfterLoad<Reply>(
    key: string,
    limitMs: number,
    operation: (state: State) => Outcome<Record, Reply>,
  ): Promise<Reply | ErrorCode> {
    const { clock } = this.host;
    const deadlineMs = clock.monotonicMs() + limitMs;
    // A new leader epoch starts the load again, in another shard.
    for (
      let shard = this.shardOf(key);
      shard?.isLoading && clock.monotonicMs() < deadlineMs;
      shard = this.shardOf(key)
    ) {
      await shard.whenLoadEnds(deadlineMs - clock.monotonicMs());
    }
    return this.run(key, operation);
  }

  /** For totals only: what they hold may not be committed yet. */
  loadedStates(): State[] {
    return [...this.shards.values()].flatMap(({ machine }) => machine ?? []);
  }

  runOnAll<Reply>(operation: (state: State) => Outcome<Record, Reply>): Promise<(Reply | ErrorCode)[]> {
    return Promise.all([...this.shards.values()].map((shard) => shard.run(operation)));
  }

  private shardOf(key: string): Shard<Record, State> | undefined {
    const topic = this.imageSource.image.topics.get(this.kind.topic);
    return topic && this.shards.get(partitionOfKey(key, topic.partitions.length));
  }
}
