import { alterPartitionReassignmentsApi } from '../../../../src/protocol/apis/alter-partition-reassignments';
import { electLeadersApi } from '../../../../src/protocol/apis/elect-leaders';
import { listPartitionReassignmentsApi } from '../../../../src/protocol/apis/list-partition-reassignments';
import { checkReassignments, move, PREFERRED, UNCLEAN } from '../replica-steps';
import { inEveryVersion } from '../script';
import { createTopic, MISSING_TOPIC } from '../topic-steps';

const electing = inEveryVersion(electLeadersApi, 'with one broker', async (s) => {
  const { name } = await createTopic(s, 't', 2);
  const types = s.version >= 1 ? { preferred: PREFERRED, unclean: UNCLEAN, unknown: 9 } : { preferred: PREFERRED };
  for (const [type, electionType] of Object.entries(types)) {
    const elect = (step: string, ...topicPartitions: object[]) =>
      s.check(`${type}: ${step}`, electLeadersApi, { electionType, topicPartitions });
    await elect('partitions that have their leader', { topic: name, partitions: [1, 0] });
    await elect('missing partitions', { topic: name, partitions: [2, -1] });
    await elect(
      'missing and illegal topics',
      { topic: MISSING_TOPIC.name, partitions: [0] },
      { topic: 'a/b', partitions: [0] },
    );
    await elect('one partition twice', { topic: name, partitions: [0, 0] });
    await elect('no partitions', { topic: name, partitions: [] });
    await elect('no topics');
    await s.check(
      `${type}: all partitions`,
      electLeadersApi,
      { electionType, topicPartitions: null },
      {
        view: (reply) => ({
          ...reply,
          replicaElectionResults: reply.replicaElectionResults.filter(({ topic }) => s.owns(topic)),
        }),
      },
    );
  }
});

const reassigning = inEveryVersion(alterPartitionReassignmentsApi, 'with one broker', async (s) => {
  const topic = await createTopic(s, 't', 2);
  const alter = (step: string, ...topics: object[]) => s.check(step, alterPartitionReassignmentsApi, { topics });
  await alter('to where it is', move(topic, [1]));
  await alter('cancelling nothing', move(topic, null));
  await alter('an unknown broker', move(topic, [7]));
  await alter('a negative broker', move(topic, [-1]));
  await alter('a repeated broker', move(topic, [1, 1]));
  await alter('no broker', move(topic, []));
  await alter('a missing partition', move(topic, [1], 2));
  await alter('a negative partition', move(topic, [1], -1));
  await alter('missing and illegal topics', move(MISSING_TOPIC, [1]), move({ name: 'a/b' }, null));
  await alter('one topic twice', move(topic, [1]), move(topic, [7], 1));
  await alter('one partition twice', move(topic, [1]), move(topic, [1]));
  await alter('no partitions', { name: topic.name, partitions: [] });
  await alter('no topics');
  if (s.version >= 1) {
    const fixed = { allowReplicationFactorChange: false };
    await s.check('the same count', alterPartitionReassignmentsApi, { ...fixed, topics: [move(topic, [1])] });
    await s.check('another count, of unknown brokers', alterPartitionReassignmentsApi, {
      ...fixed,
      topics: [move(topic, [1, 7])],
    });
  }
  await checkReassignments(s, 'what is under way');
});

const listing = inEveryVersion(listPartitionReassignmentsApi, 'with one broker', async (s) => {
  const { name } = await createTopic(s, 't');
  const list = (step: string, topics: object[] | null) => s.check(step, listPartitionReassignmentsApi, { topics });
  await list('all', null);
  await list('a partition at rest', [{ name, partitionIndexes: [0] }]);
  await list('what is missing', [
    { name, partitionIndexes: [1, -1] },
    { name: MISSING_TOPIC.name, partitionIndexes: [0] },
  ]);
  await list('no topics', []);
});

export const replicaAdminScripts = [electing, reassigning, listing];
