import { offsetCommitApi } from '../src/protocol/apis/offset-commit';
import { offsetFetchApi } from '../src/protocol/apis/offset-fetch';
import { describeLogDirsApi } from '../src/protocol/apis/describe-log-dirs';
import { OFFSETS_TOPIC } from '../src/protocol/internal-topics';
import { ErrorCode } from '../src/protocol/error-codes';
import { BrokerCluster } from '../test/interop/peers/broker-cluster';
import type { BrokerProcess } from '../test/interop/peers/broker-process';
import { askOnce } from '../test/interop/peers/one-request';
import { WireClient } from '../test/support/wire-client';
import { startLoneBroker } from './contenders';
import type { Schedule } from './schedule';

const ROW = '5 million commits';
const COMMITS = 5_000_000;
/** One group, so that one partition of the offsets topic takes them all. */
const GROUP = 'busy';
const TOPIC = 'consumed';
const PARTITIONS = 100;
const CONNECTIONS = 10;
const SIZE_SAMPLE_INTERVAL_MS = 500;

/** Commit number n, from `first` up to `end`, sets partition n % PARTITIONS to n. */
async function commit({ port }: BrokerProcess, first: number, end: number): Promise<void> {
  const clients = await Promise.all(Array.from({ length: CONNECTIONS }, () => WireClient.connect(port)));
  const commitEach = async (partitionIndex: number) => {
    for (let number = first + partitionIndex; number < end; number += PARTITIONS) {
      const topics = [{ name: TOPIC, partitions: [{ partitionIndex, committedOffset: BigInt(number) }] }];
      const reply = await clients[partitionIndex % CONNECTIONS].send(offsetCommitApi, 9, { groupId: GROUP, topics });
      const { errorCode } = reply.topics[0].partitions[0];
      if (errorCode !== ErrorCode.NONE) throw new Error(`Commit ${number} failed with error code ${errorCode}.`);
    }
  };
  try {
    await Promise.all(Array.from({ length: PARTITIONS }, (_, partitionIndex) => commitEach(partitionIndex)));
  } finally {
    await Promise.all(clients.map((client) => client.close()));
  }
}

async function storedMb(broker: BrokerProcess): Promise<number> {
  const { results } = await askOnce(broker, describeLogDirsApi, 4, { topics: null });
  const topics = results.flatMap((folder) => folder.topics).filter(({ name }) => name === OFFSETS_TOPIC);
  return topics.flatMap(({ partitions }) => partitions).reduce((sum, each) => sum + each.partitionSize, 0) / 1e6;
}

async function largestMbDuring(work: Promise<void>, broker: BrokerProcess): Promise<number> {
  const samples: Promise<number>[] = [];
  const timer = setInterval(() => samples.push(storedMb(broker)), SIZE_SAMPLE_INTERVAL_MS);
  await work.finally(() => clearInterval(timer));
  return Math.max(...(await Promise.all([...samples, storedMb(broker)])));
}

/** Undefined while the coordinator loads. */
async function committedOffsets(broker: BrokerProcess) {
  const [group] = (await askOnce(broker, offsetFetchApi, 9, { groups: [{ groupId: GROUP, topics: null }] })).groups;
  return group.errorCode === ErrorCode.NONE ? group.topics.flatMap(({ partitions }) => partitions) : undefined;
}

/** From the spawn until the coordinator answers, which it must do with the last commits. */
async function loadMsAfterKill(cluster: BrokerCluster, end: number): Promise<number> {
  const [broker] = cluster.brokers;
  await broker.kill();
  const startMs = performance.now();
  await broker.start();
  const offsets = await cluster.until('the offsets are loaded', () => committedOffsets(broker));
  const loadMs = performance.now() - startMs;
  const latest = offsets.filter((each) => Number(each.committedOffset) === end - PARTITIONS + each.partitionIndex);
  if (latest.length !== PARTITIONS) throw new Error(`Only ${latest.length} partitions have their last commit.`);
  return loadMs;
}

/** The first run makes all the commits. Each later one adds a tenth, so that the kills find the cleaner at different points. */
export async function measureManyCommits(schedule: Schedule): Promise<void> {
  if (schedule.chosenForMillrace([ROW]).length === 0) return;
  const broker = await startLoneBroker('Millrace', schedule.options);
  const cluster = new BrokerCluster([broker]);
  try {
    await cluster.createTopic(TOPIC, { partitions: PARTITIONS });
    await cluster.coordinatorOf(GROUP);
    await cluster.until('the coordinator is ready', () => committedOffsets(broker));
    let count = 0;
    for (const { run } of schedule.turns(0)) {
      const end = count === 0 ? COMMITS : count + COMMITS / 10;
      const offsetsTopicMb = await largestMbDuring(commit(broker, count, end), broker);
      count = end;
      schedule.note(run, ROW, 'Millrace', { offsetsTopicMb, loadMs: await loadMsAfterKill(cluster, end) });
    }
    await broker.stop();
  } finally {
    await broker.close();
  }
}
