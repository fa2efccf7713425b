import { availableParallelism, cpus, totalmem } from 'node:os';
import { basename } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { BrokerProcess } from '../test/interop/peers/broker-process';
import { kafkaClientsJar } from '../test/interop/peers/kafka';
import { run } from '../test/interop/peers/program';
import { chosenContenders, startContender } from './contenders';
import { type Contender, Figures, rounded, type Sample } from './figures';
import { parseOptions } from './options';
import { residentMbOf } from './process-usage';
import { markdownReport } from './report';
import { judge } from './targets';
import { chosenWorkloads, runWorkload } from './workloads';

const START_ROW = 'start on an empty folder';
const IDLE_SETTLING_MS = 2000;

const options = parseOptions();
const contenders = chosenContenders(options);
const workloads = chosenWorkloads(options);
const figures = new Figures();

const isChosen = (row: string) => options.rows?.test(row) ?? true;

/** Runs count from 1; warm-ups come before. Whoever went first in one run goes last in the next. */
function turns(warmUps: number) {
  return Array.from({ length: warmUps + options.runs }, (_, index) => ({
    run: index - warmUps + 1,
    order: index % 2 === 0 ? contenders : contenders.toReversed(),
  }));
}

function note(run: number, row: string, contender: Contender, sample: Sample): void {
  if (!isChosen(row)) return;
  if (run >= 1) figures.add(row, contender, sample);
  const values = Object.entries(sample).map(([metric, value]) => `${metric}=${rounded(value)}`);
  console.error(`${run >= 1 ? `run ${run}` : 'warm-up'}, ${row}, ${contender}: ${values.join(' ')}`);
}

async function measureStarts(): Promise<void> {
  // One start is enough to bring the program's files into the page cache.
  for (const { run, order } of turns(Math.min(options.warmUps, 1))) {
    for (const contender of order) {
      const broker = await startContender(contender, { portable: options.portable });
      try {
        await delay(IDLE_SETTLING_MS);
        note(run, START_ROW, contender, { startMs: broker.startTimeMs, idleMb: residentMbOf(broker.pid, 'now') });
      } finally {
        await broker.close();
      }
    }
  }
}

/** Both brokers stay up throughout, so that they keep their compiled code. One idles while the other is loaded. */
async function measureLoads(): Promise<void> {
  const brokers = new Map<Contender, BrokerProcess>();
  let topicCount = 0;
  try {
    for (const contender of contenders) brokers.set(contender, await startContender(contender, options));
    for (const { run, order } of turns(options.warmUps)) {
      for (const workload of workloads) {
        for (const contender of order) {
          const samples = await runWorkload(brokers.get(contender)!, `bench${++topicCount}`, workload, options);
          for (const [row, sample] of samples) note(run, row, contender, sample);
        }
      }
    }
    for (const [contender, broker] of brokers) {
      figures.add('all loads, with the warm-up', contender, { peakMb: residentMbOf(broker.pid, 'peak') });
      await broker.stop();
    }
  } finally {
    for (const broker of brokers.values()) await broker.close();
  }
}

async function describeSetup(): Promise<string> {
  const { runs, warmUps, seconds, partitions, batchBytes, rate, portable } = options;
  const lines = [
    `Machine: ${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, shared by client and broker.`,
    `Millrace: Node ${process.versions.node}, ${portable ? 'portable' : 'tuned'} data path.`,
  ];
  if (contenders.includes('Kafka')) {
    const version = /[\d.]+(?=\.jar)/.exec(basename(await kafkaClientsJar()))?.[0];
    lines.push(`Kafka: ${version} on ${(await run('java', ['--version'])).stdout.split('\n')[0]}, 1 GB heap, G1.`);
  }
  lines.push(
    `Client: franz-go, idempotent, acks=all, ${partitions} partitions, batches of up to ${batchBytes} bytes; ${rate} records a second end to end.`,
    `Runs: ${runs} of ${seconds} s each, after ${warmUps} to warm up.`,
  );
  return lines.map((line) => `- ${line}`).join('\n');
}

function refuse(reason: string): never {
  console.error(reason);
  process.exit(2);
}

if (process.platform !== 'linux') refuse('The benchmark reads CPU time and memory from /proc, so it needs Linux.');
if (workloads.length === 0 && !isChosen(START_ROW)) refuse('No row matches --rows. See --help for examples.');
// Exiting is what kills the brokers and removes their data.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => refuse('Interrupted.'));

if (isChosen(START_ROW)) await measureStarts();
if (workloads.length > 0) await measureLoads();
const verdict = judge(figures);
console.log(markdownReport(await describeSetup(), figures, verdict));
if (verdict.missed.length > 0) process.exitCode = 1;
