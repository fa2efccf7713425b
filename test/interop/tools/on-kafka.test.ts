import { BrokerCluster } from '../peers/broker-cluster';
import { startKafkaCluster } from '../peers/kafka-cluster';
import { STAGE_SETTINGS } from './stage';
import { toolSuite } from './suite';

toolSuite(async () => new BrokerCluster((await startKafkaCluster(3, STAGE_SETTINGS)).brokers), true);
