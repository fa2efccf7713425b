import { afterAll, beforeAll } from 'vitest';
import { OPEN_AUTHORIZER } from '../../client/suite/admin/admin-steps';
import { SUITE_SETTINGS } from '../../client/suite/stage';
import { clientSuite } from '../../client/suite/suite';
import type { BrokerProcess } from '../peers/broker-process';
import { startKafka } from '../peers/kafka';

let kafka: BrokerProcess;
beforeAll(async () => void (kafka = await startKafka({ ...SUITE_SETTINGS, ...OPEN_AUTHORIZER })));
afterAll(() => kafka?.close());

clientSuite(() => ({ bootstrapServers: [kafka.bootstrapServer] }));
