import { alterPartitionReassignmentsApi } from '../../../src/protocol/apis/alter-partition-reassignments';
import { createPartitionsApi } from '../../../src/protocol/apis/create-partitions';
import { createTopicsApi } from '../../../src/protocol/apis/create-topics';
import { describeLogDirsApi } from '../../../src/protocol/apis/describe-log-dirs';
import { describeTopicPartitionsApi } from '../../../src/protocol/apis/describe-topic-partitions';
import { electLeadersApi } from '../../../src/protocol/apis/elect-leaders';
import { fetchApi } from '../../../src/protocol/apis/fetch';
import { listOffsetsApi } from '../../../src/protocol/apis/list-offsets';
import { listPartitionReassignmentsApi } from '../../../src/protocol/apis/list-partition-reassignments';
import { produceApi } from '../../../src/protocol/apis/produce';
import { makeBatch } from '../../support/batches';
import type { BrokerCluster } from '../peers/broker-cluster';
import { checkReassignments, move, PREFERRED, UNCLEAN } from './replica-steps';
import { withoutAnAuthorizer } from './scripts/acls';
import type { Session } from './session';
import {
  append,
  configList,
  fetchTopic,
  MARKER_TOPIC,
  produceTo,
  settle,
  succeeded,
  TIMEOUT_MS,
  type Topic,
} from './topic-steps';

const batch = () => makeBatch(['a record']);

async function createOn(
  s: Session,
  shortName: string,
  brokerIds: number[],
  configs: Record<string, string> = {},
): Promise<Topic> {
  const name = s.name(shortName);
  const topic = {
    name,
    numPartitions: -1,
    replicationFactor: -1,
    assignments: [{ partitionIndex: 0, brokerIds }],
    configs: configList(configs),
  };
  const { topicId } = succeeded((await s.send(createTopicsApi, { topics: [topic] })).topics[0]);
  s.normaliser.alias(`id of ${name}`, topicId);
  return { name, topicId };
}

/** The order of an ISR means nothing. */
async function checkState(s: Session, step: string, { name }: Topic) {
  await settle(s);
  await s.check(
    step,
    describeTopicPartitionsApi,
    { topics: [{ name }] },
    {
      view: ({ topics }) =>
        topics[0].partitions.map((partition) => ({ ...partition, isrNodes: partition.isrNodes.toSorted() })),
    },
  );
}

async function reassign(s: Session, step: string, topic: Topic, replicas: number[] | null, options = {}) {
  await s.check(step, alterPartitionReassignmentsApi, { topics: [move(topic, replicas)], ...options });
}

async function untilAtRest(s: Session) {
  await s.until(listPartitionReassignmentsApi, { topics: null }, ({ topics }) => topics.length === 0);
}

function elect(s: Session, step: string, electionType: number, { name }: Topic) {
  return s.check(step, electLeadersApi, { electionType, topicPartitions: [{ topic: name, partitions: [0] }] });
}

async function checkReads(s: Session, step: string, topic: Topic) {
  await s.check(
    `${step}: a fetch`,
    fetchApi,
    { topics: [fetchTopic(topic, { partition: 0 })] },
    { view: ({ responses }) => responses },
  );
  const topics = [{ name: topic.name, partitions: [{ partitionIndex: 0, timestamp: -1 }] }];
  await s.check(`${step}: the latest offset`, listOffsetsApi, { replicaId: -1, topics });
}

async function withAllUp(s: Session) {
  const topic = await createOn(s, 'moved', [1, 2]);
  await settle(s);
  await append(s, topic, [batch()]);
  await reassign(s, 'to another broker', topic, [1, 3]);
  await untilAtRest(s);
  await checkState(s, 'after the move', topic);
  await reassign(s, 'one more replica, where that is not allowed', topic, [1, 3, 2], {
    allowReplicationFactorChange: false,
  });
  await reassign(s, 'another order', topic, [3, 1]);
  await checkState(s, 'in another order', topic);
  await elect(s, 'an unclean election with a leader', UNCLEAN, topic);
  await elect(s, 'a preferred election', PREFERRED, topic);
  await checkState(s, 'after the election', topic);
  await elect(s, 'the same election again', PREFERRED, topic);

  await s.check('a write to a follower', produceApi, produceTo(topic, batch()), { view: ({ responses }) => responses });
  await checkReads(s, 'from a follower', topic);
  await s.check("a follower's log", describeLogDirsApi, { topics: [{ topic: topic.name, partitions: [0] }] });
  await reassign(s, 'dropping the leader', topic, [1]);
  await untilAtRest(s);
  await checkState(s, 'without the old leader', topic);
}

async function underTheMinimum(s: Session, guarded: Topic) {
  await checkState(s, 'under the minimum', guarded);
  await s.check('acks=all under the minimum', produceApi, produceTo(guarded, batch()));
  await s.check('acks=1 under the minimum', produceApi, produceTo(guarded, batch(), 0, 1));
  await checkReads(s, 'under the minimum', guarded);
}

/** A move to a broker that is down stays under way. */
async function towardsAStoppedBroker(s: Session, topic: Topic) {
  await reassign(s, 'to a stopped broker', topic, [3, 2]);
  await checkState(s, 'during the move', topic);
  await checkReassignments(s, 'the move under way');
  await s.check('the move by name', listPartitionReassignmentsApi, {
    topics: [{ name: topic.name, partitionIndexes: [0, 1] }],
  });
  await s.check('growing during the move', createPartitionsApi, {
    topics: [{ name: topic.name, count: 2, assignments: [{ brokerIds: [1, 2] }] }],
    timeoutMs: TIMEOUT_MS,
    validateOnly: true,
  });
  await reassign(s, 'cancelling', topic, null);
  await checkState(s, 'after cancelling', topic);
  await checkReassignments(s, 'nothing under way');
  await reassign(s, 'cancelling again', topic, null);
  await reassign(s, 'a first target', topic, [1, 2, 3]);
  await reassign(s, 'a second target', topic, [1, 3]);
  await checkState(s, 'with a second target', topic);
  await checkReassignments(s, 'the second target under way');
}

/** What only a cluster can be asked, all through broker 1. Broker 3 stops in the middle, and comes back. */
export async function playOnCluster(s: Session, cluster: BrokerCluster) {
  await createOn(s, MARKER_TOPIC, [1]);
  await withAllUp(s);
  await withoutAnAuthorizer(s);
  const guarded = await createOn(s, 'guarded', [1, 3], { 'min.insync.replicas': '2' });
  const pending = await createOn(s, 'pending', [1, 2]);
  const failedOver = await createOn(s, 'failed-over', [3, 1]);
  const stranded = await createOn(s, 'stranded', [3]);
  await cluster.untilWhole();
  await settle(s);
  await append(s, guarded, [batch()]);

  await cluster.broker(3).stop();
  await cluster.untilSeen('broker 3 is gone', ({ brokerIds }) => !brokerIds.includes(3));
  await underTheMinimum(s, guarded);
  await checkState(s, 'after a fail-over', failedOver);
  await elect(s, 'a preferred replica that is down', PREFERRED, failedOver);
  await checkState(s, 'with no leader', stranded);
  await elect(s, 'an unclean election with nobody to elect', UNCLEAN, stranded);
  await towardsAStoppedBroker(s, pending);

  await cluster.broker(3).start();
  await untilAtRest(s);
  await cluster.untilWhole();
  await checkState(s, 'the move, once the broker is back', pending);
  await checkState(s, 'with its leader back', stranded);
  await checkState(s, 'at the minimum again', guarded);
  await s.check('acks=all at the minimum', produceApi, produceTo(guarded, batch()));
  await checkReads(s, 'at the minimum', guarded);
  await s.check('electing for all partitions', electLeadersApi, { electionType: PREFERRED, topicPartitions: null });
}
