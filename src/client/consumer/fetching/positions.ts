import { groupBy } from '../../../base/group-by';
import { EARLIEST, LATEST } from '../../../protocol/apis/list-offsets';
import { ErrorCode } from '../../../protocol/error-codes';
import type { PartitionOffset, TopicPartition } from '../../api/common';
import { brokerError, ClientError } from '../../client-error';
import { leaderlessError } from '../../cluster/ask-leaders';
import type { Cluster } from '../../cluster/cluster';
import { listOffsetsAt } from '../../cluster/list-offsets';
import { NO_LEADER } from '../../cluster/topic-view';
import { nameOf } from '../../partitions';
import type { ConsumerSettings } from '../../settings/consumer-settings';
import { ignore } from '../../thenable';
import type { Cursor, Search } from '../cursor';
import type { Cursors } from '../cursors';
import { mayPass } from './fetch-call';
import type { RecordStream } from './record-stream';

/** One try. */
type CommittedOffsets = (partitions: readonly TopicPartition[]) => Promise<PartitionOffset[]>;

interface Searching {
  readonly cursor: Cursor;
  readonly search: Search;
}

/** Finds the offset for each cursor that lacks one: the group's, either end, or a time's. */
export class Positions {
  constructor(
    private readonly settings: Pick<
      ConsumerSettings,
      'autoOffsetReset' | 'isolationLevel' | 'retryBackoffMs' | 'clientId'
    >,
    private readonly cluster: Cluster,
    private readonly cursors: Cursors,
    private readonly committed: CommittedOffsets,
    private readonly fail: (error: unknown) => void,
  ) {}

  /** Why some partition still has no position. */
  get trouble(): ClientError | undefined {
    return this.cursors.owned().find(({ search }) => search?.trouble)?.search?.trouble;
  }

  /** Starts the searches that aren't under way. */
  resolve(): void {
    const due: Searching[] = [];
    for (const cursor of this.cursors.all.values()) {
      const { search } = cursor;
      if (search?.isUnderWay === false && cursor.maySearch) due.push({ cursor, search });
    }
    const askedOf = ({ cursor, search }: Searching): number | 'group' =>
      search.goal === 'committed' ? 'group' : (this.cluster.partitionOf(cursor)?.leaderId ?? NO_LEADER);
    for (const [asked, searches] of groupBy(due, askedOf)) {
      void this.attempt(searches, () =>
        asked === 'group' ? this.askGroup(searches) : this.askLeader(asked, searches),
      );
    }
  }

  /** `problem` follows the partition's name. */
  reset(cursor: Cursor, problem: string): void {
    const { autoOffsetReset, clientId } = this.settings;
    if (autoOffsetReset !== 'none') {
      const fields = { clientId, partition: nameOf(cursor), problem, autoOffsetReset };
      this.cluster.host.logger.warn("A partition's position is no longer valid, and is reset", fields);
    }
    this.applyPolicy(cursor, 'OFFSET_OUT_OF_RANGE', problem);
  }

  recreated(cursor: Cursor): void {
    if (this.settings.autoOffsetReset !== 'none') {
      // The records in hand and the group's offset were the old topic's.
      cursor.forget();
      cursor.settledOffset = undefined;
    }
    this.reset(cursor, 'was deleted and created again');
  }

  /** The leader's log agrees with what we fetched only up to `endOffset`. */
  truncated(cursor: Cursor, stream: RecordStream, endOffset: number, epoch: number): void {
    const { topic, partition } = cursor;
    if (endOffset >= stream.fetchOffset) {
      stream.fetchEpoch = -1;
    } else if (endOffset >= stream.position) {
      // Only records that nobody has seen are gone.
      cursor.refetchFrom(stream.position, Math.min(stream.epoch, epoch));
    } else if (this.settings.autoOffsetReset === 'none') {
      const message = `${nameOf(cursor)} was truncated to offset ${endOffset}, after records up to ${stream.position} had been read.`;
      this.fail(new ClientError('LOG_TRUNCATED', message, { topic, partition, offset: endOffset }));
    } else {
      const { clientId } = this.settings;
      const fields = { clientId, partition: nameOf(cursor), from: stream.position, to: endOffset };
      this.cluster.host.logger.warn('A partition was truncated, and is read again from where it differs', fields);
      // Records before the cut may still be unfinished, and must not be passed over.
      const unfinished = cursor.finished?.offset ?? endOffset;
      if (unfinished < endOffset) cursor.moveTo(unfinished, -1);
      else cursor.moveTo(endOffset, epoch);
    }
  }

  private applyPolicy(cursor: Cursor, code: 'NO_OFFSET' | 'OFFSET_OUT_OF_RANGE', problem: string): void {
    const { autoOffsetReset } = this.settings;
    const { topic, partition } = cursor;
    if (autoOffsetReset !== 'none') cursor.goOnAt(autoOffsetReset === 'earliest' ? EARLIEST : LATEST);
    else
      this.fail(
        new ClientError(code, `${nameOf(cursor)} ${problem}, and autoOffsetReset is none.`, { topic, partition }),
      );
  }

  private async attempt(searches: readonly Searching[], ask: () => Promise<void>): Promise<void> {
    const { cluster } = this;
    for (const { search } of searches) search.isUnderWay = true;
    try {
      await ask();
    } catch (error) {
      if (!mayPass(error)) {
        if (!cluster.waits.isClosed) this.fail(error);
        return;
      }
      for (const { search } of searches) search.trouble = error;
      await Promise.all([
        cluster.refresh(),
        cluster.waits.sleep(Math.max(1, this.settings.retryBackoffMs)).catch(ignore),
      ]);
      for (const { search } of searches) search.isUnderWay = false;
      this.cursors.events.needsFetch();
    }
  }

  private async askGroup(searches: readonly Searching[]): Promise<void> {
    const found = await this.committed(searches.map(({ cursor }) => cursor));
    const offsets = new Map(found.map((offset) => [nameOf(offset), offset]));
    for (const { cursor, search } of searches) {
      if (cursor.search !== search || cursor.stage === 'gone') continue;
      const committed = offsets.get(nameOf(cursor));
      cursor.settledOffset = committed?.offset;
      if (committed === undefined) this.applyPolicy(cursor, 'NO_OFFSET', 'has no committed offset');
      else cursor.moveTo(committed.offset, committed.leaderEpoch ?? -1);
    }
  }

  private async askLeader(leaderId: number, searches: readonly Searching[]): Promise<void> {
    const { cluster } = this;
    const doing = 'look up an offset';
    const link = cluster.links.to(leaderId, 'control');
    const queries = searches.map(({ cursor: { topic, partition }, search }) => ({
      topic,
      partition,
      timestamp: Number(search.goal),
    }));
    if (link === undefined) throw leaderlessError(cluster, queries[0] ?? { topic: '', partition: 0 }, doing);
    // A time with no record after it means the end. That is asked first, or a record written between the two is missed.
    const ends = queries.filter(({ timestamp }) => timestamp >= 0).map((query) => ({ ...query, timestamp: LATEST }));
    const answers = new Map<string, { errorCode: number; offset: number; leaderEpoch: number }>();
    for (const round of [ends, queries].filter(({ length }) => length > 0)) {
      for (const answer of await listOffsetsAt(cluster, link, round, this.settings.isolationLevel)) {
        if (answer.offset >= 0 || answer.errorCode !== ErrorCode.NONE) answers.set(nameOf(answer), answer);
      }
    }
    let failure: ClientError | undefined;
    for (const { cursor, search } of searches) {
      if (cursor.search !== search) continue;
      const {
        errorCode = ErrorCode.OFFSET_NOT_AVAILABLE,
        offset = -1,
        leaderEpoch = -1,
      } = answers.get(nameOf(cursor)) ?? {};
      if (errorCode === ErrorCode.NONE) cursor.refetchFrom(offset, leaderEpoch);
      else if (failure === undefined || mayPass(failure))
        failure = brokerError(errorCode, `${doing} in ${nameOf(cursor)}`);
    }
    if (failure !== undefined) throw failure;
  }
}
