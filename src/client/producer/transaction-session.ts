import { quoted } from '../../base/settings/quoted';
import { addOffsetsToTxnApi } from '../../protocol/apis/add-offsets-to-txn';
import { addPartitionsToTxnApi } from '../../protocol/apis/add-partitions-to-txn';
import { apiVersionsApi } from '../../protocol/apis/api-versions';
import { endTxnApi } from '../../protocol/apis/end-txn';
import { initProducerIdApi } from '../../protocol/apis/init-producer-id';
import { txnOffsetCommitApi } from '../../protocol/apis/txn-offset-commit';
import type { TopicPartition } from '../api/common';
import { ClientError, hasCode, isAuthenticationFailure, mayRetry } from '../client-error';
import type { Cluster } from '../cluster/cluster';
import { CoordinatorLink } from '../cluster/coordinator-link';
import { checkOutcomes, offsetsOnWire, type PendingCommit } from '../cluster/group-offsets';
import { backoffOf } from '../cluster/waits';
import { byTopic, nameOf } from '../partitions';
import type { ProducerSettings } from '../settings/producer-settings';
import { CONCURRENT_TRANSACTION_BACKOFF_MS } from './delivery';
import { Enlistment } from './enlistment';
import { NEWEST_PRODUCE, NO_IDENTITY, type Identity, type Session, type SessionEvents } from './session';

/**
 * The newest versions of each protocol. Under `transaction.version` 2, a broker adds partitions to the transaction
 * itself, and each transaction has an epoch of its own.
 */
const OLDER_PROTOCOL = { produce: 11, offsetCommit: 4, end: 4, isImplicit: false };
const NEWER_PROTOCOL = { produce: NEWEST_PRODUCE, offsetCommit: 5, end: 5, isImplicit: true };
/** Later ones are for brokers. */
const NEWEST_ADD_PARTITIONS = 3;
const MAX_GROUP_LINKS = 16;

/** The dealings of one transactional id with its coordinator. Its caller takes one step at a time. */
export class TransactionSession implements Session {
  trouble: ClientError | undefined;
  private readonly coordinator: CoordinatorLink;
  private readonly groupLinks = new Map<string, CoordinatorLink>();
  private protocol = OLDER_PROTOCOL;
  private identity = NO_IDENTITY;
  private current: Enlistment | undefined;
  /** Stays after the transaction's sends have stopped. */
  private latest = new Enlistment(Infinity);
  /** An end that the coordinator hasn't answered. The next transaction asks again before it begins. */
  private unfinished: 'commit' | 'abort' | undefined;
  private needsEpoch = true;
  private fencing: ClientError | undefined;

  constructor(
    readonly transactionalId: string,
    private readonly settings: ProducerSettings,
    private readonly cluster: Cluster,
    private readonly events: SessionEvents,
  ) {
    this.coordinator = new CoordinatorLink(cluster, 'transaction', transactionalId);
  }

  get newestProduce(): number {
    return this.protocol.produce;
  }

  identityFor({ topic, partition }: TopicPartition): Identity | undefined {
    const { current } = this;
    if (current === undefined) return undefined;
    current.isUsed = true;
    const name = nameOf({ topic, partition });
    if (this.protocol.isImplicit || current.partitions.has(name)) return this.identity;
    current.wanted.set(name, { topic, partition });
    if (!current.isAdding) void this.addPartitions(current);
    return undefined;
  }

  retire(): void {
    // The coordinator gives a new id before the epochs run out.
  }

  async begin(): Promise<void> {
    if (this.fencing !== undefined) throw this.fencing;
    await this.recover();
    this.current = this.latest = new Enlistment(this.nowMs + this.settings.transactionTimeoutMs);
  }

  async sendOffsets({ groupId, offsets, asMember }: PendingCommit): Promise<void> {
    const { current, transactionalId, identity, protocol } = this;
    if (current === undefined || offsets.length === 0) return;
    const { signal } = current.ending;
    const doing = `add the offsets of group ${quoted(groupId)} to the transaction`;
    current.isUsed = true;
    if (!protocol.isImplicit && !current.groups.has(groupId)) {
      await this.persist(doing, signal, async () => {
        const reply = await this.coordinator.request(addOffsetsToTxnApi, { transactionalId, ...identity, groupId });
        this.coordinator.check(reply.errorCode, doing);
      });
      current.groups.add(groupId);
    }
    await this.persist(doing, signal, () =>
      asMember(async ({ generation, memberId, instanceId }) => {
        const member = { groupId, generationId: generation, memberId, groupInstanceId: instanceId };
        const request = { transactionalId, ...identity, ...member, topics: offsetsOnWire(offsets) };
        const link = this.groupLink(groupId);
        const reply = await link.request(txnOffsetCommitApi, request, { newest: protocol.offsetCommit });
        checkOutcomes(link, reply.topics, doing);
      }),
    );
  }

  /** Any error but COMMIT_UNKNOWN means that nothing was committed. */
  async commit(): Promise<void> {
    if (!this.close()) return;
    try {
      await this.end('commit');
    } catch (cause) {
      const isKnown = this.latest.possibleEndCount === 0;
      if (isKnown || isRefusal(cause)) this.unfinished = 'abort';
      if (isKnown) throw cause;
      const message = `It is unknown whether the transaction was committed. ${(cause as Error).message}`;
      throw new ClientError('COMMIT_UNKNOWN', message, { cause });
    }
  }

  /** Stops the transaction's sends. True if the coordinator may know of it. */
  close(): boolean {
    const { current } = this;
    this.current = undefined;
    current?.ending.abort();
    if (current?.isUsed) this.unfinished = 'abort';
    return current?.isUsed === true;
  }

  /** Ends what is unfinished, and gets an epoch that no earlier request carries. */
  async recover(): Promise<void> {
    while (this.unfinished !== undefined) {
      const outcome = this.unfinished;
      try {
        await this.end(outcome);
      } catch (error) {
        if (hasCode(error, 'TIMED_OUT', 'CLOSED') || isAuthenticationFailure(error)) throw error;
        // The coordinator has ended it already. Whether another producer has taken over shows in the next step.
        this.unfinished = outcome === 'commit' ? 'abort' : undefined;
        this.needsEpoch = true;
      }
    }
    if (this.needsEpoch) await this.initialize();
  }

  private get nowMs(): number {
    return this.cluster.host.clock.monotonicMs();
  }

  /** With the old identity, so that a producer that has been replaced can't replace its successor in turn. */
  private async initialize(): Promise<void> {
    const { producerId, producerEpoch } = this.identity;
    let cause = await this.resumeAs(this.identity);
    // Under the older protocol, a broker that times a transaction out raises the epoch and tells nobody.
    if (cause !== undefined && this.latest.mayHaveTimedOut(this.nowMs)) {
      cause = await this.resumeAs({ producerId, producerEpoch: producerEpoch + 1 });
    }
    if (cause === undefined) return;
    const message = `Another producer has taken over transactional id ${quoted(this.transactionalId)}, or the broker timed a transaction out. Close this producer.`;
    throw (this.fencing = new ClientError('PRODUCER_FENCED', message, { cause }));
  }

  /** Gives the refusal if that identity is fenced. */
  private async resumeAs(identity: Identity): Promise<ClientError | undefined> {
    const { transactionalId, coordinator } = this;
    const doing = `take up transactional id ${quoted(transactionalId)}`;
    const request = { transactionalId, transactionTimeoutMs: this.settings.transactionTimeoutMs, ...identity };
    try {
      [this.identity, this.protocol] = await this.persist(doing, undefined, async () => {
        const { versions } = await coordinator.open();
        const { errorCode, producerId, producerEpoch } = await coordinator.request(initProducerIdApi, request);
        coordinator.check(errorCode, doing);
        const protocol = versions.featureLevel('transaction.version') >= 2 ? NEWER_PROTOCOL : OLDER_PROTOCOL;
        return [{ producerId, producerEpoch }, protocol] as const;
      });
      this.needsEpoch = false;
      return undefined;
    } catch (error) {
      if (hasCode(error, 'PRODUCER_FENCED', 'INVALID_PRODUCER_EPOCH')) return error;
      throw error;
    }
  }

  private async end(outcome: 'commit' | 'abort'): Promise<void> {
    const { transactionalId, coordinator, protocol, latest } = this;
    const doing = `${outcome} the transaction`;
    const request = { transactionalId, ...this.identity, committed: outcome === 'commit' };
    this.unfinished = outcome;
    let isGivenUp = false;
    const { producerId, producerEpoch } = await this.persist(doing, undefined, async () => {
      await coordinator.open();
      // An abort that vanishes into a dead connection would leave us unable to tell a timeout from a successor.
      if (outcome === 'abort' && !protocol.isImplicit) await coordinator.request(apiVersionsApi, {}, { newest: 0 });
      // The caller may have been told by now that nothing was committed.
      if (isGivenUp) throw new ClientError('ABORTED', `It is too late to ${doing}.`);
      latest.possibleEndCount++;
      const reply = await coordinator.request(endTxnApi, request, { newest: protocol.end });
      try {
        coordinator.check(reply.errorCode, doing);
      } catch (error) {
        if (isRefusal(error)) latest.possibleEndCount--;
        throw error;
      }
      return reply;
    }).finally(() => (isGivenUp = true));
    this.unfinished = undefined;
    if (producerId >= 0) this.identity = { producerId, producerEpoch };
    // An abort may leave gaps in the sequences, and batches on their way.
    else this.needsEpoch ||= outcome === 'abort';
  }

  private async addPartitions(current: Enlistment): Promise<void> {
    const doing = 'add a partition to the transaction';
    current.isAdding = true;
    try {
      const added = await this.persist(doing, current.ending.signal, async () => {
        await this.coordinator.open();
        current.ending.signal.throwIfAborted();
        const partitions = [...current.wanted.values()];
        const request = {
          v3AndBelowTransactionalId: this.transactionalId,
          v3AndBelowProducerId: this.identity.producerId,
          v3AndBelowProducerEpoch: this.identity.producerEpoch,
          v3AndBelowTopics: byTopic(partitions, ({ partition }) => partition),
        };
        const reply = await this.coordinator.request(addPartitionsToTxnApi, request, { newest: NEWEST_ADD_PARTITIONS });
        const outcomes = reply.resultsByTopicV3AndBelow.map(({ name, resultsByPartition }) => ({
          name,
          partitions: resultsByPartition.map((each) => ({ ...each, errorCode: each.partitionErrorCode })),
        }));
        checkOutcomes(this.coordinator, outcomes, doing);
        return partitions.map(nameOf);
      });
      for (const name of added) if (current.wanted.delete(name)) current.partitions.add(name);
    } catch (error) {
      if (current === this.current) this.events.refused(error as Error);
    }
    current.isAdding = false;
    this.events.ready();
  }

  private persist<Result>(
    doing: string,
    signal: AbortSignal | undefined,
    step: () => Promise<Result>,
  ): Promise<Result> {
    const { maxBlockMs, retryBackoffMaxMs } = this.settings;
    const quick = backoffOf(CONCURRENT_TRANSACTION_BACKOFF_MS, retryBackoffMaxMs);
    const pauseMsAfter = (error: ClientError): number | undefined => {
      this.trouble = error;
      return error.code === 'CONCURRENT_TRANSACTIONS' ? quick.nextMs() : undefined;
    };
    return this.cluster.waits
      .retry(doing, { timeoutMs: maxBlockMs, signal }, step, pauseMsAfter)
      .finally(() => (this.trouble = undefined));
  }

  private groupLink(groupId: string): CoordinatorLink {
    const link = this.groupLinks.get(groupId) ?? new CoordinatorLink(this.cluster, 'group', groupId);
    this.groupLinks.delete(groupId);
    this.groupLinks.set(groupId, link);
    for (const [oldestId, oldest] of this.groupLinks) {
      if (this.groupLinks.size <= MAX_GROUP_LINKS) break;
      oldest.close();
      this.groupLinks.delete(oldestId);
    }
    return link;
  }
}

/** An answer that shows that the request changed nothing. */
function isRefusal(error: unknown): boolean {
  return !mayRetry(error) && !hasCode(error, 'CLOSED', 'UNKNOWN_SERVER_ERROR') && !isAuthenticationFailure(error);
}
