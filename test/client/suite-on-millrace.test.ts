import { afterAll, beforeAll } from 'vitest';
import { startCluster, type TestCluster } from '../../src/testing/start-cluster';
import { OPEN_AUTHORIZER } from './suite/admin/admin-steps';
import { SUITE_SETTINGS } from './suite/stage';
import { clientSuite } from './suite/suite';

const settings = { ...SUITE_SETTINGS, ...OPEN_AUTHORIZER };

let cluster: TestCluster;
beforeAll(async () => void (cluster = await startCluster({ brokers: 3, settings })));
afterAll(() => cluster?.close());

clientSuite(() => cluster);
