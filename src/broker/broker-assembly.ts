import { unlessAborted } from '../base/unless-aborted';
import { GroupCoordinator } from '../coordinator/group-coordinator';
import type { Endpoint } from '../metadata/cluster-image';
import type { Clock } from '../ports/clock';
import type { Host } from '../ports/host';
import type { MetadataStore } from '../ports/metadata-store';
import type { Route } from '../rpc/route';
import { RpcServer } from '../rpc/rpc-server';
import type { Cleaner } from '../storage/compaction/cleaner';
import { DataFolders } from '../storage/data-folders';
import { LogStore, type LogStoreOptions } from '../storage/log-store';
import { openSasl } from './authentication/broker-sasl';
import { assembleAuthorizer, guardRoutes } from './authorization/authorizer-assembly';
import { ClusterLink } from './cluster/cluster-link';
import { PeerLanes } from './cluster/peer-lanes';
import { assembleCleaner } from './compaction/cleaner-assembly';
import { controllerRules } from './controller-rules';
import { assembleLimits } from './limits/limits-assembly';
import { listen } from './listeners';
import { openMonitoring, type Monitoring } from './monitoring/monitoring';
import { ProducerIds } from './producer-ids';
import { assembleReplicas, type Replication } from './replica-assembly';
import { brokerRoutes } from './routes/broker-routes';
import type { BrokerParts } from './routes/route-table';
import type { BrokerSettings } from './settings/broker-settings';
import { LiveSettings } from './settings/live-settings';
import type { Teardown } from './teardown';
import { openTls } from './tls/broker-tls';
import { TopicAutoCreator } from './topic-auto-creation';
import { MarkerWriter } from './transactions/marker-writer';
import { assembleTransactions } from './transactions/transaction-assembly';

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

export interface Start {
  readonly atStart: BrokerSettings;
  readonly host: Host;
  readonly shared: SharedStore | undefined;
  readonly signal: AbortSignal | undefined;
  readonly taps: Taps | undefined;
  readonly teardown: Teardown;
}

export interface Assembly {
  readonly cluster: ClusterLink;
  readonly replication: Replication;
  readonly logs: LogStore;
  readonly cleaner: Cleaner;
  readonly server: RpcServer;
  readonly monitoring: Monitoring | undefined;
  readonly listeners: readonly Endpoint[];
}

/** Each part leaves in `teardown` what undoes it. */
export async function assemble(start: Start): Promise<Assembly> {
  const { atStart, shared, taps, teardown } = start;
  const tls = await openTls(atStart, start.host);
  teardown.add(() => tls.close());
  const sasl = await openSasl(atStart, start.host, shared !== undefined);
  teardown.add(() => sasl.close());
  const host = sasl.towardsPeers(tls.towardsPeers(start.host));
  const monitoring = await openMonitoring(atStart, host, teardown);
  const { clock, logger } = host;
  const expiryHost = taps ? { ...host, clock: taps.expiryClock } : host;
  const folders = await DataFolders.open(atStart.logDirs, atStart.brokerId, host);
  teardown.add(() => folders.close());
  const cluster = await openCluster({ ...start, host }, folders);
  teardown.add(() => cluster.close());
  await folders.claim(cluster.clusterId);

  const settings = new LiveSettings(atStart, cluster, tls);
  const logOptions = logStoreOptions(settings, cluster, shared !== undefined, {
    onRolled: (log) => cleaner.logRolled(log),
    onOffline: (log) => replication.logWentOffline(log),
  });
  monitoring?.enter('recovering');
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
  const authorizer = assembleAuthorizer({ settings, cluster }, host);
  if (authorizer.isEnabled && shared?.store.isPublic === true) {
    logger.warn(
      'Whoever reaches ZooKeeper can add ACLs; set millrace.zookeeper.username and millrace.zookeeper.password',
    );
  }
  const parts: BrokerParts = {
    settings,
    cluster,
    authorizer,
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
  };
  const limits = assembleLimits(parts);
  const routes = brokerRoutes(parts, host);
  const dispatchTable = guardRoutes([...(taps ? routes.map(taps.wrapRoute) : routes), ...cluster.routes()], parts);
  const server = new RpcServer(dispatchTable, limits.rpc, host, {
    authenticate: (channel) => sasl.authenticate(channel, cluster, () => tls.principalOf(channel)),
    observer: monitoring?.observerOf(dispatchTable),
  });
  const listeners = await listen({ settings: atStart, server, tls, teardown }, host);
  teardown.add(() => server.close());

  const endpoints = atStart.advertisedListeners.map((endpoint, index) => ({
    ...endpoint,
    port: endpoint.port || (listeners[index]?.port ?? 0),
  }));
  monitoring?.enter('joining');
  const joined = cluster.join({
    broker: { endpoints, rack: atStart.brokerRack, continuityId: logs.continuityId },
    rules: controllerRules(atStart, settings, host.crypto),
    onImage(image, previous) {
      lanes.imageChanged();
      tls.follow(image);
      limits.follow(image);
      monitoring?.follow(image, previous);
      replication.follow(image, previous);
      cleaner.applyLimits();
      if (shared) producerIds.fetchAhead();
    },
  });
  await unlessAborted(joined, start.signal);
  server.serve();
  monitoring?.watch({ ...parts, cluster, lanes, replication, server, limits, tls, sasl });
  return { cluster, replication, logs, cleaner, server, monitoring, listeners };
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
    maxProducerIds: broker.millraceProducerIdsMax,
    get producerIdExpirationMs() {
      return cluster.hasJoined ? settings.broker.producerIdExpirationMs : Infinity;
    },
    configOf: (topic, topicId) => (cluster.image.topicsById.has(topicId) ? settings.topicPolicy(topic) : undefined),
    hasPeers,
    ...listener,
  };
}
