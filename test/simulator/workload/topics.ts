import { createTopicsApi } from '../../../src/protocol/apis/create-topics';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { REQUEST_TIMEOUT_MS, type Client } from './client';

/** Idempotent writes, committed offsets and DeleteRecords. */
export const ORDERS = 'orders';
export const ORDERS_PARTITION_COUNT = 2;
/** Writes without idempotence, which retention soon deletes. */
export const METRICS = 'metrics';
/** Deleted, created again and grown, with writes going on. */
export const SCRATCH = 'scratch';

const SHAPES = {
  [ORDERS]: { numPartitions: ORDERS_PARTITION_COUNT, configs: [] },
  [METRICS]: { numPartitions: 1, configs: [{ name: 'retention.ms', value: '2000' }] },
  [SCRATCH]: { numPartitions: 1, configs: [] },
};

/** One attempt. It fails while too few brokers are up. */
export async function createTopic(client: Client, name: keyof typeof SHAPES) {
  const topics = [{ name, replicationFactor: client.world.plan.replicationFactor, ...SHAPES[name] }];
  const reply = await client.askAnyBroker(createTopicsApi, 7, { topics, timeoutMs: REQUEST_TIMEOUT_MS });
  const result = reply?.topics[0];
  const expected = [ErrorCode.TOPIC_ALREADY_EXISTS, ErrorCode.INVALID_REPLICATION_FACTOR];
  if (!client.isSuccess(result?.errorCode, `the creation of ${name}`, expected)) return false;
  if (!client.history.knows(result!.topicId)) {
    client.world.verdict.fail('no acknowledged admin change is lost', `The store never had the new topic ${name}`);
  }
  return true;
}
