import { expect, test } from 'vitest';
import { ClientError } from '../../../src/client/client-error';
import { Accumulator } from '../../../src/client/producer/accumulator';
import { PartitionQueue } from '../../../src/client/producer/partition-queue';
import { readProducerSettings } from '../../../src/client/settings/producer-settings';
import { ignore } from '../../../src/client/thenable';
import { nodeClientHost } from '../../../src/platform/node-client-host';
import { silentLogger } from '../../../src/ports/logger';
import { SizedRecord } from '../../../src/protocol/records/batch-writer';
import { FakeClock } from '../../support/fake-clock';

test("a record sent late in an outage doesn't time out with one from its start", async () => {
  const options = { bootstrapServers: '127.0.0.1:9', deliveryTimeoutMs: 1000 };
  const settings = readProducerSettings({ caller: 'test', inherited: [], options, otherNames: [] });
  const clock = new FakeClock();
  const events = { batchReady: ignore, memoryFreed: ignore, expired: () => new ClientError('TIMED_OUT', 'Late.') };
  const accumulator = new Accumulator(settings, { ...nodeClientHost(silentLogger), clock }, events);
  const queue = new PartitionQueue('orders', 0);
  const failedAtMs: number[] = [];
  const receipt = { succeed: ignore, fail: () => failedAtMs.push(clock.monotonicMs()) };

  for (const pauseMs of [50, 850, 2000]) {
    accumulator.append(queue, new SizedRecord(0, null, 'a', undefined), receipt, 0);
    await clock.advance(pauseMs);
  }

  expect(failedAtMs).toEqual([1000, 1000, 1900]);
});
