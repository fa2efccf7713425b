// Runs the jobs that come on stdin, one JSON object a line, and answers each with a tally.
import { createInterface } from 'node:readline';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { serdes } from '../../src/entry/client';
import { Streams, StreamsBuilder, TimeWindows } from '../../src/entry/streams';
import { GRACE_MS, STORE, valueOfKey, WINDOW_MS, type Job, type Tally } from './job';

const TEXT = { key: serdes.string, value: serdes.string };

function topologyOf({ topology, input, output }: Job, onRead: () => void, onStored: () => void, onEnd: () => void) {
  const builder = new StreamsBuilder();
  // It gets no records. A processor is closed straight after the last commit.
  const ending = () => ({ process() {}, close: onEnd });
  if (topology === 'words') {
    const counts = builder
      .stream(input, TEXT)
      .peek(onRead)
      .flatMapValues((line) => line.split(' '))
      .selectKey((_key, word) => word)
      .repartition(TEXT)
      .peek(onStored)
      .groupByKey()
      .count({ name: STORE })
      .toStream();
    counts.mapValues((count) => String(count)).to(output, TEXT);
    counts.filter(() => false).process(ending);
  } else if (topology === 'sums') {
    const sums = builder
      .stream(input, { key: serdes.string, value: serdes.int32 })
      .peek(onRead)
      .peek(onStored)
      .groupByKey()
      .windowedBy(TimeWindows.ofSizeAndGrace(WINDOW_MS, GRACE_MS))
      .reduce((sum, amount) => sum + amount, { name: STORE })
      .toStream();
    sums.map(({ key, window }, sum) => [`${key} ${window.start}`, String(sum)]).to(output, TEXT);
    sums.filter(() => false).process(ending);
  } else {
    builder
      .stream(input, TEXT)
      .peek(onRead)
      .peek(onStored)
      .groupByKey()
      .reduce((_old, value) => value, { name: STORE });
  }
  return builder.build();
}

async function countRightKeys(streams: Streams): Promise<number> {
  let [count, seen] = [0, 0];
  for (const [key, value] of streams.keyValueStore<string, string>(STORE).all()) {
    if (value === valueOfKey(key)) count++;
    if (++seen % 10_000 === 0) await nextTurn();
  }
  return count;
}

async function run(job: Job): Promise<Tally> {
  let start: { ms: number; cpu: NodeJS.CpuUsage } | undefined;
  const begin = () => void (start ??= { ms: performance.now(), cpu: process.cpuUsage() });
  let tally: Tally | undefined;
  const end = () => {
    const { user, system } = process.cpuUsage(start?.cpu);
    tally = { seconds: (performance.now() - Number(start?.ms)) / 1000, cpuSeconds: (user + system) / 1e6 };
  };
  let left = job.records;
  let finish: () => void;
  const finished = new Promise<void>((resolve) => (finish = resolve));
  const topology = topologyOf(job, begin, () => void (--left === 0 && finish()), end);
  const streams = new Streams(topology, {
    applicationId: job.applicationId,
    bootstrapServers: [job.broker],
    stateDir: job.stateDir,
    processingGuarantee: job.guarantee,
    statestoreCacheMaxBytes: job.cacheBytes,
    commitIntervalMs: job.commitIntervalMs,
  });
  // With no records to come, the restore is what is timed.
  if (job.records === 0) begin();
  await streams.start();
  if (job.records > 0) await Promise.race([finished, streams.stopped]);
  if (job.topology === 'keys') end();
  const rightKeys = job.topology === 'keys' ? await countRightKeys(streams) : undefined;
  await streams.close();
  return { ...tally!, rightKeys };
}

for await (const line of createInterface(process.stdin)) console.log(JSON.stringify(await run(JSON.parse(line))));
