import { required } from '../../base/assert';
import { produceApi } from '../../protocol/apis/produce';
import { ErrorCode } from '../../protocol/error-codes';
import { stampProducer } from '../../protocol/records/batch-builder';
import { NO_TIMESTAMP, setTransactional } from '../../protocol/records/batch-header';
import type { ResponseOf } from '../../protocol/schema/api';
import { brokerError, ClientError, hasCode } from '../client-error';
import { leaderlessError } from '../cluster/ask-leaders';
import type { BrokerLink } from '../cluster/broker-link';
import type { Cluster } from '../cluster/cluster';
import { NO_LEADER } from '../cluster/topic-view';
import { byTopic, nameOf } from '../partitions';
import type { ProducerSettings } from '../settings/producer-settings';
import type { Accumulator } from './accumulator';
import type { Batch } from './batch';
import type { PartitionQueue } from './partition-queue';
import { NO_IDENTITY, type Identity, type Session } from './session';

export interface Parcel {
  readonly queue: PartitionQueue;
  readonly batch: Batch;
  readonly identity: Identity;
}

type Answer = ResponseOf<typeof produceApi>['responses'][number]['partitionResponses'][number];

/** The last transaction's markers take only a few milliseconds to be written. */
export const CONCURRENT_TRANSACTION_BACKOFF_MS = 2;
/** So that the broker's own timeout, which spares the connection, comes before ours. */
const REPLY_GRACE_MS = 500;

/** Sends Produce requests, and settles, retries or splits each batch by the answer. */
export class Delivery {
  private lastConnectionError: ClientError | undefined;

  constructor(
    private readonly settings: ProducerSettings,
    private readonly cluster: Cluster,
    private readonly accumulator: Accumulator,
    private readonly session: Session,
  ) {}

  /** The link must be ready, and the batches sealed. It never rejects. */
  async deliver(link: BrokerLink, parcels: readonly Parcel[]): Promise<void> {
    const { acks, requestTimeoutMs } = this.settings;
    const { transactionalId, newestProduce } = this.session;
    const topics = byTopic(
      parcels.map((parcel) => ({ topic: parcel.queue.topic, parcel })),
      ({ parcel }) => ({ index: parcel.queue.partition, records: this.stamp(parcel, link) }),
    );
    const topicData = topics.map(({ name, partitions }) => ({ name, partitionData: partitions }));
    const request = { transactionalId, acks, timeoutMs: requestTimeoutMs, topicData };
    const answers = new Map<string, Answer>();
    try {
      if (acks === 0) {
        await link.tell(produceApi, request, newestProduce);
      } else {
        const waitMs = Math.min(REPLY_GRACE_MS, requestTimeoutMs / 10);
        const { responses } = await link.request(produceApi, request, { newest: newestProduce, waitMs });
        for (const { name: topic, partitionResponses } of responses) {
          for (const answer of partitionResponses) answers.set(nameOf({ topic, partition: answer.index }), answer);
        }
      }
    } catch (error) {
      for (const parcel of parcels) this.refused(parcel, error as ClientError);
      return;
    }
    this.lastConnectionError = undefined;
    for (const parcel of parcels) {
      if (acks === 0) this.stored(parcel, -1, NO_TIMESTAMP);
      else this.answered(parcel, answers.get(nameOf(parcel.queue)));
    }
  }

  unreachable(link: BrokerLink, error: ClientError): void {
    this.lastConnectionError = error;
    if (!error.retriable) this.accumulator.failAll(error, (queue) => this.linkFor(queue) === link);
    void this.cluster.refresh();
  }

  /** A batch without a leader would wait in vain for metadata that we are refused. */
  metadataChanged(): void {
    const { failure } = this.cluster;
    if (failure?.retriable === false) this.accumulator.failAll(failure, (queue) => this.linkFor(queue) === undefined);
  }

  linkFor(queue: PartitionQueue): BrokerLink | undefined {
    const { cluster } = this;
    return cluster.links.to(cluster.partitionOf(queue)?.leaderId ?? NO_LEADER, 'data');
  }

  expiryError(queue: PartitionQueue, batch: Batch): ClientError {
    const { cluster } = this;
    const { topic, partition } = queue;
    const isLeaderless = (cluster.partitionOf(queue)?.leaderId ?? NO_LEADER) === NO_LEADER;
    const leaderless = isLeaderless ? leaderlessError(cluster, queue, 'find the leader') : undefined;
    const lastError = batch.lastError ?? queue.batches[0]?.lastError ?? this.linkFor(queue)?.throttle.trouble;
    const cause = leaderless ?? lastError ?? this.lastConnectionError ?? this.session.trouble;
    const fate = batch.tries > 0 ? 'It may have been stored.' : 'It was never sent.';
    const message = `A record for ${nameOf(queue)} wasn't acknowledged within the delivery timeout of ${this.settings.deliveryTimeoutMs} ms. ${fate}`;
    // Its leader may have gone silent, and been replaced.
    void cluster.refresh();
    const details = { cause, topic, partition, retriable: true };
    return new ClientError('TIMED_OUT', cause ? `${message} The last error was: ${cause.message}` : message, details);
  }

  private stamp({ queue, batch, identity }: Parcel, link: BrokerLink): Buffer {
    const wire = required(batch.wire, 'a sealed batch');
    if (this.session.transactionalId !== null) setTransactional(wire, 0, 'records');
    stampProducer(wire, queue.depart(batch, identity, link), this.cluster.host.crc32c);
    return wire;
  }

  private answered(parcel: Parcel, answer: Answer | undefined): void {
    const {
      errorCode = ErrorCode.UNKNOWN_SERVER_ERROR,
      baseOffset = -1,
      logAppendTimeMs = NO_TIMESTAMP,
    } = answer ?? {};
    if (errorCode === ErrorCode.NONE || errorCode === ErrorCode.DUPLICATE_SEQUENCE_NUMBER) {
      this.stored(parcel, baseOffset, logAppendTimeMs);
      return;
    }
    const { topic, partition } = parcel.queue;
    const explanation = answer?.recordErrors[0]?.batchIndexErrorMessage ?? answer?.errorMessage;
    this.refused(parcel, brokerError(errorCode, `send to ${nameOf(parcel.queue)}`, { topic, partition, explanation }));
  }

  private stored({ queue, batch }: Parcel, baseOffset: number, appendTimeMs: number): void {
    queue.land(batch, true);
    this.accumulator.succeed(queue, batch, baseOffset, appendTimeMs);
  }

  private refused(parcel: Parcel, error: ClientError): void {
    const { queue, batch } = parcel;
    const { accumulator } = this;
    queue.land(batch, false);
    if (error.retriable && error.code !== 'CONCURRENT_TRANSACTIONS') void this.cluster.refresh();
    if (batch.isSettled) return;
    if (hasCode(error, 'MESSAGE_TOO_LARGE', 'RECORD_LIST_TOO_LARGE')) {
      if (batch.writer.count > 1) accumulator.split(queue, batch);
      else accumulator.fail(queue, batch, tooLargeError(parcel, error));
    } else if (this.isMendedBySequence(parcel, error)) {
      // It is refused only because of another batch, so this costs it no try and no pause.
      if (batch.lastError?.code === error.code && queue.batches[0] === batch) this.backOff(batch, error);
      else batch.tries--;
      batch.lastError = error;
    } else if (error.code === 'CONCURRENT_TRANSACTIONS' || (error.retriable && batch.tries <= this.settings.retries)) {
      this.backOff(batch, error);
    } else {
      accumulator.fail(queue, batch, error);
    }
  }

  /** True if sending it again, after the batches before it or under new numbers, will do. */
  private isMendedBySequence({ queue, batch, identity }: Parcel, { code }: ClientError): boolean {
    const isTransactional = this.session.transactionalId !== null;
    const isOutOfStep = code === 'OUT_OF_ORDER_SEQUENCE_NUMBER' || code === 'UNKNOWN_PRODUCER_ID';
    if (identity === NO_IDENTITY || !(isOutOfStep || (code === 'INVALID_PRODUCER_EPOCH' && !isTransactional)))
      return false;
    if (queue.batches[0] !== batch) return true;
    // Only the coordinator can raise a transaction's epoch.
    if (!isTransactional) queue.renumber();
    return !isTransactional;
  }

  private backOff(batch: Batch, error: ClientError): void {
    const { retryBackoffMs, retryBackoffMaxMs } = this.settings;
    const firstMs = error.code === 'CONCURRENT_TRANSACTIONS' ? CONCURRENT_TRANSACTION_BACKOFF_MS : retryBackoffMs;
    const pauseMs = Math.min(firstMs * 2 ** Math.min(batch.tries - 1, 30), Math.max(firstMs, retryBackoffMaxMs));
    batch.retryAtMs = this.cluster.host.clock.monotonicMs() + pauseMs;
    batch.lastError = error;
  }
}

function tooLargeError({ queue: { topic, partition }, batch }: Parcel, cause: ClientError): ClientError {
  const limit = "the topic's max.message.bytes, or the broker's message.max.bytes";
  const message = `The record takes ${batch.wire?.length ?? 0} bytes, which is over ${limit}.`;
  return new ClientError('RECORD_TOO_LARGE', message, { cause, topic, partition });
}
