import { BrokerCluster } from '../peers/broker-cluster';
import { startKafkaCluster } from '../peers/kafka-cluster';
import { AUTHORIZER_SETTINGS, STAGE_SETTINGS } from './stage';
import { toolSuite } from './suite';

const settings = { ...STAGE_SETTINGS, ...AUTHORIZER_SETTINGS };

toolSuite(async () => new BrokerCluster((await startKafkaCluster(3, settings)).brokers), true);
