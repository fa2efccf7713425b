import { messageOf } from '../../base/millrace-error';
import { unlessAborted } from '../../base/unless-aborted';
import type { WaitOptions } from '../../client/api/common';
import { checkNames, checkWait } from '../../client/arguments';
import { ClientError } from '../../client/client-error';
import { DEFAULT_CLOSE_TIMEOUT_MS } from '../../client/closing';
import { deferred, ignore } from '../../client/thenable';
import type { ClientHost } from '../../ports/host';
import { StateFolderError, type StateFolder } from '../../ports/key-value-store';
import type { Streams, StreamsMetrics, StreamsOptions, StreamsState } from '../api/application';
import { StreamsError } from '../streams-error';
import { BuiltTopology } from '../topology/topology';
import { Alarm } from './alarm';
import { GlobalTables } from './global-tables';
import { GroupAssignor } from './group-assignor';
import type { RuntimeParts } from './parts';
import { ProcessingLoop } from './processing-loop';
import { Queries, type LiveState } from './queries';
import { CALLER, readSettings, type Settings } from './settings';
import type { StreamsClient } from './streams-client';
import { prepareTopics } from './topics';

interface Surroundings {
  readonly client: StreamsClient;
  readonly host: ClientHost;
  readonly openStateFolder: (stateDir: string, applicationId: string) => Promise<StateFolder>;
}

function asStreamsError(error: unknown): unknown {
  if (!(error instanceof StateFolderError)) return error;
  return new StreamsError(error.fault === 'newer-format' ? 'NEWER_FORMAT' : 'STATE_UNUSABLE', error.message, {
    cause: error,
  });
}

/** One instance, from its start to its end. */
export class Application implements Streams {
  state: StreamsState = 'created';
  readonly keyValueStore: Streams['keyValueStore'];
  readonly windowStore: Streams['windowStore'];
  readonly sessionStore: Streams['sessionStore'];
  private readonly topology: BuiltTopology;
  private readonly settings: Settings;
  private readonly queries: Queries;
  private readonly started = deferred();
  private readonly ended = deferred();
  private readonly closing = new AbortController();
  private readonly failing = new AbortController();
  /** Why a close that took too long ended the instance. That is no failure of it. */
  private readonly overdue = new ClientError(
    'TIMED_OUT',
    "The close took too long, so the work since the last commit wasn't committed.",
  );
  private hasRun = false;
  private life: Promise<void> | undefined;
  private loop: ProcessingLoop | undefined;
  private globals: GlobalTables | undefined;
  private live: (() => LiveState) | undefined;

  constructor(
    topology: unknown,
    options: StreamsOptions,
    private readonly surroundings: Surroundings,
  ) {
    this.topology = BuiltTopology.from(CALLER, topology);
    this.settings = readSettings(options);
    this.queries = new Queries(this.topology, this.settings, () => {
      if (this.live !== undefined) return this.live();
      throw new StreamsError(
        'INVALID_STATE',
        `The stores can't be read while the application is ${this.state === 'rebalancing' ? 'starting' : this.state}.`,
      );
    });
    ({
      keyValueStore: this.keyValueStore,
      windowStore: this.windowStore,
      sessionStore: this.sessionStore,
    } = this.queries);
  }

  get stopped(): Promise<void> {
    return this.ended.promise;
  }

  async start(): Promise<void> {
    if (this.state !== 'created')
      throw new StreamsError('INVALID_STATE', 'An instance starts only once. Make a new one.');
    this.life = this.run().then(
      () => this.end(undefined),
      (error: unknown) => this.end({ error: asStreamsError(error) }),
    );
    // Only now, since the listener may call `close`, which waits for that life.
    this.enter('rebalancing');
    await this.started.promise;
  }

  instanceForKey(store: string, key: unknown): ReturnType<Streams['instanceForKey']> {
    return this.queries.instanceForKey(store, key);
  }

  metrics(): StreamsMetrics {
    const { processedCount = 0, tasks, commits } = this.loop ?? {};
    const { dropped = 0, skipped = 0 } = tasks?.pastCounts ?? {};
    const running = tasks?.running ?? [];
    return {
      processedRecords: processedCount,
      droppedRecords: running.reduce((sum, { task }) => sum + task.droppedCount, dropped),
      skippedRecords: running.reduce(
        (sum, { task }) => sum + task.failures.skippedCount,
        skipped + (this.globals?.failures.skippedCount ?? 0),
      ),
      commits: commits?.commitCount ?? 0,
      runningTasks: running.map(({ id }) => id).sort(),
      restoringTasks: [...(tasks?.all.values() ?? [])].flatMap(({ id, task }) => (task ? [] : id)).sort(),
    };
  }

  async close(options: WaitOptions = {}): Promise<void> {
    checkNames('close', options, ['timeoutMs']);
    const { timeoutMs = DEFAULT_CLOSE_TIMEOUT_MS } = checkWait('close', options);
    if (this.state === 'created') this.end(undefined);
    if (this.state === 'rebalancing' || this.state === 'running') this.enter('closing');
    this.closing.abort(new ClientError('CLOSED', 'The application was closed before it ran.'));
    const deadline = this.surroundings.host.clock.after(timeoutMs, () => this.failing.abort(this.overdue));
    await this.life;
    deadline.cancel();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  private async run(): Promise<void> {
    const { topology, settings } = this;
    const { client, host, openStateFolder } = this.surroundings;
    const stores = [...topology.globalStores, ...topology.subTopologies.flatMap((each) => each.stores)];
    const isOnDisk = stores.some(({ storage }) => storage === 'disk');
    const releaseProcess = host.holdProcess();
    let folder: StateFolder | undefined;
    try {
      folder = isOnDisk ? await openStateFolder(settings.stateDir, settings.applicationId) : undefined;
      const admin = client.admin();
      const sleep = (durationMs: number): Promise<void> => new Alarm(host.clock).sleep(durationMs);
      const { signal } = this.closing;
      const topics = await prepareTopics({ admin, topology, settings, sleep, signal, logger: host.logger });
      const onRestore: RuntimeParts['onRestore'] = (progress) =>
        this.tell('onRestore', () => settings.options.onRestore?.(progress));
      await this.runWith({ topology, settings, host, client, admin, topics, folder, onRestore });
    } finally {
      this.live = undefined;
      await client.close({ timeoutMs: 0 });
      await Promise.resolve(folder?.close()).finally(releaseProcess);
    }
  }

  private async runWith(parts: RuntimeParts): Promise<void> {
    const { topology, settings, topics, folder } = parts;
    const { closing, failing } = this;
    const globals = (this.globals = new GlobalTables(parts));
    try {
      await unlessAborted(
        globals.start((error) => failing.abort(error)),
        closing.signal,
      );
      const globalStores = globals.stores;
      const assignor = new GroupAssignor(topology, settings, () => folder?.taskIds() ?? [], parts.host.logger);
      const onSettled = (isSettled: boolean): void => {
        if (!closing.signal.aborted) this.enter(isSettled ? 'running' : 'rebalancing');
      };
      if (topology.subTopologies.length > 0) {
        this.loop = new ProcessingLoop(parts, { assignor, globalStores, closing: closing.signal, failing, onSettled });
      }
      const { loop } = this;
      this.live = () => ({
        topics,
        globalStores,
        tasks: loop?.tasks.all ?? new Map(),
        servers: assignor.servers,
        // Without any task, a store would pass for an empty one.
        awaitsTasks:
          loop !== undefined && (loop.isRecovering || (loop.tasks.all.size === 0 && this.state !== 'running')),
      });
      if (loop !== undefined) {
        await loop.run();
      } else {
        onSettled(true);
        await unlessAborted(unlessAborted(deferred().promise, closing.signal).catch(ignore), failing.signal);
      }
    } finally {
      this.live = undefined;
      await globals.close();
    }
  }

  private enter(state: StreamsState): void {
    if (state === this.state) return;
    this.state = state;
    if (state === 'running') {
      this.hasRun = true;
      this.started.resolve();
    }
    this.tell('onStateChange', () => this.settings.options.onStateChange?.(state));
  }

  private end(failure: { readonly error: unknown } | undefined): void {
    const { logger } = this.surroundings.host;
    const isClosedEarly = this.closing.signal.aborted && !this.hasRun;
    if (failure?.error === this.overdue) logger.warn(this.overdue.message);
    if (failure === undefined || failure.error === this.overdue || isClosedEarly) {
      if (this.life !== undefined) this.started.reject(this.closing.signal.reason);
      this.enter('closed');
      this.ended.resolve();
      return;
    }
    // A failure that nobody awaits ends the process, unless `start` reports it.
    if (this.hasRun)
      logger.error('The application stops', {
        applicationId: this.settings.applicationId,
        cause: messageOf(failure.error),
      });
    else this.ended.promise.catch(ignore);
    this.started.reject(failure.error);
    this.enter('failed');
    this.ended.reject(failure.error);
  }

  /** What a listener throws is logged, and changes nothing. */
  private tell(name: string, call: () => unknown): void {
    const warn = (error: unknown): void =>
      this.surroundings.host.logger.warn(`${name} threw`, { cause: messageOf(error) });
    new Promise((resolve) => resolve(call())).catch(warn);
  }
}
