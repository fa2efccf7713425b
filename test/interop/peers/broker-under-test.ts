import type { BrokerProcess, Settings } from './broker-process';
import { startKafka } from './kafka';
import { startMillrace } from './millrace';

/** With INTEROP_BROKER=kafka a test runs on Apache Kafka, which shows whether what it expects is what Kafka does. */
export async function startBrokerUnderTest(settings: Settings = {}): Promise<BrokerProcess> {
  const name = process.env.INTEROP_BROKER ?? 'millrace';
  if (name === 'millrace') return startMillrace(settings);
  if (name === 'kafka') return startKafka(settings);
  throw new Error(`INTEROP_BROKER must be millrace or kafka, got "${name}".`);
}
