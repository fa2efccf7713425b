import { deleteRecordsApi } from '../../../../src/protocol/apis/delete-records';
import { describeLogDirsApi, type DescribeLogDirsResponse } from '../../../../src/protocol/apis/describe-log-dirs';
import { listOffsetsApi } from '../../../../src/protocol/apis/list-offsets';
import { offsetForLeaderEpochApi } from '../../../../src/protocol/apis/offset-for-leader-epoch';
import { DEFAULT_TIMESTAMP, makeBatch } from '../../../support/batches';
import { inEveryVersion, inLatestVersion } from '../script';
import {
  append,
  checkContents,
  createTopic,
  deleteBefore,
  MISSING_TOPIC,
  moveLogStart,
  type Topic,
} from '../topic-steps';

const at = (...delaysMs: number[]) => delaysMs.map((delayMs) => ({ timestamp: DEFAULT_TIMESTAMP + delayMs }));
const timedBatches = [makeBatch(at(10, 30, 20)), makeBatch(at(40, 70, 70, 50), { codec: 'lz4' }), makeBatch(at(60))];
const SPECIAL_TIMESTAMPS = [-1, -2, -3, -4, -5, -6, -7];

const lookUp = ({ name }: Topic, ...partitions: object[]) => ({ replicaId: -1, topics: [{ name, partitions }] });

const offsets = inEveryVersion(listOffsetsApi, 'times, special times and errors', async (s) => {
  const topic = await createTopic(s, 't', 2);
  await append(s, topic, timedBatches);
  for (const timestamp of [...SPECIAL_TIMESTAMPS, 0, 2 ** 63]) {
    await s.check(`time ${timestamp}`, listOffsetsApi, lookUp(topic, { timestamp }, { timestamp, partitionIndex: 1 }));
  }
  for (const delayMs of [10, 11, 20, 31, 41, 60, 70, 71]) {
    await s.check(`${delayMs} ms in`, listOffsetsApi, lookUp(topic, ...at(delayMs)));
  }
  await s.check('a missing topic', listOffsetsApi, lookUp(MISSING_TOPIC, { timestamp: -1 }));
  await s.check('missing partitions', listOffsetsApi, lookUp(topic, { partitionIndex: 2 }, { partitionIndex: -1 }));
  await s.check('one partition twice', listOffsetsApi, lookUp(topic, { timestamp: -1 }, { timestamp: -2 }));
  await s.check('no partitions', listOffsetsApi, lookUp(topic));
  const latest = lookUp(topic, { timestamp: -1 });
  for (const replicaId of [-2, 7]) await s.check(`replica ${replicaId}`, listOffsetsApi, { ...latest, replicaId });
  if (s.version >= 2) await s.check('committed records only', listOffsetsApi, { ...latest, isolationLevel: 1 });
  for (const currentLeaderEpoch of [-2, 0, 1]) {
    await s.check(
      `leader epoch ${currentLeaderEpoch}`,
      listOffsetsApi,
      lookUp(topic, { timestamp: -1, currentLeaderEpoch }),
    );
  }
});

const trimmedOffsets = inLatestVersion(listOffsetsApi, 'a log whose start has moved', async (s) => {
  const topic = await createTopic(s, 't');
  await append(s, topic, timedBatches);
  for (const start of [1, 4, 8]) {
    await moveLogStart(s, topic, start);
    for (const timestamp of [-1, -2, -3, -4, 0]) {
      await s.check(`time ${timestamp} from ${start}`, listOffsetsApi, lookUp(topic, { timestamp }));
    }
  }
});

const otherTimes = inLatestVersion(listOffsetsApi, "the broker's times and no times", async (s) => {
  const stamped = await createTopic(s, 'stamped', 1, { 'message.timestamp.type': 'LogAppendTime' });
  await append(s, stamped, [timedBatches[1]]);
  const timeless = await createTopic(s, 'timeless');
  await append(s, timeless, [makeBatch(['a', 'b'], { timestamp: -1 })]);
  for (const timestamp of [-3, 0]) {
    await s.check(`time ${timestamp}, stamped`, listOffsetsApi, lookUp(stamped, { timestamp }));
    await s.check(`time ${timestamp}, timeless`, listOffsetsApi, lookUp(timeless, { timestamp }));
  }
});

const epochs = inEveryVersion(offsetForLeaderEpochApi, 'ends of epochs', async (s) => {
  const topic = await createTopic(s, 't', 2);
  await append(s, topic, timedBatches);
  const check = (step: string, partitions: object[], name = topic.name) =>
    s.check(step, offsetForLeaderEpochApi, { replicaId: -1, topics: [{ topic: name, partitions }] });
  for (const leaderEpoch of [-2, -1, 0, 1]) {
    await check(`epoch ${leaderEpoch}`, [{ leaderEpoch }, { leaderEpoch, partition: 1 }]);
  }
  for (const currentLeaderEpoch of [-2, 0, 1])
    await check(`current epoch ${currentLeaderEpoch}`, [{ currentLeaderEpoch }]);
  await check('a missing partition', [{ partition: 2 }]);
  await check('a missing topic', [{}], MISSING_TOPIC.name);
  await moveLogStart(s, topic, -1);
  await check('once all records are deleted', [{}]);
});

const deletions = inEveryVersion(deleteRecordsApi, 'moving the log start', async (s) => {
  const topic = await createTopic(s, 't', 2);
  await append(s, topic, timedBatches);
  for (const offset of [0, 4, 2, 9, -2, -1, 8])
    await s.check(`before ${offset}`, deleteRecordsApi, deleteBefore(topic, offset));
  await checkContents(s, 'the log', topic);
  await s.check('an empty partition', deleteRecordsApi, deleteBefore(topic, -1, 1));
  await s.check('a missing partition', deleteRecordsApi, deleteBefore(topic, 0, 2));
  await s.check('a missing topic', deleteRecordsApi, deleteBefore(MISSING_TOPIC, 0));
  await s.check('an internal topic', deleteRecordsApi, deleteBefore({ ...topic, name: '__consumer_offsets' }, 0));
  await s.check('no topics', deleteRecordsApi, {});
  for (const [index, policy] of ['compact', 'compact,delete', ''].entries()) {
    const other = await createTopic(s, `other${index}`, 1, { 'cleanup.policy': policy });
    await s.check(`the cleanup policy "${policy}"`, deleteRecordsApi, deleteBefore(other, 0));
  }
});

const folders = inEveryVersion(describeLogDirsApi, 'sizes', async (s) => {
  const topic = await createTopic(s, 't', 2);
  await append(s, topic, [timedBatches[0]]);
  const view = (reply: DescribeLogDirsResponse) => ({
    ...reply,
    results: reply.results.map((result) => ({ ...result, topics: result.topics.filter(({ name }) => s.owns(name)) })),
  });
  await s.check('all topics', describeLogDirsApi, { topics: null }, { view });
  await s.check('no topics', describeLogDirsApi, { topics: [] });
  await s.check('no partitions', describeLogDirsApi, { topics: [{ topic: topic.name }] });
  await s.check('repeated and missing partitions', describeLogDirsApi, {
    topics: [
      { topic: topic.name, partitions: [0, 0, 5] },
      { topic: MISSING_TOPIC.name, partitions: [0] },
    ],
  });
});

export const logQueryScripts = [offsets, trimmedOffsets, otherTimes, epochs, deletions, folders];
