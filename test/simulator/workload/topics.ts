import type { Settings } from '../../../src/entry/broker-options';
import { createTopicsApi } from '../../../src/protocol/apis/create-topics';
import { ErrorCode } from '../../../src/protocol/error-codes';
import type { Plan, Work } from '../plan';
import { REQUEST_TIMEOUT_MS, type Client } from './client';

/** Idempotent writes, committed offsets and DeleteRecords. */
export const ORDERS = 'orders';
export const ORDERS_PARTITION_COUNT = 2;
/** Writes without idempotence, which retention soon deletes. */
export const METRICS = 'metrics';
/** Deleted, created again and grown, with writes going on. */
export const SCRATCH = 'scratch';
/** Transactions, with plain writes between them. */
export const PAYMENTS = 'payments';
/** Compacted. It has tombstones, and transactions too if the seed has any. */
export const PROFILES = 'profiles';
/** Stays empty. The members of a group share its partitions. */
export const EVENTS = 'events';

export const TOPICS_OF_WORK: Record<Work, readonly string[]> = {
  plain: [ORDERS, METRICS, SCRATCH],
  transactions: [PAYMENTS],
  compaction: [PROFILES],
  groups: [EVENTS],
};
const PARTITION_COUNTS: Record<string, number> = { [ORDERS]: ORDERS_PARTITION_COUNT, [PAYMENTS]: 2, [EVENTS]: 4 };

function configsOf(name: string, { hasUncleanTopic, cleanupPolicy }: Plan) {
  if (name === PROFILES) return configList({ 'cleanup.policy': cleanupPolicy });
  if (name !== METRICS) return [];
  const unclean = { 'unclean.leader.election.enable': true, 'min.insync.replicas': 1 };
  return configList({ 'retention.ms': 2000, ...(hasUncleanTopic && unclean) });
}

export function configList(values: Settings) {
  return Object.entries(values).map(([name, value]) => ({ name, value: String(value) }));
}

/** One attempt. It fails while too few brokers are up. */
export async function createTopic(client: Client, name: string) {
  const { plan } = client.world;
  const numPartitions = PARTITION_COUNTS[name] ?? 1;
  const topics = [{ name, numPartitions, replicationFactor: plan.replicationFactor, configs: configsOf(name, plan) }];
  const reply = await client.askAnyBroker(createTopicsApi, 7, { topics, timeoutMs: REQUEST_TIMEOUT_MS });
  const result = reply?.topics[0];
  const expected = [ErrorCode.TOPIC_ALREADY_EXISTS, ErrorCode.INVALID_REPLICATION_FACTOR];
  if (!client.isSuccess(result?.errorCode, `the creation of ${name}`, expected)) return false;
  if (!client.history.knows(result!.topicId)) {
    client.world.verdict.fail('no acknowledged admin change is lost', `The store never had the new topic ${name}`);
  }
  return true;
}
