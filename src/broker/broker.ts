import type { MillraceError } from '../base/millrace-error';
import { GroupCoordinator } from '../coordinator/group-coordinator';
import type { ClusterImage, Endpoint } from '../metadata/cluster-image';
import type { Clock } from '../ports/clock';
import type { Host } from '../ports/host';
import type { MetadataStore } from '../ports/metadata-store';
import type { Route } from '../rpc/route';
import { RpcServer } from '../rpc/rpc-server';
import type { Cleaner } from '../storage/compaction/cleaner';
import { DataFolders } from '../storage/data-folders';
import { LogStore, type LogStoreOptions } from '../storage/log-store';
import { ClusterLink, type Joining } from './cluster/cluster-link';
import { handOver } from './cluster/hand-over';
import { PeerLanes } from './cluster/peer-lanes';
import { unlessAborted, waitAtMost } from './cluster/waiters';
import { assembleCleaner } from './compaction/cleaner-assembly';
import { ProducerIds } from './producer-ids';
import { assembleReplicas, type Replication } from './replica-assembly';
import { brokerRoutes } from './routes/broker-routes';
import type { BrokerSettings } from './settings/broker-settings';
import { configRulesOf } from './settings/config-rules';
import { LiveSettings } from './settings/live-settings';
import { Teardown } from './teardown';
import { TopicAutoCreator } from './topic-auto-creation';
import { MarkerWriter } from './transactions/marker-writer';
import { assembleTransactions } from './transactions/transaction-assembly';

/** For the last replies to leave. Only a client that doesn't read them, or never stops asking, uses it up. */
const LAST_REPLIES_LIMIT_MS = 500;

/** A store that several brokers use. Its owner closes it. */
export interface SharedStore {
  readonly store: MetadataStore;
  /** Given where it is fixed, as in one process. It caps the replication of the internal topics. */
  readonly brokerCount?: number | undefined;
}

/** Where the test kit reaches into a broker. They are applied once, as it is put together. */
export interface Taps {
  /** Times what expires: records, sessions and transactions. It can jump ahead without timing out requests. */
  readonly expiryClock: Clock;
  readonly wrapRoute: (route: Route) => Route;
}

interface Start {
  readonly atStart: BrokerSettings;
  readonly host: Host;
  readonly shared: SharedStore | undefined;
  readonly signal: AbortSignal | undefined;
  readonly taps: Taps | undefined;
  readonly teardown: Teardown;
}

interface Assembly {
  readonly cluster: ClusterLink;
  readonly replication: Replication;
  readonly logs: LogStore;
  readonly cleaner: Cleaner;
  readonly server: RpcServer;
  readonly listeners: readonly Endpoint[];
}

/** Puts the parts together, and takes them apart in the opposite order. */
export class Broker {
  readonly id: number;
  readonly clusterId: string;
  /** With the ports that they were given. */
  readonly listeners: readonly Endpoint[];
  /** Resolves if the broker had to stop itself, once it has. */
  readonly failure: Promise<MillraceError>;
  private closing: Promise<void> | undefined;

  private constructor(
    private readonly start: Start,
    private readonly parts: Assembly,
  ) {
    this.id = start.atStart.brokerId;
    this.clusterId = parts.cluster.clusterId;
    this.listeners = parts.listeners;
    this.failure = parts.cluster.failure.then(async (error) => {
      start.host.logger.error("Stopping, since this broker can't stay in its cluster", { cause: error.message });
      await start.teardown.run();
      return error;
    });
  }

  /**
   * Resolves once it serves requests. A failed start leaves nothing open. Without `shared` the broker is alone, on a
   * store of its own. The signal ends a start that waits for the store or for other brokers.
   */
  static async start(
    settings: BrokerSettings,
    host: Host,
    shared?: SharedStore,
    signal?: AbortSignal,
    taps?: Taps,
  ): Promise<Broker> {
    const start = { atStart: settings, host, shared, signal: shared && signal, taps, teardown: new Teardown() };
    try {
      return new Broker(start, await assemble(start));
    } catch (error) {
      await start.teardown.run();
      throw error;
    }
  }

  get image(): ClusterImage {
    return this.parts.cluster.image;
  }

  get storage(): Pick<Assembly, 'logs' | 'cleaner'> {
    return this.parts;
  }

  /** By default, other brokers take over its leaderships first. */
  close({ handOver = true }: { handOver?: boolean } = {}): Promise<void> {
    const { atStart, teardown } = this.start;
    const hasPeers = [...this.image.brokers.keys()].some((id) => id !== this.id);
    const isControlled = handOver && atStart.controlledShutdownEnable && hasPeers;
    return (this.closing ??= isControlled ? this.withdraw().finally(() => teardown.run()) : teardown.run());
  }

  /** The sockets stay open until the end, so that each client is told where to go. */
  private async withdraw(): Promise<void> {
    const { cluster, replication, server } = this.parts;
    const { host } = this.start;
    await handOver(this.id, cluster, host);
    replication.close();
    await cluster.leave();
    await waitAtMost(server.whenAnswered(), LAST_REPLIES_LIMIT_MS, host.clock);
  }
}

async function assemble(start: Start): Promise<Assembly> {
  const { atStart, host, shared, taps, teardown } = start;
  const { clock, logger } = host;
  const expiryHost = taps ? { ...host, clock: taps.expiryClock } : host;
  const folders = await DataFolders.open(atStart.logDirs, atStart.brokerId, host);
  teardown.add(() => folders.close());
  const cluster = await openCluster(start, folders);
  teardown.add(() => cluster.close());
  await folders.claim(cluster.clusterId);

  const settings = new LiveSettings(atStart, cluster);
  const logOptions = logStoreOptions(settings, cluster, shared !== undefined, {
    onRolled: (log) => cleaner.logRolled(log),
    onOffline: (log) => replication.logWentOffline(log),
  });
  const logs = await LogStore.open(folders, logOptions, expiryHost);
  teardown.add(() => logs.close());
  // Before the logs are synced, which can take long, so that the others needn't wait to take over.
  teardown.add(() => cluster.leave());
  const { controller } = cluster;
  const groups = new GroupCoordinator(atStart, cluster, expiryHost);
  const producerIds = new ProducerIds(controller);
  // The replicas tell the coordinator what it leads, and it writes its markers to them.
  const writer: Pick<MarkerWriter, 'write'> = { write: (marker, places) => markers.write(marker, places) };
  const { brokerId, interBrokerListenerName: listenerName } = atStart;
  const lanes = new PeerLanes({ brokerId, listenerName, cluster }, host);
  const cleaner: Cleaner = assembleCleaner({ settings, cluster, logs, lanes }, expiryHost.clock);
  teardown.add(() => cleaner.stop());
  teardown.add(() => lanes.close());
  const { transactions, writeGate } = assembleTransactions(
    { settings, cluster, writer, producerIds, lanes },
    expiryHost,
  );
  const replication: Replication = assembleReplicas(
    { settings, cluster, controller, logs, groups, transactions },
    host,
  );
  teardown.add(() => replication.close());

  const maxBrokerCount = shared ? (shared.brokerCount ?? Infinity) : 1;
  const autoCreation = new TopicAutoCreator({ settings, cluster, controller, maxBrokerCount, clock, logger });
  const { leaders } = replication;
  const markers = new MarkerWriter({ leaders, clock, crc32c: host.crc32c });
  const routes = brokerRoutes(
    {
      settings,
      cluster,
      controller,
      logs,
      leaders,
      groups,
      transactions,
      writeGate,
      markers,
      producerIds,
      autoCreation,
      clock,
    },
    host,
  );
  const server = new RpcServer(
    [...(taps ? routes.map(taps.wrapRoute) : routes), ...cluster.routes()],
    { maxRequestBytes: atStart.socketRequestMaxBytes, maxIdleMs: atStart.connectionsMaxIdleMs },
    host,
  );
  const listeners = await listen(atStart, server, host, teardown);
  teardown.add(() => server.close());

  const endpoints = atStart.advertisedListeners.map((endpoint, index) => ({
    ...endpoint,
    port: endpoint.port || (listeners[index]?.port ?? 0),
  }));
  const joined = cluster.join({
    broker: { endpoints, rack: atStart.brokerRack, continuityId: logs.continuityId },
    rules: controllerRules(atStart, settings),
    onImage(image, previous) {
      lanes.imageChanged();
      replication.follow(image, previous);
      cleaner.applyLimits();
      if (shared) producerIds.fetchAhead();
    },
  });
  await unlessAborted(joined, start.signal);
  server.serve();
  return { cluster, replication, logs, cleaner, server, listeners };
}

async function openCluster({ atStart, host, shared, signal }: Start, folders: DataFolders): Promise<ClusterLink> {
  const opening = ClusterLink.open(
    {
      brokerId: atStart.brokerId,
      interBrokerListenerName: atStart.interBrokerListenerName,
      sessionTimeoutMs: atStart.zookeeperSessionTimeoutMs,
      sharedStore: shared?.store,
      folders: folders.paths,
      knownClusterId: folders.clusterId,
      onDiskFull: (folder) => folders.releaseReserve(folder),
    },
    host,
  );
  try {
    return await unlessAborted(opening, signal);
  } catch (error) {
    // After an abort it may open yet.
    void opening.then((late) => late.close()).catch(() => undefined);
    throw error;
  }
}

function controllerRules(atStart: BrokerSettings, settings: LiveSettings): Joining['rules'] {
  const rebalance = {
    intervalMs: atStart.leaderImbalanceCheckIntervalSeconds * 1000,
    imbalancePercentage: atStart.leaderImbalancePerBrokerPercentage,
  };
  return {
    configRules: configRulesOf(atStart),
    policyOf: (image, topic) => settings.topicPolicyIn(image, topic),
    rebalance: atStart.autoLeaderRebalanceEnable ? rebalance : undefined,
  };
}

/** Nothing expires by a setting that the metadata may turn out to override. */
function logStoreOptions(
  settings: LiveSettings,
  cluster: ClusterLink,
  hasPeers: boolean,
  listener: Pick<LogStoreOptions, 'onRolled' | 'onOffline'>,
): LogStoreOptions {
  const { broker } = settings;
  return {
    retentionCheckIntervalMs: broker.logRetentionCheckIntervalMs,
    checkpointIntervalMs: broker.logFlushOffsetCheckpointIntervalMs,
    producerIdExpirationCheckIntervalMs: broker.producerIdExpirationCheckIntervalMs,
    get producerIdExpirationMs() {
      return cluster.hasJoined ? settings.broker.producerIdExpirationMs : Infinity;
    },
    configOf: (topic, topicId) => (cluster.image.topicsById.has(topicId) ? settings.topicPolicy(topic) : undefined),
    hasPeers,
    ...listener,
  };
}

async function listen(
  settings: BrokerSettings,
  server: RpcServer,
  host: Host,
  teardown: Teardown,
): Promise<Endpoint[]> {
  const bound: Endpoint[] = [];
  for (const endpoint of settings.listeners) {
    const listener = await host.network.listen(
      {
        host: endpoint.host,
        port: endpoint.port,
        sendBufferBytes: settings.socketSendBufferBytes,
        receiveBufferBytes: settings.socketReceiveBufferBytes,
      },
      (socket) => server.accept(socket, endpoint.listenerName),
    );
    teardown.add(() => listener.close());
    const { port, dataPath } = listener;
    host.logger.info('Listening', { listener: endpoint.listenerName, port, dataPath });
    bound.push({ ...endpoint, port });
  }
  return bound;
}
