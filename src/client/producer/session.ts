import { initProducerIdApi } from '../../protocol/apis/init-producer-id';
import { metadataApi } from '../../protocol/apis/metadata';
import { NO_PRODUCER_EPOCH, NO_PRODUCER_ID } from '../../protocol/records/batch-header';
import type { TopicPartition } from '../api/common';
import { mayRetry, throwIfError, type ClientError } from '../client-error';
import type { BrokerLink } from '../cluster/broker-link';
import type { Cluster } from '../cluster/cluster';
import { ignore } from '../thenable';

export interface Identity {
  readonly producerId: number;
  readonly producerEpoch: number;
  /** Whether a partition may raise the epoch by itself. In a transaction only the coordinator may. */
  readonly ownsEpochs?: true;
  /** How often the cluster had been replaced when it was given. No batch may carry it into the next. */
  readonly replacementCount?: number;
}

export const NO_IDENTITY: Identity = { producerId: NO_PRODUCER_ID, producerEpoch: NO_PRODUCER_EPOCH };

/** From 13, Produce names topics by id. By name, a topic that is deleted and made again just goes on working. */
export const NEWEST_PRODUCE = 12;

/** Under which name batches are written: none, an idempotent producer's, or a transaction's. */
export interface Session {
  readonly transactionalId: string | null;
  readonly newestProduce: number;
  /** What it is stuck on, for the message of a send that times out. */
  readonly trouble: ClientError | undefined;
  /** Undefined while it is being arranged. The session reports back when it is. */
  identityFor(partition: TopicPartition): Identity | undefined;
  /** The identity has no epochs left. */
  retire(): void;
  /** Awaited on each new connection to a leader, before a batch takes it. */
  vet?(link: BrokerLink): Promise<void>;
}

export interface SessionEvents {
  ready(): void;
  /** The queued batches can't be sent. */
  refused(error: Error): void;
}

export const PLAIN_SESSION: Session = {
  transactionalId: null,
  newestProduce: NEWEST_PRODUCE,
  trouble: undefined,
  identityFor: () => NO_IDENTITY,
  retire: ignore,
};

export class IdempotentSession implements Session {
  readonly transactionalId = null;
  readonly newestProduce = NEWEST_PRODUCE;
  trouble: ClientError | undefined;
  private identity: Identity | undefined;
  private isAsking = false;
  private clusterId: string | null = null;
  private replacementCount = 0;
  private readonly backoff;

  constructor(
    private readonly cluster: Cluster,
    private readonly events: SessionEvents,
  ) {
    this.backoff = cluster.waits.backoff();
  }

  identityFor(): Identity | undefined {
    if (this.identity === undefined && !this.isAsking) void this.ask();
    return this.identity;
  }

  retire(): void {
    this.identity = undefined;
  }

  /** Another cluster at the same address may give our id to someone else, and take our batches for repeats of theirs. */
  async vet(link: BrokerLink): Promise<void> {
    const { clusterId } = await link.request(metadataApi, { topics: [], allowAutoTopicCreation: false });
    if (clusterId === null || clusterId === this.clusterId) return;
    if (this.clusterId !== null) {
      this.replacementCount++;
      this.retire();
    }
    this.clusterId = clusterId;
  }

  /** One try. The sender asks again for as long as it has batches. */
  private async ask(): Promise<void> {
    const { links, waits } = this.cluster;
    this.isAsking = true;
    try {
      const request = { transactionalId: null, transactionTimeoutMs: 2 ** 31 - 1 };
      const { errorCode, producerId, producerEpoch } = await links.askAny((link) =>
        link.request(initProducerIdApi, request),
      );
      throwIfError(errorCode, 'get a producer id');
      this.identity = { producerId, producerEpoch, ownsEpochs: true, replacementCount: this.replacementCount };
      this.trouble = undefined;
      this.backoff.reset();
    } catch (error) {
      if (mayRetry(error)) {
        this.trouble = error;
        links.tryAnother();
        await waits.sleep(this.backoff.nextMs()).catch(ignore);
      } else {
        this.events.refused(error as Error);
      }
    }
    this.isAsking = false;
    this.events.ready();
  }
}
