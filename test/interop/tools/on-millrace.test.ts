import { startMillraceCluster } from '../peers/millrace-cluster';
import { STAGE_SETTINGS } from './stage';
import { toolSuite } from './suite';

toolSuite(() => startMillraceCluster({ settings: STAGE_SETTINGS }), false);
