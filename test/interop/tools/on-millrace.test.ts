import { startMillraceCluster } from '../peers/millrace-cluster';
import { AUTHORIZER_SETTINGS, STAGE_SETTINGS } from './stage';
import { toolSuite } from './suite';

// SCRAM credentials go only into a ZooKeeper that can keep them from others.
const login = { 'millrace.zookeeper.username': 'tools', 'millrace.zookeeper.password': 'for this test' };
const settings = { ...STAGE_SETTINGS, ...AUTHORIZER_SETTINGS, ...login };

toolSuite(() => startMillraceCluster({ settings }), false);
