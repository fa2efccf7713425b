import { afterAll, beforeAll, test } from 'vitest';
import { aclCases, AclStage } from '../support/acl-cases/stage';
import type { BrokerProcess } from './peers/broker-process';
import { startKafka } from './peers/kafka';
import { freePort, LOOPBACK } from './peers/loopback';

// The unit tests hold Millrace to these answers. This shows that they are Kafka's.

const stage = new AclStage(aclCases);
let kafka: BrokerProcess;

beforeAll(async () => {
  const saslPort = await freePort();
  kafka = await startKafka((listener) => {
    const listeners = `${listener},SASL_PLAINTEXT://${LOOPBACK}:${saslPort}`;
    const protocols = 'PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT';
    return {
      ...stage.settings,
      listeners,
      'advertised.listeners': listeners,
      'listener.security.protocol.map': protocols,
    };
  });
  await stage.open(kafka.port, saslPort);
});

afterAll(async () => {
  await stage.close();
  await kafka?.close();
});

test.each(aclCases.map((each) => [each.name, each] as const))('%s', (_name, each) => stage.check(each));
