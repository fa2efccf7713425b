import type { Settings } from '../../src/entry/broker-options';
import { makeBatch, type BatchOptions, type TestRecord } from './batches';
import { startFaultyBroker } from './faulty-broker';

/** A broker with the topic `orders`, on a fake clock and disk, so that days pass at once. */
export async function startBrokerOnFakes(settings: Settings = {}) {
  const { clock, disk, client } = await startFaultyBroker(settings);
  await client.createTopic();
  return {
    clock,
    disk,
    client: client.wire,
    /** One batch, stamped with the broker's time unless the options say otherwise. */
    produce: (records: TestRecord[], options: BatchOptions = {}) =>
      client.produce(makeBatch(records, { timestamp: clock.nowMs(), ...options })),
    fetch: (fetchOffset = 0) => client.fetch(fetchOffset),
  };
}

export type BrokerOnFakes = Awaited<ReturnType<typeof startBrokerOnFakes>>;
