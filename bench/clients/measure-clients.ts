import { resolve } from 'node:path';
import { deleteTopicsApi } from '../../src/protocol/apis/delete-topics';
import { listOffsetsApi } from '../../src/protocol/apis/list-offsets';
import { BrokerCluster } from '../../test/interop/peers/broker-cluster';
import { askOnce } from '../../test/interop/peers/one-request';
import { run } from '../../test/interop/peers/program';
import { startLoneBroker } from '../contenders';
import { rounded } from '../figures';
import type { Schedule } from '../schedule';
import { awaitDeletion } from '../topic-deletion';
import type { ClientFigures, ClientSample } from './client-figures';
import type { Job } from './job';
import { buildWorker, clientNode, LIBRARIES, startWorker, type Library, type Worker } from './workers';

const VALUE_BYTES = 100;
const STORED_TOPIC = 'stored';
const STORED_RECORDS = 10_000_000;
/** The first only warms the code up. */
const TRIAL_ROUNDS = 2;
const TRIAL_SECONDS = 1.5;

type Load = Pick<Job, 'action' | 'callers' | 'recordsPerCall'> & { readonly row: string };

const BATCHED: Load = { row: 'client, batched sends', action: 'batched', callers: 5, recordsPerCall: 1000 };
const LOADS: readonly Load[] = [
  { row: 'client, concurrent single sends', action: 'single', callers: 500, recordsPerCall: 1 },
  BATCHED,
  { row: 'client, consuming', action: 'consume', callers: 1, recordsPerCall: 1 },
];

/** One broker, and the libraries that take turns on it. */
class Arena {
  #storedRecords = 0;
  #topicCount = 0;

  constructor(
    private readonly cluster: BrokerCluster,
    private readonly workers: ReadonlyMap<Library, Worker>,
    private readonly partitions: number,
  ) {}

  /** Java's producer on its defaults writes what all will read. */
  async fill(): Promise<void> {
    await this.cluster.createTopic(STORED_TOPIC, { partitions: this.partitions });
    while (this.#storedRecords < STORED_RECORDS) {
      const job = this.#job({ ...BATCHED, callers: 50 }, 'defaults', STORED_TOPIC, 1);
      this.#storedRecords += (await this.workers.get('Java')!.run(job)).allRecords;
    }
  }

  async fastestVariant(load: Load, library: Library): Promise<string> {
    let trials: ClientSample[] = [];
    for (let round = 0; round < TRIAL_ROUNDS; round++) {
      trials = [];
      for (const variant of this.workers.get(library)!.variants[load.action]) {
        trials.push(await this.measure('trial', load, library, variant, TRIAL_SECONDS));
      }
    }
    return trials.sort((left, right) => right.thousandsPerSecond - left.thousandsPerSecond)[0].variant;
  }

  async measure(label: string, load: Load, library: Library, variant: string, seconds: number): Promise<ClientSample> {
    const topic = load.action === 'consume' ? STORED_TOPIC : `sent${++this.#topicCount}`;
    if (topic !== STORED_TOPIC) await this.cluster.createTopic(topic, { partitions: this.partitions });
    const tally = await this.workers.get(library)!.run(this.#job(load, variant, topic, seconds));
    if (topic !== STORED_TOPIC) await this.#checkAndDelete(topic, tally.allRecords);
    const thousandsPerSecond = tally.records / tally.seconds / 1000;
    console.error(`${label}, ${load.row}, ${library} (${variant}): ${rounded(thousandsPerSecond)} thousand a second`);
    return {
      row: load.row,
      library,
      variant,
      thousandsPerSecond,
      cpuMicrosPerRecord: (1e6 * tally.cpuSeconds) / tally.allRecords,
    };
  }

  #job(load: Load, variant: string, topic: string, seconds: number): Job {
    const broker = this.cluster.bootstrapServers;
    return { ...load, variant, broker, topic, seconds, valueBytes: VALUE_BYTES, storedRecords: this.#storedRecords };
  }

  async #checkAndDelete(name: string, acknowledged: number): Promise<void> {
    const broker = this.cluster.anyServing();
    const partitions = Array.from({ length: this.partitions }, (_, partitionIndex) => ({
      partitionIndex,
      timestamp: -1,
    }));
    const { topics } = await askOnce(broker, listOffsetsApi, 7, { replicaId: -1, topics: [{ name, partitions }] });
    const stored = topics[0].partitions.reduce((sum, { offset }) => sum + offset, 0);
    if (stored !== acknowledged)
      throw new Error(`${acknowledged} records were acknowledged, and ${stored} are stored.`);
    await askOnce(broker, deleteTopicsApi, 5, { topicNames: [name], timeoutMs: 30_000 });
    await awaitDeletion(broker, name);
  }
}

/** Each library tries its variants, and then runs with the fastest. The order of the libraries turns with each run. */
export async function measureClients(schedule: Schedule, figures: ClientFigures): Promise<void> {
  const { options, contenders } = schedule;
  const loads = LOADS.filter(({ row }) => schedule.isChosen(row));
  if (loads.length === 0) return;
  const node = await clientNode(options.clientNode);
  const profiling = options.cpuProf === undefined ? [] : ['--cpu-prof', `--cpu-prof-dir=${resolve(options.cpuProf)}`];
  const file = await buildWorker();
  const cluster = new BrokerCluster([await startLoneBroker(contenders[0], { portable: options.portable })]);
  const workers = new Map<Library, Worker>();
  try {
    for (const library of LIBRARIES) {
      workers.set(library, await startWorker(library, [node, ...(library === 'Millrace' ? profiling : []), file]));
    }
    const arena = new Arena(cluster, workers, options.partitions);
    for (const load of loads) {
      if (load.action === 'consume') await arena.fill();
      const entrants: [Library, string][] = [];
      for (const library of LIBRARIES) entrants.push([library, await arena.fastestVariant(load, library)]);
      for (let turn = 1; turn <= options.runs; turn++) {
        for (const [library, variant] of entrants) {
          figures.samples.push(await arena.measure(`run ${turn}`, load, library, variant, options.seconds));
        }
        entrants.push(entrants.shift()!);
      }
    }
    const version = (await run(node, ['--version'])).stdout.trim();
    figures.setup = `Clients on Node ${version}, against one ${contenders[0]} broker: acks=all, keyed values of ${VALUE_BYTES} bytes.`;
  } finally {
    await Promise.all([...[...workers.values()].map((worker) => worker.close()), cluster.close()]);
  }
}
