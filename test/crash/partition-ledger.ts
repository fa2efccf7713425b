import { expect } from 'vitest';
import { fetchApi } from '../../src/protocol/apis/fetch';
import { ErrorCode } from '../../src/protocol/error-codes';
import { recordsIn } from '../support/batches';
import type { WireClient } from '../support/wire-client';

export interface SentBatch {
  readonly producerId: number;
  /** No value is ever sent in two batches. */
  readonly values: string[];
  acknowledgedOffset?: number;
}

/** All that was sent to one partition, to hold its log against. */
export class PartitionLedger {
  /** Each producer's batches are in its own order. */
  readonly sent: SentBatch[] = [];
  /** The log's values by offset, as far as it has been read. */
  values: (string | null)[] = [];

  constructor(
    readonly topic: string,
    readonly partition: number,
  ) {}

  /** Reads what is new in the log, and checks the whole of it. */
  async audit(client: WireClient) {
    this.values = this.values.concat(await this.read(client, this.values.length));
    const name = `${this.topic}-${this.partition}`;
    expect(this.values.length - new Set(this.values).size, `records written twice in ${name}`).toBe(0);

    const offsetOf = new Map(this.values.map((value, offset) => [value, offset]));
    const previousEnds = new Map<number, number>();
    let storedCount = 0;
    for (const { producerId, values, acknowledgedOffset } of this.sent) {
      const offset = offsetOf.get(values[0]);
      const fail = (fault: string) => expect.fail(`In ${name}, the batch of ${values[0]} (at ${offset}) ${fault}`);
      if (acknowledgedOffset !== undefined && offset !== acknowledgedOffset) fail(`isn't at ${acknowledgedOffset}`);
      if (offset !== undefined) {
        if (values.some((value, index) => this.values[offset + index] !== value)) fail('is not whole');
        if (offset < (previousEnds.get(producerId) ?? 0)) fail("overtook its producer's batch before it");
        storedCount += values.length;
      }
      previousEnds.set(producerId, offset === undefined ? Infinity : offset + values.length);
    }
    expect(this.values.length, `records in ${name} that were sent`).toBe(storedCount);
  }

  /** What was read in earlier runs must still be there, unchanged. */
  async auditFromStart(client: WireClient) {
    const earlier = this.values;
    this.values = [];
    await this.audit(client);
    const changedOffset = earlier.findIndex((value, offset) => this.values[offset] !== value);
    expect(changedOffset, `a changed offset in ${this.topic}-${this.partition}`).toBe(-1);
  }

  private async read(client: WireClient, fromOffset: number) {
    const values: (string | null)[] = [];
    while (true) {
      const fetchOffset = fromOffset + values.length;
      const partitions = [{ partition: this.partition, fetchOffset, partitionMaxBytes: 1024 * 1024 }];
      const { responses } = await client.send(fetchApi, 12, { topics: [{ topic: this.topic, partitions }] });
      const { errorCode, highWatermark, records } = responses[0].partitions[0];
      expect(errorCode, `the error of a fetch at ${fetchOffset}`).toBe(ErrorCode.NONE);
      if (highWatermark === fetchOffset) return values;
      const fetched = recordsIn(records);
      expect(fetched.length, `records at ${fetchOffset}, below the watermark`).toBeGreaterThan(0);
      expect(
        fetched.findIndex((record, index) => record.offset !== fetchOffset + index),
        'a gap',
      ).toBe(-1);
      for (const record of fetched) values.push(record.value);
    }
  }
}
