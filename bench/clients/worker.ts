// Runs one library's jobs, a line of JSON each. It stays up between them, and so keeps its compiled code.
import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import type { Driver, Message } from './drivers/driver';
import type { Job, Tally, Variants } from './job';

const DRIVERS: Record<string, () => Promise<Driver>> = {
  Millrace: async () => (await import('./drivers/millrace')).millrace,
  kafkajs: async () => (await import('./drivers/kafkajs')).kafkajs,
  platformatic: async () => (await import('./drivers/platformatic')).platformatic,
};
const KEYS = 10_000;
const CLOCK_CHECK_RECORDS = 1024;

async function produce(driver: Driver, job: Job & { action: 'single' | 'batched' }): Promise<Tally> {
  const { recordsPerCall } = job;
  const messageOf = (index: number): Message => ({
    key: Buffer.from(`key-${index}`),
    value: Buffer.alloc(job.valueBytes, `${index} `),
  });
  const calls = Array.from({ length: KEYS / recordsPerCall }, (_, call) =>
    Array.from({ length: recordsPerCall }, (_, index) => messageOf(call * recordsPerCall + index)),
  );
  const sender = await driver[job.action][job.variant](job);
  await sender.send(calls[0]);

  let callCount = 0;
  let isOver = false;
  const startMs = performance.now();
  setTimeout(() => (isOver = true), job.seconds * 1000);
  const call = async () => {
    while (!isOver) await sender.send(calls[callCount++ % calls.length]);
  };
  await Promise.all(Array.from({ length: job.callers }, call));
  const seconds = (performance.now() - startMs) / 1000;
  await sender.close();
  return { records: callCount * recordsPerCall, seconds, allRecords: (callCount + 1) * recordsPerCall };
}

/** From the first record on, so that joining the group doesn't count. */
async function consume(driver: Driver, job: Job): Promise<Tally> {
  let count = 0;
  let startMs = 0;
  let finish!: (tally: Tally) => void;
  const finished = new Promise<Tally>((resolve) => (finish = resolve));
  const reader = await driver.consume[job.variant](job, randomUUID(), (value) => {
    if (value.length !== job.valueBytes) throw new Error(`A value has ${value.length} bytes.`);
    if (count++ === 0) startMs = performance.now();
    if (count % CLOCK_CHECK_RECORDS !== 0 && count !== job.storedRecords) return;
    const seconds = (performance.now() - startMs) / 1000;
    if (seconds >= job.seconds || count === job.storedRecords) finish({ records: count, seconds, allRecords: count });
  });
  const tally = await finished;
  await reader.close();
  if (count > job.storedRecords) throw new Error(`It read ${count} records of ${job.storedRecords}.`);
  return tally;
}

const driver = await DRIVERS[process.argv[2]]();
const variants: Variants = {
  single: Object.keys(driver.single),
  batched: Object.keys(driver.batched),
  consume: Object.keys(driver.consume),
};
console.log(JSON.stringify(variants));
for await (const line of createInterface(process.stdin)) {
  const job = JSON.parse(line);
  console.log(JSON.stringify(await (job.action === 'consume' ? consume(driver, job) : produce(driver, job))));
}
