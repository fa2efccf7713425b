import type { BrokerProcess, Settings } from './broker-process';
import { startKafka } from './kafka';
import { startMillrace } from './millrace';

/** With INTEROP_BROKER=kafka a test runs on Apache Kafka, which shows whether what it expects is what Kafka does. */
export const BROKER_UNDER_TEST = process.env.INTEROP_BROKER ?? 'millrace';

export async function startBrokerUnderTest(settings: Settings = {}): Promise<BrokerProcess> {
  if (BROKER_UNDER_TEST === 'millrace') return startMillrace(settings);
  if (BROKER_UNDER_TEST === 'kafka') return startKafka(settings);
  throw new Error(`INTEROP_BROKER must be millrace or kafka, got "${BROKER_UNDER_TEST}".`);
}
