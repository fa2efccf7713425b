import { quoted } from '../../base/settings/quoted';
import type { KeyLocation } from '../api/application';
import type { ReadOnlyStores, Stores } from '../api/stores';
import { serialize, toBuffer } from '../state/byte-strings';
import type { KeyedStore } from '../state/keyed-store';
import { storeViews } from '../state/store-views';
import { StreamsError } from '../streams-error';
import { changelogName, type StoreSpec } from '../topology/graph';
import { partitionOf } from '../topology/partitioning';
import type { BuiltTopology } from '../topology/topology';
import { taskIdOf } from './group-assignor';
import type { Settings } from './settings';
import type { TaskRun } from './task-run';
import type { Topics } from './topics';

/** Of an instance that has started, and not closed. */
export interface LiveState {
  readonly topics: Topics;
  readonly globalStores: readonly KeyedStore[];
  readonly tasks: ReadonlyMap<string, TaskRun>;
  readonly servers: ReadonlyMap<string, string | null>;
  /** `tasks` is empty for now, whichever this instance has. */
  readonly awaitsTasks: boolean;
}

interface Part {
  readonly views: Stores;
  /** Throws if the part has left this instance. */
  readonly check: () => void;
}

const NO_KEY = Symbol('no key');

function unavailable(problem: string): StreamsError {
  return new StreamsError('INVALID_STATE', problem);
}

/** Reads the stores of an instance's tasks as one, at the time of each call. */
export class Queries implements ReadOnlyStores {
  constructor(
    private readonly topology: BuiltTopology,
    private readonly settings: Settings,
    private readonly live: () => LiveState,
  ) {}

  readonly keyValueStore: ReadOnlyStores['keyValueStore'] = <Key, Value>(name: string) => {
    const { first, every } = this.readers(name, 'key-value', (views) => views.keyValueStore<Key, Value>(name));
    return {
      get: (key: Key) => first(key, (store) => store.get(key)),
      range: (from: Key, to: Key) => every(NO_KEY, (store) => store.range(from, to)),
      all: () => every(NO_KEY, (store) => store.all()),
    };
  };

  readonly windowStore: ReadOnlyStores['windowStore'] = <Key, Value>(name: string) => {
    const { first, every } = this.readers(name, 'window', (views) => views.windowStore<Key, Value>(name));
    return {
      get: (key: Key, startMs: number) => first(key, (store) => store.get(key, startMs)),
      fetch: (key: Key, fromMs: number, toMs: number) => every(key, (store) => store.fetch(key, fromMs, toMs)),
      fetchAll: (fromMs: number, toMs: number) => every(NO_KEY, (store) => store.fetchAll(fromMs, toMs)),
    };
  };

  readonly sessionStore: ReadOnlyStores['sessionStore'] = <Key, Value>(name: string) => {
    const { every } = this.readers(name, 'session', (views) => views.sessionStore<Key, Value>(name));
    return {
      fetch: (key: Key) => every(key, (store) => store.fetch(key)),
      findSessions: (key: Key, endMs: number, startMs: number) =>
        every(key, (store) => store.findSessions(key, endMs, startMs)),
    };
  };

  instanceForKey(name: string, key: unknown): KeyLocation | null {
    const { spec, subTopologyId } = this.find(name);
    const { topics, tasks, servers } = this.live();
    const topic = changelogName(spec, this.settings.applicationId);
    const field = serialize(spec.key, key, topic);
    if (field === null) throw new StreamsError('INVALID_ARGUMENT', "A store's key can't be null.");
    const partition = partitionOf(toBuffer(field), spec.key, topics.get(topic)?.partitionCount ?? 1);
    const taskId = subTopologyId === undefined ? undefined : taskIdOf(subTopologyId, partition);
    if (taskId === undefined || tasks.has(taskId)) {
      return { partition, isLocal: true, applicationServer: this.settings.options.applicationServer ?? null };
    }
    const applicationServer = servers.get(taskId);
    // Our own address is out of date, and whoever asked it would go round in a circle.
    const isOurs = applicationServer === this.settings.options.applicationServer;
    return applicationServer === undefined || isOurs ? null : { partition, isLocal: false, applicationServer };
  }

  private find(name: string): { spec: StoreSpec; subTopologyId?: number | undefined } {
    const { globalStores, subTopologies } = this.topology;
    const stores = [{ id: undefined, stores: globalStores }, ...subTopologies].flatMap((part) =>
      part.stores.filter(({ isQueryable }) => isQueryable).map((spec) => ({ spec, subTopologyId: part.id })),
    );
    const found = stores.find(({ spec }) => spec.name === name);
    if (found !== undefined) return found;
    const known = stores.map(({ spec }) => spec.name).join(', ') || 'none';
    throw new StreamsError(
      'INVALID_ARGUMENT',
      `No store is named ${quoted(name)}. Give a table a name to query it. There are: ${known}.`,
    );
  }

  private readers<View>(
    name: string,
    type: StoreSpec['type'],
    open: (views: Stores) => View,
  ): {
    first: <Value>(key: unknown, read: (view: View) => Value | null) => Value | null;
    every: <Row>(key: unknown, read: (view: View) => Iterable<Row>) => IterableIterator<Row>;
  } {
    const { spec } = this.find(name);
    if (spec.type !== type)
      throw new StreamsError('INVALID_ARGUMENT', `${quoted(name)} is a ${spec.type} store, not a ${type} store.`);
    function* rows<Row>(parts: readonly Part[], read: (view: View) => Iterable<Row>): Generator<Row, void> {
      for (const { views, check } of parts) {
        check();
        for (const row of read(open(views))) {
          yield row;
          check();
        }
      }
    }
    return {
      first: <Value>(key: unknown, read: (view: View) => Value | null) => {
        const valueIn = ({ views }: Part): Value | null => read(open(views));
        const parts = this.partsOf(name, key, (part) => valueIn(part) !== null);
        return parts.reduce<Value | null>((found, part) => found ?? valueIn(part), null);
      },
      every: (key, read) => {
        const hasRows = ({ views }: Part): boolean => !read(open(views))[Symbol.iterator]().next().done;
        return rows(this.partsOf(name, key, hasRows), read);
      },
    };
  }

  /** An answer from a part that is elsewhere or half restored would pass for "there is no such key". */
  private partsOf(name: string, key: unknown, holdsKey: (part: Part) => boolean): Part[] {
    const { spec, subTopologyId } = this.find(name);
    const { tasks, awaitsTasks } = this.live();
    if (subTopologyId === undefined) return [this.partOf(spec)];
    if (awaitsTasks) throw unavailable(`The tasks of ${name} aren't running. Ask again once the state is 'running'.`);
    const runs = [...tasks.values()].filter(({ subTopology }) => subTopology.id === subTopologyId);
    // A processor may keep any key in any task.
    if (key === NO_KEY || spec.isWritable) return runs.map((run) => this.partOf(spec, run));
    const location = this.instanceForKey(name, key);
    const home = runs.find(({ partition }) => partition === location?.partition);
    // The input's producer may have another partitioner, as librdkafka has.
    for (const run of new Set(home === undefined ? runs : [home, ...runs])) {
      const part = run.task && this.partOf(spec, run);
      if (part !== undefined && holdsKey(part)) return [part];
    }
    if (home === undefined)
      throw unavailable(`This instance doesn't have that key of ${name}. instanceForKey tells which has.`);
    return [this.partOf(spec, home)];
  }

  /** Without a task, of a global table. */
  private partOf(spec: StoreSpec, run?: TaskRun): Part {
    const { name } = spec;
    if (run !== undefined && run.task === undefined)
      throw unavailable(`Task ${run.id} of ${name} is being restored. Ask again once the state is 'running'.`);
    const stores = run?.locals.map(({ store }) => store) ?? this.live().globalStores;
    return {
      views: storeViews({ find: () => stores.find((store) => store.spec === spec) as KeyedStore, stamp: () => 0 }),
      check: () => {
        this.live();
        if (run?.isClosed) throw unavailable(`Task ${run.id} of ${name} has ended during the query. Ask again.`);
      },
    };
  }
}
