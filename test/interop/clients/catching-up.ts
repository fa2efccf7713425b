import { expect, vi } from 'vitest';
import type { ClientKind, Consumer } from './client';
import type { Message } from './commands';
import { eventually, keysOf } from './stage';

/** A consumer may come back as a new member, as kafkajs often does, and then waits out its old self's session. */
const REJOIN_TIMEOUT_MS = 75_000;

/** The records of one partition, and the only member of the group that reads them. */
interface Flow {
  readonly consumer: Consumer;
  readonly written: readonly Message[];
  /** Adds to `written`. */
  produceMore(): Promise<void>;
  /** As the coordinator tells it. */
  committedOffset(): Promise<number | undefined>;
}

/** After a fault, waits until the consumer has read all that is written, and its group has committed just that. */
export async function expectToCatchUp(kind: ClientKind, flow: Flow): Promise<void> {
  const expectAllRead = () =>
    eventually(() => expect(distinctKeysOf(flow.consumer)).toEqual(keysOf(flow.written)), REJOIN_TIMEOUT_MS);
  await expectAllRead();
  if (kind.commitsOnlyAfterRecords) {
    await feedUntilCommitted(flow);
    await expectAllRead();
  }
  // Only a member that the group still knows can commit.
  await eventually(async () => expect(await flow.committedOffset()).toBe(flow.written.length), REJOIN_TIMEOUT_MS);
}

/** A consumer that joins again may repeat what it hadn't committed. */
const distinctKeysOf = (consumer: Consumer) => [...new Set(consumer.keys)];

/** One batch may not do: kafkajs can go on committing to a coordinator that has gone, until its retries run out. */
async function feedUntilCommitted({ consumer, written, produceMore, committedOffset }: Flow): Promise<void> {
  const goal = written.length;
  async function hasCommitted() {
    const { acknowledgedOffset } = consumer;
    const offset = await committedOffset().catch(() => undefined);
    if (offset === undefined) return false;
    // A later commit would cover up one that the broker had lost.
    expect(offset, 'the offset after an acknowledged commit').toBeGreaterThanOrEqual(acknowledgedOffset);
    if (offset >= goal) return true;
    if (distinctKeysOf(consumer).length === written.length) await produceMore();
    return false;
  }
  await vi.waitUntil(hasCommitted, { timeout: REJOIN_TIMEOUT_MS, interval: 200 });
}
