import type { Settings } from '../../../src/entry/broker-options';
import { alterPartitionReassignmentsApi } from '../../../src/protocol/apis/alter-partition-reassignments';
import { createPartitionsApi } from '../../../src/protocol/apis/create-partitions';
import { deleteRecordsApi } from '../../../src/protocol/apis/delete-records';
import { deleteTopicsApi } from '../../../src/protocol/apis/delete-topics';
import { electLeadersApi } from '../../../src/protocol/apis/elect-leaders';
import { incrementalAlterConfigsApi } from '../../../src/protocol/apis/incremental-alter-configs';
import { ErrorCode } from '../../../src/protocol/error-codes';
import type { PartitionHistory } from '../checks/partition-history';
import { REQUEST_TIMEOUT_MS, type Client } from './client';
import type { IdempotentProducer } from './producers';
import type { Work } from '../plan';
import { configList, createTopic, EVENTS, ORDERS, PROFILES, SCRATCH } from './topics';

const timeoutMs = REQUEST_TIMEOUT_MS;
const TOPIC_RESOURCE = 2;
const BROKER_RESOURCE = 4;
const PREFERRED_ELECTION = 0;

/** Gives whether the cluster acknowledged a change. */
type Task = (client: Client, producers: readonly IdempotentProducer[]) => Promise<boolean>;

async function setReplicas(client: Client, partition: PartitionHistory, replicas: number[] | null) {
  const topics = [{ name: partition.topic, partitions: [{ partitionIndex: partition.index, replicas }] }];
  const request = `the move of ${partition.name} to ${replicas?.join() ?? 'where it was'}`;
  client.note(`asks for ${request}`);
  const reply = await client.askAnyBroker(alterPartitionReassignmentsApi, 0, { timeoutMs, topics });
  const errorCode = reply && (reply.errorCode || reply.responses[0]!.partitions[0]!.errorCode);
  const expected = [ErrorCode.NO_REASSIGNMENT_IN_PROGRESS, ErrorCode.INVALID_REPLICA_ASSIGNMENT];
  return client.isSuccess(errorCode, request, expected);
}

async function setConfigs(client: Client, resourceType: number, resourceName: string, values: Settings) {
  const configs = configList(values);
  const request = `the settings ${JSON.stringify(values)} of ${resourceName || 'all brokers'}`;
  client.note(`asks for ${request}`);
  const resources = [{ resourceType, resourceName, configs }];
  const reply = await client.askAnyBroker(incrementalAlterConfigsApi, 1, { resources });
  return client.isSuccess(reply?.responses[0]!.errorCode, request);
}

/** Never to fewer replicas than the minimum ISR, on which the fault budget rests. */
const reassign: Task = async (client) => {
  const { chance, world, history } = client;
  const { minIsr, replicationFactor } = world.plan;
  const count = Math.max(minIsr, replicationFactor + chance.pick([-1, -1, 0, 0, 0, 1]));
  const replicas = chance.shuffled(world.machines.map(({ id }) => id)).slice(0, count);
  return setReplicas(client, chance.pick(history.partitions), replicas);
};

const cancelReassignment: Task = async (client) => {
  const moving = client.history.partitions.filter(({ state }) => state.adding.length + state.removing.length > 0);
  return setReplicas(client, client.chance.pick(moving.length > 0 ? moving : client.history.partitions), null);
};

const electPreferredLeaders: Task = async (client) => {
  const request = { electionType: PREFERRED_ELECTION, topicPartitions: null, timeoutMs };
  const reply = await client.askAnyBroker(electLeadersApi, 2, request);
  if (!client.isSuccess(reply?.errorCode, 'ElectLeaders')) return false;
  return reply!.replicaElectionResults.some((topic) => topic.partitionResult.some(({ errorCode }) => errorCode === 0));
};

const changeMinimumIsr: Task = (client) => {
  const minimum = client.world.plan.minIsr + (client.chance.oneIn(3) ? 1 : 0);
  return setConfigs(client, TOPIC_RESOURCE, ORDERS, { 'min.insync.replicas': minimum });
};

const changeThrottle: Task = async (client) => {
  const rate = client.chance.spread(5000, 100_000);
  const side = client.chance.pick(['leader', 'follower']);
  return (
    (await setConfigs(client, BROKER_RESOURCE, '', { [`${side}.replication.throttled.rate`]: rate })) &&
    setConfigs(client, TOPIC_RESOURCE, ORDERS, { [`${side}.replication.throttled.replicas`]: '*' })
  );
};

/** It leaves each producer a batch, since a replica that starts above all of them can't recognise a retry. */
async function deleteRecords(client: Client, topic: string, producers: readonly IdempotentProducer[]) {
  const partition = client.chance.pick(client.history.partitionsOf(topic));
  const anchors = [
    ...producers.filter((each) => each.partition === partition).map(({ anchorOffset }) => anchorOffset),
    ...[...partition.ledger.retryFloors].map(({ offset }) => offset),
  ];
  const offset = Math.max(0, Math.min(...anchors) - client.chance.spread(1, 100) + 1);
  partition.ledger.deletableBelow = Math.max(partition.ledger.deletableBelow, offset);
  const topics = [{ name: topic, partitions: [{ partitionIndex: partition.index, offset }] }];
  const request = `the deletion of ${partition.name} below ${offset}`;
  client.note(`asks for ${request}`);
  const reply = await client.ask(Math.max(1, partition.state.leader), deleteRecordsApi, 2, { topics, timeoutMs });
  // A new leader's watermark may still be below the offset.
  return client.isSuccess(reply?.topics[0]!.partitions[0]!.errorCode, request, [ErrorCode.OFFSET_OUT_OF_RANGE]);
}

const deleteTopic: Task = async (client) => {
  const [partition] = client.history.partitionsOf(SCRATCH);
  if (partition === undefined) return false;
  const reply = await client.askAnyBroker(deleteTopicsApi, 6, { topics: [{ topicId: partition.topicId }], timeoutMs });
  if (!client.isSuccess(reply?.responses[0]!.errorCode, `the deletion of ${SCRATCH}`)) return false;
  if (!partition.isDeleted) {
    client.world.verdict.fail('no acknowledged admin change is lost', `The store still has the deleted ${SCRATCH}`);
  }
  return true;
};

async function growTopic(client: Client, name: string, count: number) {
  const reply = await client.askAnyBroker(createPartitionsApi, 3, {
    topics: [{ name, count, assignments: null }],
    timeoutMs,
  });
  const expected = [
    ErrorCode.INVALID_PARTITIONS,
    ErrorCode.INVALID_REPLICATION_FACTOR,
    ErrorCode.REASSIGNMENT_IN_PROGRESS,
  ];
  return client.isSuccess(reply?.results[0]!.errorCode, `the growth of ${name}`, expected);
}

export const ADMIN_TASKS: readonly { name: string; weight: number; needs?: Work; run: Task }[] = [
  { name: 'reassignment', weight: 6, run: reassign },
  { name: 'cancelled reassignment', weight: 2, run: cancelReassignment },
  { name: 'preferred election', weight: 2, run: electPreferredLeaders },
  { name: 'new minimum ISR', weight: 2, needs: 'plain', run: changeMinimumIsr },
  { name: 'new throttle', weight: 1, needs: 'plain', run: changeThrottle },
  {
    name: 'DeleteRecords',
    weight: 3,
    needs: 'plain',
    run: (client, producers) => deleteRecords(client, ORDERS, producers),
  },
  {
    name: 'DeleteRecords of a compacted topic',
    weight: 4,
    needs: 'compaction',
    run: async (client, producers) =>
      client.world.plan.cleanupPolicy === 'compact,delete' && deleteRecords(client, PROFILES, producers),
  },
  { name: 'topic creation', weight: 3, needs: 'plain', run: (client) => createTopic(client, SCRATCH) },
  { name: 'topic deletion', weight: 3, needs: 'plain', run: deleteTopic },
  {
    name: 'topic recreation',
    weight: 2,
    needs: 'plain',
    run: async (client) => (await deleteTopic(client, [])) && createTopic(client, SCRATCH),
  },
  { name: 'new partition', weight: 1, needs: 'plain', run: (client) => growTopic(client, SCRATCH, 2) },
  {
    name: 'new partition for a group',
    weight: 2,
    needs: 'groups',
    run: (client) => growTopic(client, EVENTS, client.chance.between(5, 7)),
  },
];

/** An operator who keeps changing things. Like one with a dashboard, it picks its targets from the true state. */
export async function administer(client: Client, producers: readonly IdempotentProducer[]) {
  const longestRestMs = client.chance.pick([1000, 3000, 6000]);
  const tasks = ADMIN_TASKS.filter(({ needs }) => needs === undefined || client.world.plan.work.includes(needs));
  while (!client.isFinishing) {
    const task = client.chance.pickWeighted(tasks);
    if (await task.run(client, producers)) client.count(task.name);
    await client.rest(20, longestRestMs);
  }
}
