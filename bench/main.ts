import { writeFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { basename } from 'node:path';
import { kafkaClientsJar } from '../test/interop/peers/kafka';
import { run } from '../test/interop/peers/program';
import { ClientFigures } from './clients/client-figures';
import { measureClientMemory } from './clients/client-memory';
import { measureClients } from './clients/measure-clients';
import { measureConsole } from './console/measure-console';
import { measureFailover } from './failover';
import { drawChart } from './loads/chart';
import { measureLoads } from './loads/measure-loads';
import { DEPLOYMENTS } from './loads/workloads';
import { measureManyCommits } from './many-commits';
import { measureManyKeys } from './many-keys';
import { measureManyPartitions } from './many-partitions';
import { parseOptions } from './options';
import { measureOverload } from './overload/measure-overload';
import { markdownReport } from './report';
import { loadSamples, saveSamples } from './saved-samples';
import { measureFewDescriptors } from './scale/few-descriptors';
import { measureMoreData } from './scale/more-data';
import { measureSoak } from './scale/soak';
import { Schedule } from './schedule';
import { measureStarts } from './starts';
import { measureStreams } from './streams/measure-streams';
import { judge } from './targets';
import { measureTestKit } from './test-kit';
import { measureToolStart } from './tool-start';

const schedule = new Schedule(parseOptions());
const { options, contenders, figures } = schedule;

async function describeSetup(): Promise<string[]> {
  const { runs, warmUps, seconds, partitions, batchBytes, portable } = options;
  const lines = [
    `Machine: ${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, shared by client and broker.`,
    `Millrace: Node ${process.versions.node}, ${portable ? 'portable' : 'tuned'} data path.`,
  ];
  if (contenders.includes('Kafka')) {
    const version = /[\d.]+(?=\.jar)/.exec(basename(await kafkaClientsJar()))?.[0];
    lines.push(`Kafka: ${version} on ${(await run('java', ['--version'])).stdout.split('\n')[0]}, 1 GB heap, G1.`);
  }
  lines.push(
    `Load: idempotent, acks=all, ${partitions} partitions, batches of up to ${batchBytes} bytes.`,
    `Runs: ${runs} of ${seconds} s each, after up to ${warmUps} to warm up.`,
  );
  return lines;
}

function refuse(reason: string): never {
  console.error(reason);
  process.exit(2);
}

if (process.platform !== 'linux') refuse('The benchmark reads CPU time and memory from /proc, so it needs Linux.');
// Exiting is what kills the brokers and removes their data.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => refuse('Interrupted.'));

const clientFigures = new ClientFigures();

/** Gives the lines that describe the setup, the machine first. */
async function measure(): Promise<string[]> {
  const setup = await describeSetup();
  const { samples } = options;
  if (samples !== undefined) figures.onAdded = () => saveSamples(samples, setup, figures);
  await measureStarts(schedule);
  await measureToolStart(schedule);
  await measureTestKit(schedule);
  for (const deployment of DEPLOYMENTS) await measureLoads(schedule, deployment);
  await measureFailover(schedule);
  await measureManyPartitions(schedule);
  await measureManyCommits(schedule);
  await measureManyKeys(schedule);
  await measureOverload(schedule);
  await measureFewDescriptors(schedule);
  await measureMoreData(schedule);
  await measureSoak(schedule);
  await measureStreams(schedule);
  await measureConsole(schedule);
  await measureClients(schedule, clientFigures);
  if (schedule.isChosen('client, memory with the cluster down')) clientFigures.memory = await measureClientMemory();
  return setup;
}

function replay(files: readonly string[]): string[] {
  try {
    return loadSamples(files, figures);
  } catch (error) {
    refuse((error as Error).message);
  }
}

const setup = options.replay === undefined ? await measure() : replay(options.replay);
if (figures.isEmpty && clientFigures.isEmpty) refuse('No row matches --rows. See --help for examples.');
const verdict = judge(figures);
clientFigures.judge(verdict);
console.log(markdownReport(setup.map((line) => `- ${line}`).join('\n'), figures, verdict, clientFigures.markdown()));
if (options.chart !== undefined) {
  writeFileSync(
    options.chart,
    drawChart(figures, setup[0]) ?? refuse('A chart needs a load row that both brokers have run.'),
  );
}
if (verdict.missed.length > 0) process.exitCode = 1;
