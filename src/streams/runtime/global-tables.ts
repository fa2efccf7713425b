import { ignore } from '../../client/thenable';
import { applyGlobalRow } from '../state/global-rows';
import type { KeyedStore } from '../state/keyed-store';
import { Failures } from '../task/failures';
import { CHECKPOINT_INTERVAL_MS } from './commit-cycle';
import { LocalStore } from './local-store';
import type { RuntimeParts } from './parts';
import { StoreReader } from './store-reader';

/** Stands for a task's id in the state folder. */
export const GLOBAL = 'global';

/** Keeps this instance's copy of each global table up to date, beside the tasks and outside their transactions. */
export class GlobalTables {
  readonly failures: Failures;
  private readonly locals: LocalStore[] = [];
  private readonly stopping = new AbortController();
  private readonly reader: StoreReader;
  private running: Promise<unknown> = Promise.resolve();

  constructor(private readonly parts: RuntimeParts) {
    const { settings, host } = parts;
    // Every instance reads the same record, so none sends a dead letter.
    this.failures = new Failures(settings.options, GLOBAL, ignore, host.logger);
    this.reader = new StoreReader(
      this.locals,
      ({ store }, record) => applyGlobalRow(store, record, this.failures),
      settings.memoryBytes / 2,
      parts,
      this.stopping.signal,
    );
  }

  get stores(): KeyedStore[] {
    return this.locals.map(({ store }) => store);
  }

  /** Resolves once they are loaded. */
  async start(onFailure: (error: unknown) => void): Promise<void> {
    const loading = this.load();
    this.running = loading
      .then(() => this.follow())
      .catch((error: unknown) => this.stopping.signal.aborted || onFailure(error));
    await loading;
  }

  async close(): Promise<void> {
    this.stopping.abort();
    await this.running;
    await this.reader.close();
    if (this.locals.every(({ offsets }) => offsets.size > 0) && this.failures.fatal === undefined)
      await this.reader.save();
  }

  private async load(): Promise<void> {
    const { topology, topics } = this.parts;
    for (const spec of topology.globalStores) this.locals.push(await LocalStore.open(spec, GLOBAL, this.parts));
    await this.reader.restore(({ topic }) =>
      Array.from({ length: topics.get(topic)?.partitionCount ?? 0 }, (_, partition) => ({ topic, partition })),
    );
  }

  private async follow(): Promise<void> {
    const { clock } = this.parts.host;
    let savedAtMs = clock.monotonicMs();
    while (this.locals.length > 0) {
      await this.reader.step();
      if (clock.monotonicMs() - savedAtMs < CHECKPOINT_INTERVAL_MS) continue;
      for (const local of this.locals) local.asOfMs = clock.nowMs();
      await this.reader.save();
      savedAtMs = clock.monotonicMs();
    }
  }
}
