import { expect } from 'vitest';
import type { Random } from '../../src/ports/random';
import { produceApi } from '../../src/protocol/apis/produce';
import { ErrorCode } from '../../src/protocol/error-codes';
import type { BatchCodec } from '../../src/protocol/records/batch-header';
import { makeBatch } from '../support/batches';
import { ConnectionClosedError, WireClient } from '../support/wire-client';
import type { PartitionLedger, SentBatch } from './partition-ledger';

const MAX_IN_FLIGHT = 5;

interface Unsettled {
  readonly ledger: PartitionLedger;
  readonly batch: SentBatch;
  readonly records: Buffer;
}

/** One run of the broker, as the load sees it. */
export interface Round {
  readonly port: number;
  /** False where only the retries are wanted. */
  readonly sendsNew: boolean;
  readonly isKilled: () => boolean;
  readonly onAcknowledged: () => void;
}

/** Resolves when `work` does, or when the broker's death cuts it short. */
export async function untilKilled(round: Round, work: (client: WireClient) => Promise<void>) {
  let client: WireClient | undefined;
  try {
    client = await WireClient.connect(round.port);
    await work(client);
  } catch (error) {
    const isDisconnect = client === undefined || error instanceof ConnectionClosedError;
    if (!isDisconnect || !round.isKilled()) throw error;
  } finally {
    await client?.close();
  }
}

/** An idempotent producer that keeps five requests in flight, and after a restart sends them again unchanged. */
export class RetryingProducer {
  /** Retries of batches that the log already held. */
  duplicateCount = 0;
  private readonly unsettled: Unsettled[] = [];
  private readonly nextSequences = new Map<PartitionLedger, number>();

  constructor(
    private readonly producerId: number,
    private readonly codec: BatchCodec,
    private readonly ledgers: PartitionLedger[],
    private readonly random: Random,
  ) {}

  run(round: Round) {
    return untilKilled(round, async (client) => {
      const send = ({ ledger, records }: Unsettled) => {
        const topicData = [{ name: ledger.topic, partitionData: [{ index: ledger.partition, records }] }];
        const reply = client.send(produceApi, 12, { transactionalId: null, acks: -1, timeoutMs: 60_000, topicData });
        // The first failure ends the round, and those behind it are never awaited.
        reply.catch(() => {});
        return reply;
      };
      const replies = this.unsettled.map(send);
      // A reply that arrives after the kill binds the broker, but is also treated as lost, and its batch is sent again.
      for (let lateCount = 0; ;) {
        while (round.sendsNew && !round.isKilled() && replies.length < MAX_IN_FLIGHT) replies.push(send(this.next()));
        const reply = await replies.shift();
        if (reply === undefined) return;
        const { errorCode, baseOffset } = reply.responses[0].partitionResponses[0];
        const { ledger, batch } = this.unsettled[lateCount];
        expect(errorCode, `the error for the batch of ${batch.values[0]}`).toBe(ErrorCode.NONE);
        expect(baseOffset, `a retry's offset for ${batch.values[0]}`).toBe((batch.acknowledgedOffset ??= baseOffset));
        if (baseOffset < ledger.values.length) this.duplicateCount++;
        if (round.isKilled()) lateCount++;
        else this.unsettled.shift();
        round.onAcknowledged();
      }
    });
  }

  private next() {
    const { producerId, codec, random } = this;
    const ledger = this.ledgers[random.below(this.ledgers.length)];
    const baseSequence = this.nextSequences.get(ledger) ?? 0;
    const filler = random.bytes(random.below(20) === 0 ? 1000 : random.below(100)).toString('hex');
    const values = Array.from({ length: 1 + random.below(6) }, (_, index) => `${producerId}:${baseSequence + index}`);
    this.nextSequences.set(ledger, baseSequence + values.length);
    const records = makeBatch(
      values.map((value) => ({ key: filler, value })),
      { codec, producerId, baseSequence, timestamp: Date.now() },
    );
    const entry = { ledger, batch: { producerId, values }, records };
    ledger.sent.push(entry.batch);
    this.unsettled.push(entry);
    return entry;
  }
}
