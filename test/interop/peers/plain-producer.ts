import { initProducerIdApi } from '../../../src/protocol/apis/init-producer-id';
import { produceApi } from '../../../src/protocol/apis/produce';
import { ErrorCode, errorNameOf } from '../../../src/protocol/error-codes';
import { makeBatch, type TestRecord } from '../../support/batches';
import { produceRequest } from '../../support/record-client';
import { type BrokerCluster, partitionIn, viewFrom } from './broker-cluster';
import { askOnce } from './one-request';

/** Writes a test's input outside any transaction, and exactly once, whichever brokers die meanwhile. */
export class PlainProducer {
  readonly #sequences = new Map<string, number>();

  private constructor(
    private readonly cluster: BrokerCluster,
    private readonly producerId: number,
  ) {}

  static async start(cluster: BrokerCluster): Promise<PlainProducer> {
    const producerId = await cluster.until('a producer id is given out', async () => {
      const request = { transactionalId: null, transactionTimeoutMs: 0 };
      const reply = await askOnce(cluster.anyServing(), initProducerIdApi, 4, request);
      return reply.errorCode === ErrorCode.NONE && reply.producerId;
    });
    return new PlainProducer(cluster, producerId);
  }

  /** One batch. Wait for it before sending the partition another. */
  async send(topic: string, partition: number, records: readonly TestRecord[]): Promise<void> {
    const { cluster, producerId } = this;
    const name = `${topic}-${partition}`;
    const baseSequence = this.#sequences.get(name) ?? 0;
    this.#sequences.set(name, baseSequence + records.length);
    const batch = makeBatch(records, { producerId, baseSequence, timestamp: Date.now() });
    await cluster.until(`${name} takes a batch`, async () => {
      const leader = cluster.broker(partitionIn(await viewFrom(cluster.anyServing()), topic, partition)!.leader);
      const { responses } = await askOnce(leader, produceApi, 9, produceRequest([batch], -1, topic, partition));
      const { errorCode } = responses[0]!.partitionResponses[0]!;
      if (errorCode !== ErrorCode.NONE) throw new Error(errorNameOf(errorCode));
      return true;
    });
  }
}
