// Runs the jobs that come on stdin, one JSON object a line, and answers each with a tally.
import { createInterface } from 'node:readline';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { serdes } from '../../src/entry/client';
import { Streams, StreamsBuilder, TimeWindows } from '../../src/entry/streams';
import { GRACE_MS, STORE, valueOfKey, WINDOW_MS, type Job, type Tally } from './job';

const TEXT = { key: serdes.string, value: serdes.string };

function topologyOf({ topology, input, output }: Job, onRead: () => void, onStored: () => void) {
  const builder = new StreamsBuilder();
  if (topology === 'words') {
    builder
      .stream(input, TEXT)
      .peek(onRead)
      .flatMapValues((line) => line.split(' '))
      .selectKey((_key, word) => word)
      .repartition(TEXT)
      .peek(onStored)
      .groupByKey()
      .count({ name: STORE })
      .toStream()
      .mapValues((count) => String(count))
      .to(output, TEXT);
  } else if (topology === 'sums') {
    builder
      .stream(input, { key: serdes.string, value: serdes.int32 })
      .peek(onRead)
      .peek(onStored)
      .groupByKey()
      .windowedBy(TimeWindows.ofSizeAndGrace(WINDOW_MS, GRACE_MS))
      .reduce((sum, amount) => sum + amount, { name: STORE })
      .toStream()
      .map(({ key, window }, sum) => [`${key} ${window.start}`, String(sum)])
      .to(output, TEXT);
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
  let left = job.records;
  let finish: () => void;
  const finished = new Promise<void>((resolve) => (finish = resolve));
  const topology = topologyOf(job, begin, () => void (--left === 0 && finish()));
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
  const measure = () => {
    const { user, system } = process.cpuUsage(start!.cpu);
    return { seconds: (performance.now() - start!.ms) / 1000, cpuSeconds: (user + system) / 1e6 };
  };
  const queried = job.topology === 'keys' ? { ...measure(), rightKeys: await countRightKeys(streams) } : undefined;
  await streams.close();
  return queried ?? measure();
}

for await (const line of createInterface(process.stdin)) console.log(JSON.stringify(await run(JSON.parse(line))));
