import { readdir } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import type { BrokerProcess } from '../test/interop/peers/broker-process';

const DELETION_TIMEOUT_MS = 90_000;

/** Or the next run would pay for this one's clearing up. */
export async function awaitDeletion(broker: BrokerProcess, topic: string): Promise<void> {
  const deadlineMs = performance.now() + DELETION_TIMEOUT_MS;
  while ((await readdir(broker.dataFolder)).some((name) => name.startsWith(`${topic}-`))) {
    if (performance.now() > deadlineMs) throw new Error(`The files of ${topic} are still in ${broker.dataFolder}.`);
    await delay(20);
  }
}
