import { setTimeout as delay } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import type { Client } from '../../../src/entry/client';

const ROUND_INTERVAL_MS = 50;
const PADDING = '.'.repeat(1000);
const GROUP = 'billing';

/** A producer that writes to every partition without a pause, and a group of two that reads and commits. */
export function startLoad(client: Client, topic: string, partitionCount: number) {
  const partitions = Array.from({ length: partitionCount }, (_, partition) => partition);
  const admin = client.admin();
  const producer = client.producer({ acks: 'all' });
  /** By partition and offset: each record's key. */
  const acknowledged = partitions.map((): string[] => []);
  const consumed = partitions.map((): string[] => []);
  let committed = partitions.map(() => 0);
  const faults: unknown[] = [];
  const noteFault = (fault: unknown) => void faults.push(fault);
  let isSending = true;
  onTestFinished(() => void (isSending = false));

  function reader(into: string[][], groupId: string) {
    const consumer = client.consumer({
      groupId,
      topics: [topic],
      autoOffsetReset: 'earliest',
      autoCommitIntervalMs: 100,
      heartbeatIntervalMs: 200,
    });
    consumer.run(({ partition, offset, key }) => void (into[partition]![offset] = String(key))).catch(noteFault);
    return consumer;
  }

  async function keepSending() {
    const sends: Promise<unknown>[] = [];
    for (let round = 0; isSending; round++, await delay(ROUND_INTERVAL_MS)) {
      for (const partition of partitions) {
        const sent = producer.send({ topic, partition, key: String(round), value: PADDING });
        sends.push(sent.then(({ offset }) => (acknowledged[partition]![offset] = String(round)), noteFault));
      }
    }
    await Promise.all(sends);
  }

  async function committedNow() {
    const offsets = await admin.listGroupOffsets(GROUP);
    const before = committed;
    committed = partitions.map((index) => offsets.find(({ partition }) => partition === index)?.offset ?? 0);
    if (committed.some((offset, index) => offset < before[index]!))
      noteFault(`Commits went back: ${before} to ${committed}`);
    return committed;
  }

  const members = [reader(consumed, GROUP), reader(consumed, GROUP)];
  const sending = keepSending();
  const ends = () => acknowledged.map(({ length }) => length);
  return {
    /** Until, in every partition, a record that is acknowledged from now on has been read and committed. */
    async untilFlowing() {
      const marks = ends();
      await expect.poll(async () => (await committedNow()).every((offset, index) => offset > marks[index]!)).toBe(true);
    },
    /** Ends the load, and compares what was acknowledged with what the group read and what the logs hold now. */
    async expectNothingLost() {
      isSending = false;
      await sending;
      expect(faults).toEqual([]);
      const rounds = acknowledged[0]!.map((_, round) => String(round));
      expect(acknowledged).toEqual(partitions.map(() => rounds));
      const stored = partitions.map((): string[] => []);
      members.push(reader(stored, 'audit'));
      await expect.poll(committedNow).toEqual(ends());
      await expect.poll(() => stored.map(({ length }) => length)).toEqual(ends());
      await Promise.all(members.map((member) => member.close()));
      expect(stored).toEqual(acknowledged);
      expect(consumed).toEqual(acknowledged);
      expect(faults).toEqual([]);
    },
  };
}
