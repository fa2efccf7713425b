import { expect, onTestFinished, test } from 'vitest';
import { serdes } from '../../src/entry/client';
import type { Streams } from '../../src/entry/streams';
import { seededRandom } from '../support/seeded-random';
import { cluster, newApplication, TEXT, useCluster, type Build } from './runtime-rig';

useCluster();

const SEED = 1;
const ROUNDS = 6;

const FAULTS = [
  () => cluster.failRequests('TxnOffsetCommit', 'UNKNOWN_MEMBER_ID'),
  () => cluster.failRequests('OffsetCommit', 'UNKNOWN_MEMBER_ID'),
  () => cluster.failRequests('Heartbeat', 'UNKNOWN_MEMBER_ID'),
  () => cluster.failRequests('EndTxn', 'PRODUCER_FENCED'),
  () => cluster.failRequests('Produce', 'INVALID_PRODUCER_EPOCH'),
  () => cluster.dropReplies('EndTxn'),
  () => cluster.dropReplies('Produce'),
  () => cluster.dropReplies('SyncGroup'),
  () => cluster.delayRequests('EndTxn', 200),
  () => cluster.delayRequests('TxnOffsetCommit', 200),
  () => cluster.delayRequests('OffsetCommit', 200),
];

/** Each record is a word, which gets its running count. */
const wordCount: Build = (builder, { input, output }) =>
  builder
    .stream(input, TEXT)
    .mapValuesAsync(async (word) => word)
    .groupBy((_key, word) => word, TEXT)
    .count()
    .toStream()
    .to(output, { value: serdes.json() });

test.each(['exactly_once_v2', 'at_least_once'] as const)(
  '%s holds while instances come and go and requests fail',
  async (processingGuarantee) => {
    const { below } = seededRandom(SEED);
    const app = await newApplication(
      wordCount,
      {
        processingGuarantee,
        statestoreCacheMaxBytes: 0,
        consumer: { sessionTimeoutMs: 1000, fetchMaxWaitMs: 50 },
        producer: { transactionTimeoutMs: 2000 },
      },
      [3],
    );
    const instances: (Streams | undefined)[] = [await app.start()];
    const failures: unknown[] = [];
    const sent: string[] = [];
    const send = async () => {
      const words = Array.from({ length: 30 }, () => `w${below(7)}`);
      sent.push(...words);
      await cluster.send(words.map((value) => ({ topic: app.input, partition: below(3), value })));
    };
    const processedCount = () => instances.reduce((sum, each) => sum + (each?.metrics().processedRecords ?? 0), 0);

    for (let round = 0; round < ROUNDS; round++) {
      const fault = await FAULTS[below(FAULTS.length)]!();
      onTestFinished(async () => void (await fault.remove()));
      await send();
      const slot = below(app.folders.length);
      await instances[slot]?.close({ timeoutMs: below(2) * 5000 });
      const comesBack = !instances[slot] || instances.filter(Boolean).length === 1;
      const instance = (instances[slot] = comesBack ? app.make({ stateDir: app.folders[slot] }) : undefined);
      instance?.stopped.catch((error: unknown) => failures.push(error));
      instance?.start().catch(() => undefined);
      const before = processedCount();
      await send();
      await expect.poll(processedCount, { interval: 5 }).toBeGreaterThan(before);
    }
    await cluster.waitForZeroLag(app.applicationId, { topics: [app.input] });
    await app.drained();

    expect(failures).toEqual([]);
    const results = await cluster.read(app.output);
    for (const word of new Set(sent)) {
      const expected = sent.filter((each) => each === word).map((_, index) => index + 1);
      const counts = results.filter(({ key }) => key === word).map(({ value }) => Number(value));
      if (processingGuarantee === 'exactly_once_v2') expect(counts).toEqual(expected);
      else expect(counts).toEqual(expect.arrayContaining(expected));
    }
  },
);
