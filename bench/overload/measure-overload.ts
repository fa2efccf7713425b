import { type ChildProcess, fork } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { produceApi } from '../../src/protocol/apis/produce';
import { ErrorCode } from '../../src/protocol/error-codes';
import { BrokerCluster } from '../../test/interop/peers/broker-cluster';
import type { BrokerProcess } from '../../test/interop/peers/broker-process';
import { askOnce } from '../../test/interop/peers/one-request';
import { makeBatch } from '../../test/support/batches';
import { startLoneBroker } from '../contenders';
import type { Sample } from '../figures';
import { residentMbOf } from '../process-usage';
import type { Schedule } from '../schedule';
import { writeAndReadBack } from './healthy-client';
import { type Arrival, sendNewcomers } from './newcomers';
import { CROWD, type CrowdReport, FULL_PARTITIONS, TOPICS, WIDE_PARTITIONS } from './overload-plan';

const ROW = 'overload';
/** Long enough for the broker to close the stalled connections, and for them to come back. */
const DURATION_MS = 35_000;
const SAMPLE_INTERVAL_MS = 5;
const SWOLLEN_KINDS = 5;

async function prepare(broker: BrokerProcess): Promise<void> {
  const cluster = new BrokerCluster([broker]);
  await cluster.createTopic(TOPICS.wide, { partitions: WIDE_PARTITIONS });
  await cluster.createTopic(TOPICS.full, { partitions: FULL_PARTITIONS });
  await cluster.createTopic(TOPICS.swollen);
  await cluster.createTopic(TOPICS.healthy);
  const records = makeBatch([Buffer.alloc(1_000_000)], { timestamp: Date.now() });
  for (let index = 0; index < FULL_PARTITIONS; index++) {
    const topicData = [{ name: TOPICS.full, partitionData: [{ index, records }] }];
    const { responses } = await askOnce(broker, produceApi, 12, { acks: -1, timeoutMs: 30_000, topicData });
    if (responses[0].partitionResponses[0].errorCode !== ErrorCode.NONE) throw new Error('The topic was not filled.');
  }
}

function nextMessage(crowd: ChildProcess): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const fail = () => reject(new Error('The overloading clients ended early.'));
    if (!crowd.connected) fail();
    crowd.once('message', resolve).once('exit', fail);
  });
}

/** A figure means nothing unless all of the load reached the broker. */
function check({ idleOpen, mostSentBytes, closedByBroker, refusals }: CrowdReport): void {
  if (idleOpen !== CROWD.idle) {
    throw new Error(`Only ${idleOpen} idle connections stayed open. This row needs ulimit -n of 16,384 or more.`);
  }
  if (mostSentBytes < 80_000_000) throw new Error(`The broker took only ${mostSentBytes} bytes of any 100 MB frame.`);
  const spared = Object.keys(closedByBroker).filter((kind) => closedByBroker[kind] === 0);
  if (spared.length > 0) throw new Error(`The broker closed no connection of these kinds: ${spared.join(', ')}.`);
  const answers = Object.values(refusals);
  if (answers.length !== SWOLLEN_KINDS || answers.flat().includes(ErrorCode.NONE)) {
    throw new Error(`Not every swollen batch was refused. These got an answer: ${Object.keys(refusals).join('; ')}.`);
  }
  const counts = Object.entries(refusals).map(([name, codes]) => `${name}: ${codes.length}`);
  console.error(
    `${ROW}: the broker closed connections ${JSON.stringify(closedByBroker)}, and refused batches (${counts.join('; ')})`,
  );
}

function slowestOf(arrivals: Arrival[]): number {
  const times = arrivals.map(({ durationMs }) => durationMs).sort((a, b) => a - b);
  const closings = arrivals.reduce((sum, arrival) => sum + arrival.closings, 0);
  const medianMs = Math.round(times[times.length >> 1]);
  console.error(`${ROW}: ${times.length} newcomers took a median of ${medianMs} ms, and were closed ${closings} times`);
  return Math.max(...times);
}

async function measureOnce(broker: BrokerProcess): Promise<Sample> {
  await prepare(broker);
  let overloadMb = 0;
  const { pid } = broker;
  const sampler = setInterval(() => {
    if (broker.isServing) overloadMb = Math.max(overloadMb, residentMbOf(pid, 'anonymous'));
  }, SAMPLE_INTERVAL_MS);
  const crowd = fork(fileURLToPath(new URL('crowd.ts', import.meta.url)), [String(broker.port)]);
  try {
    await nextMessage(crowd);
    crowd.send('start');
    const [latencies, arrivals] = await Promise.all([
      writeAndReadBack(broker.port, DURATION_MS),
      sendNewcomers(broker.port, DURATION_MS),
    ]);
    latencies.sort((a, b) => a - b);
    crowd.send('report');
    check((await nextMessage(crowd)) as CrowdReport);
    const overloadP99Ms = latencies[Math.floor(latencies.length * 0.99)];
    return { overloadMb, overloadP99Ms, overloadNewcomerMs: slowestOf(arrivals) };
  } finally {
    clearInterval(sampler);
    crowd.kill('SIGKILL');
  }
}

/** A broker on its default limits, under every kind of misbehaving client at once, one healthy client, and newcomers. */
export async function measureOverload(schedule: Schedule): Promise<void> {
  if (schedule.chosenForMillrace([ROW]).length === 0) return;
  for (const { run } of schedule.turns(0)) {
    const broker = await startLoneBroker('Millrace', schedule.options);
    try {
      schedule.note(run, ROW, 'Millrace', await measureOnce(broker));
    } finally {
      await broker.close();
    }
  }
}
