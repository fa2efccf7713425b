import { MillraceError } from '../../base/millrace-error';
import type { SettingEntry } from '../../base/settings/setting-table';
import { Teardown } from '../../broker/teardown';
import type { ConsumerRecord } from '../../client/api/common';
import { ClientError, closedError } from '../../client/client-error';
import { openClusterFolder, refuseStrandedReplicas, type ClusterFolder } from '../../entry/cluster-folder';
import { launchTogether } from '../../entry/one-process-cluster';
import { EmbeddedStore } from '../../metadata/embedded/embedded-store';
import { SerialQueue } from '../../metadata/serial-queue';
import { nodeHost } from '../../platform/node-host';
import type { Logger } from '../../ports/logger';
import { Machine } from '../machine/machine';
import { admit, type AccessPlan } from './access';
import { COMMANDS, EXCLUSIVE_COMMANDS, type Command, type InputOf, type OutputOf } from './commands';
import { Errand } from './errand';
import { Stage } from './stage';
import { seed, type Seed } from './writing';

/** For the calls that take no `timeoutMs`. They need milliseconds, unless the cluster is too broken for them. */
const COMMAND_TIMEOUT_MS = 30_000;
/** Where a disk in memory keeps the brokers' folders. */
const MEMORY_FOLDER = '/millrace-memory';
/** Kafka looks every 10 s, which a short jump of the clock wouldn't reach. With no open transaction it costs nothing. */
const KIT_DEFAULTS: readonly SettingEntry[] = [
  { name: 'transaction.abort.timed.out.transaction.cleanup.interval.ms', value: '50', origin: 'startCluster' },
];

/** The checked options of a start, as plain data. */
export interface Blueprint extends Seed {
  readonly brokerCount: number | undefined;
  readonly settings: readonly SettingEntry[];
  /** Undefined for a cluster that is open to all. */
  readonly access: AccessPlan | undefined;
  /** Absolute. */
  readonly folder: string | undefined;
}

export interface CallOptions {
  readonly timeoutMs?: number | undefined;
  /** The call then rejects with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
  readonly onRecords?: ((records: readonly ConsumerRecord[]) => void) | undefined;
}

/** A running cluster, in this thread or another. */
export interface EngineLink {
  readonly bootstrapServers: readonly string[];
  call<Name extends Command>(name: Name, input: InputOf<Name>, options?: CallOptions): Promise<OutputOf<Name>>;
  /** Call it once, and nothing after it. */
  close(): Promise<void>;
}

/** Runs the brokers, and everything that needs a timer. */
export class Engine implements EngineLink {
  private readonly teardown = new Teardown();
  private readonly turns = new SerialQueue();
  private readonly calls = new Map<AbortController, Promise<unknown>>();

  private constructor(private readonly stage: Stage) {
    this.teardown.add(() => this.stage.clock.stop());
  }

  /** A failed start leaves nothing open. */
  static async start(blueprint: Blueprint, logger: Logger): Promise<Engine> {
    const engine = new Engine(new Stage(blueprint.access));
    try {
      await engine.launch(blueprint, logger);
      await engine.run((errand) => admit(engine.stage, errand), {}).catch(blameOptions);
      await engine.run((errand) => seed(engine.stage, blueprint, errand), {}).catch(blameOptions);
    } catch (error) {
      await engine.close();
      throw error;
    }
    return engine;
  }

  get bootstrapServers(): string[] {
    return this.stage.machines.map(({ port }) => `127.0.0.1:${port}`);
  }

  call<Name extends Command>(name: Name, input: InputOf<Name>, options: CallOptions = {}): Promise<OutputOf<Name>> {
    const command = COMMANDS[name] as (stage: Stage, input: unknown, errand: Errand) => Promise<OutputOf<Name>>;
    return this.run((errand) => command(this.stage, input, errand), options, name in EXCLUSIVE_COMMANDS);
  }

  close(): Promise<void> {
    for (const ending of this.calls.keys()) ending.abort(closedError('cluster'));
    return Promise.allSettled(this.calls.values()).then(() => this.teardown.run());
  }

  private async run<Output>(
    job: (errand: Errand) => Promise<Output>,
    options: CallOptions,
    takesTurn = false,
  ): Promise<Output> {
    const { timeoutMs = COMMAND_TIMEOUT_MS, signal, onRecords = () => undefined } = options;
    signal?.throwIfAborted();
    const ending = new AbortController();
    const abort = (): void => ending.abort(signal?.reason);
    const begin = async (): Promise<Output> => {
      ending.signal.throwIfAborted();
      return job(new Errand(this.stage.clock, timeoutMs, ending.signal, onRecords));
    };
    signal?.addEventListener('abort', abort);
    const outcome = takesTurn ? this.turns.run(begin) : begin();
    this.calls.set(ending, outcome);
    try {
      return await outcome;
    } catch (error) {
      ending.signal.throwIfAborted();
      throw error;
    } finally {
      this.calls.delete(ending);
      signal?.removeEventListener('abort', abort);
    }
  }

  private async launch({ folder, ...blueprint }: Blueprint, logger: Logger): Promise<void> {
    const { stage, teardown } = this;
    const metadata = await this.openMetadata(folder, logger);
    const { store, lastBrokerCount } = metadata;
    teardown.add(() => metadata.close());
    const brokerCount = blueprint.brokerCount ?? (lastBrokerCount || 1);
    if (lastBrokerCount > brokerCount) await refuseStrandedReplicas(store, brokerCount);

    const { machines, lead, faults } = stage;
    const shared = { store, brokerCount, isInMemory: folder === undefined, lead, faults };
    const settings = [...KIT_DEFAULTS, ...blueprint.settings];
    teardown.add(() => Promise.all(machines.map((machine) => machine.close())));
    const { listenerNames } = blueprint.access ?? {};
    const plan = { brokerCount, settings, listenerNames, folder: folder ?? MEMORY_FOLDER, firstPort: 0 };
    const cluster = await launchTogether(plan, logger, async (id, settings, logger, signal) => {
      const machine = new Machine({ ...shared, id, settings, logger, signal });
      machines.push(machine);
      await machine.start();
      return machine;
    });
    teardown.add(() => cluster.close());
  }

  private async openMetadata(folder: string | undefined, logger: Logger): Promise<ClusterFolder> {
    if (folder === undefined) {
      const store = new EmbeddedStore();
      return { store, lastBrokerCount: 0, close: () => store.close() };
    }
    return openClusterFolder(folder, { ...nodeHost({ logger, dataPath: 'portable' }), clock: this.stage.clock });
  }
}

function blameOptions(error: unknown): never {
  if (!(error instanceof ClientError) || error.code === 'TIMED_OUT') throw error;
  throw new MillraceError('INVALID_SETTING', `startCluster: ${error.message}`, { cause: error });
}
