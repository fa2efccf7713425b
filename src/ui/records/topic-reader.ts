import { setTimeout as sleep } from 'node:timers/promises';
import { outcomesOf } from '../../client/admin/outcomes';
import type { OffsetSpec, TopicDescription } from '../../client/api/admin-topics';
import type { IsolationLevel } from '../../client/api/common';
import type { FetchResult } from '../../client/api/reading';
import { ClientError, hasCode } from '../../client/client-error';
import type { Scope, Unread } from '../api/records';
import { Refusal } from '../server/refusal';
import { MAX_PARTITIONS } from './cursors';
import type { RecordTimes, TimedCluster } from './record-times';

const FIRST_ANSWER_MS_PER_PARTITION = 1;
/** A fetch comes back empty when it is over a quota, or just after an election. */
const EMPTY_FETCH_TRIES = 5;
const EMPTY_FETCH_PAUSE_MS = 100;
const MAX_REASONS = 20;

/** What can be read of a partition now. */
export interface Extent {
  readonly start: number;
  readonly end: number;
  readonly heldBackOffsets: number;
}

export async function openReader(cluster: TimedCluster, scope: Scope, signal?: AbortSignal): Promise<TopicReader> {
  const wait = { timeoutMs: cluster.times.describeMs, signal };
  const [description] = await cluster.admin.describeTopics([scope.topic], wait).catch((error: unknown) => {
    if (hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION')) return [];
    throw error;
  });
  if (description === undefined) throw new Refusal('NOT_FOUND', `There is no topic ${scope.topic}.`);
  return new TopicReader(cluster, description, scope, signal);
}

export function checkPartitionOf({ topic, partitionCount }: TopicDescription, partition: number): void {
  if (partition < partitionCount) return;
  throw new Refusal('NOT_FOUND', `${topic} has no partition ${partition}: its last is ${partitionCount - 1}.`);
}

/** One call's way to a topic. It notes the partitions that fail, so that the call can go on without them. */
export class TopicReader {
  readonly topic: string;
  readonly partitions: readonly number[];
  readonly times: RecordTimes;
  private readonly isolation: IsolationLevel;
  private readonly reasons = new Map<number, string>();
  private readonly silentLeaders = new Map<number | null, ClientError>();

  constructor(
    private readonly cluster: TimedCluster,
    readonly description: TopicDescription,
    { partitions, isolation = 'read_committed' }: Omit<Scope, 'topic'>,
    private readonly signal?: AbortSignal,
  ) {
    this.topic = description.topic;
    this.times = cluster.times;
    this.isolation = isolation;
    const chosen = partitions ?? description.partitions.map(({ partition }) => partition);
    this.partitions = [...new Set(chosen)].sort((one, other) => one - other);
    for (const partition of this.partitions) checkPartitionOf(description, partition);
    if (this.partitions.length > MAX_PARTITIONS) {
      throw new Refusal('TOO_LARGE', `At most ${MAX_PARTITIONS} partitions can be read at once. Choose some.`);
    }
  }

  /** Of the partitions that answer. */
  async extents(waitMs = this.times.readMs): Promise<Map<number, Extent>> {
    const timeoutMs = waitMs + FIRST_ANSWER_MS_PER_PARTITION * this.partitions.length;
    const [starts, logEnds] = await Promise.all([
      this.offsetsAt('earliest', { timeoutMs }),
      this.offsetsAt('latest', { timeoutMs }),
    ]);
    const { isolation: isolationLevel } = this;
    // Asked later, so that an end below the log's can only be a transaction's doing.
    const ends = isolationLevel === 'read_committed' ? await this.offsetsAt('latest', { isolationLevel }) : logEnds;
    const extents = new Map<number, Extent>();
    for (const [partition, end] of ends) {
      if (this.hasFailed(partition)) continue;
      const start = starts.get(partition) ?? 0;
      const heldBackOffsets = Math.max(0, (logEnds.get(partition) ?? 0) - end);
      extents.set(partition, { start, end: Math.max(start, end), heldBackOffsets });
    }
    return extents;
  }

  /** Infinity where no record is that late. */
  async offsetsAt(
    at: OffsetSpec,
    given: { isolationLevel?: IsolationLevel; timeoutMs?: number } = {},
  ): Promise<Map<number, number>> {
    for (const each of this.partitions) if (this.leaderOf(each) === null) this.note(each, 'There is no leader.');
    const asked = this.partitions
      .filter((partition) => !this.hasFailed(partition))
      .map((partition) => ({ topic: this.topic, partition }));
    const options = { timeoutMs: this.times.readMs, ...given, signal: this.signal };
    const outcomes = asked.length === 0 ? [] : await outcomesOf(this.cluster.admin.listOffsets(asked, at, options));
    const offsets = new Map<number, number>();
    for (const [index, { partition }] of asked.entries()) {
      const outcome = outcomes[index];
      if (outcome?.ok) offsets.set(partition, outcome.value.offset ?? Infinity);
      else this.giveUp(partition, outcome?.error);
    }
    return offsets;
  }

  async startOf(partition: number): Promise<number> {
    const wait = { timeoutMs: this.times.readMs, signal: this.signal };
    const [found] = await this.cluster.admin.listOffsets([{ topic: this.topic, partition }], 'earliest', wait);
    return found?.offset ?? 0;
  }

  /** For an offset that was seen to be before the end. Its `nextOffset` is always past the one given. */
  async fetch(partition: number, offset: number, maxRecords: number, maxBytes: number): Promise<FetchResult> {
    const { topic, isolation: isolationLevel, signal } = this;
    const options = { topic, partition, offset, maxRecords, maxBytes, isolationLevel, signal };
    for (let tryCount = 0; tryCount < EMPTY_FETCH_TRIES; tryCount++) {
      const silence = this.silentLeaders.get(this.leaderOf(partition));
      if (silence !== undefined) throw silence;
      const fetched = await this.cluster.client.fetch({ ...options, timeoutMs: this.times.readMs });
      if (fetched.nextOffset > offset) return fetched;
      await sleep(EMPTY_FETCH_PAUSE_MS);
    }
    const message = `The leader of ${topic}-${partition} gives nothing from offset ${offset}.`;
    throw new ClientError('OFFSET_NOT_AVAILABLE', message, { retriable: true });
  }

  /** Throws the error on, unless it is this partition's alone. */
  giveUp(partition: number, error: unknown): void {
    const isGeneral = !(error instanceof ClientError) || ['ABORTED', 'CLOSED'].includes(error.code);
    if (isGeneral || error.code === 'TOPIC_AUTHORIZATION_FAILED') throw error;
    const leader = this.leaderOf(partition);
    const cause = error.cause instanceof ClientError ? error.cause.code : 'NETWORK_EXCEPTION';
    if (error.code !== 'TIMED_OUT') {
      this.note(partition, error.message);
    } else if (leader === null || cause === 'LEADER_NOT_AVAILABLE') {
      this.note(partition, 'There is no leader.');
      if (leader === null) this.silentLeaders.set(leader, error);
    } else if (cause === 'NETWORK_EXCEPTION') {
      this.note(partition, `Broker ${leader} didn't answer in time.`);
      this.silentLeaders.set(leader, error);
    } else {
      this.note(partition, `Broker ${leader} answered ${cause}.`);
    }
  }

  note(partition: number, reason: string): void {
    if (!this.reasons.has(partition)) this.reasons.set(partition, reason);
  }

  hasFailed(partition: number): boolean {
    return this.reasons.has(partition);
  }

  unread(): Unread[] {
    const groups = new Map<string, number[]>();
    for (const [partition, given] of [...this.reasons].sort(([one], [other]) => one - other)) {
      const reason = groups.has(given) || groups.size < MAX_REASONS ? given : 'These failed for other reasons.';
      const partitions = groups.get(reason) ?? [];
      partitions.push(partition);
      groups.set(reason, partitions);
    }
    return Array.from(groups, ([reason, partitions]) => ({ partitions, reason }));
  }

  /** For work that must have every partition. */
  refuseUnread(): void {
    const [first] = this.unread();
    if (first === undefined) return;
    const [partition = 0, ...others] = first.partitions;
    const which = others.length === 0 ? `Partition ${partition}` : `Partition ${partition} and ${others.length} more`;
    throw new Refusal('CONFLICT', `${which} of ${this.topic} can't be read now. ${first.reason}`);
  }

  private leaderOf(partition: number): number | null {
    return this.description.partitions[partition]?.leader ?? null;
  }
}
