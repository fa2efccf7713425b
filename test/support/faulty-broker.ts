import { onTestFinished } from 'vitest';
import { Broker } from '../../src/broker/broker';
import type { Settings } from '../../src/entry/broker-options';
import { nodeHost } from '../../src/platform/node-host';
import { brokerSettings } from './broker-settings';
import { FakeClock } from './fake-clock';
import { FakeDisk } from './fake-disk';
import { connectRecordClient } from './record-client';
import { recordingLogger } from './recording-logger';
import { seededRandom } from './seeded-random';

/** A whole broker on a real socket, but on a fake clock and disk. Pass the disk that a crash left to restart one. */
export async function startFaultyBroker(settings: Settings = {}, leftDisk?: FakeDisk, seed = 1) {
  const clock = new FakeClock();
  const disk = leftDisk ?? new FakeDisk(clock);
  const logger = recordingLogger();
  const host = { ...nodeHost({ logger, dataPath: 'tuned' }), clock, disk, random: seededRandom(seed) };
  const base = { listeners: 'PLAINTEXT://127.0.0.1:0', 'log.dirs': '/data', 'connections.max.idle.ms': -1 };
  const broker = await Broker.start(brokerSettings({ ...base, ...settings }), host);
  onTestFinished(() => broker.close());
  const connect = () => connectRecordClient(broker.listeners[0]!.port);
  return { clock, disk, logger, connect, client: await connect(), stop: () => broker.close() };
}
