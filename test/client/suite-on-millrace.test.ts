import { afterAll, beforeAll } from 'vitest';
import { startCluster, type TestCluster } from '../../src/testing/start-cluster';
import { SUITE_SETTINGS } from './suite/stage';
import { clientSuite } from './suite/suite';

let cluster: TestCluster;
beforeAll(async () => void (cluster = await startCluster({ brokers: 3, settings: SUITE_SETTINGS })));
afterAll(() => cluster?.close());

clientSuite(() => cluster);
