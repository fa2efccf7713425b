import { afterAll, beforeAll, describe } from 'vitest';
import { part } from '../../client/suite/producer/transactions.part';
import { stagedTest, SUITE_SETTINGS } from '../../client/suite/stage';
import type { BrokerProcess } from '../peers/broker-process';
import { runKafkaTool, startKafka } from '../peers/kafka';

// Hiding the feature changes only the client. A broker that really lacks it fences a producer whose transaction times out.
let kafka: BrokerProcess;
beforeAll(async () => {
  kafka = await startKafka(SUITE_SETTINGS);
  const downgrade = ['--bootstrap-server', kafka.bootstrapServer, 'downgrade', '--feature', 'transaction.version=1'];
  await runKafkaTool('org.apache.kafka.tools.FeatureCommand', downgrade);
});
afterAll(() => kafka?.close());

describe.concurrent('on Kafka at transaction.version 1', () => {
  part(
    stagedTest(() => ({ bootstrapServers: [kafka.bootstrapServer] })),
    [1],
  );
});
