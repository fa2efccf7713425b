import { GroupCoordinator } from '../coordinator/group-coordinator';
import type { ClusterImage, Endpoint } from '../metadata/cluster-image';
import { OFFSETS_TOPIC } from '../metadata/internal-topics';
import type { Host } from '../ports/host';
import { LocalReplicas } from '../replication/local-replicas';
import { auditLogs } from '../replication/log-audit';
import { LogRemoval } from '../replication/log-removal';
import { RpcServer } from '../rpc/rpc-server';
import { DataFolders } from '../storage/data-folders';
import type { Log } from '../storage/log';
import { LogStore, type LogStoreOptions } from '../storage/log-store';
import { openCluster } from './cluster-membership';
import { LeaderLog } from './leader-log';
import { brokerRoutes } from './routes';
import type { BrokerSettings } from './settings/broker-settings';
import { configRules } from './settings/config-rules';
import { LiveSettings } from './settings/live-settings';
import { Teardown } from './teardown';

/** Puts the parts together, and takes them apart in the opposite order. */
export class Broker {
  private constructor(
    readonly id: number,
    readonly clusterId: string,
    /** With the ports that they were given. */
    readonly listeners: readonly Endpoint[],
    private readonly teardown: Teardown,
  ) {}

  /** Resolves once it serves requests. A failed start leaves nothing open. */
  static async start(settings: BrokerSettings, host: Host): Promise<Broker> {
    const teardown = new Teardown();
    try {
      const { clusterId, listeners } = await assemble(settings, host, teardown);
      return new Broker(settings.brokerId, clusterId, listeners, teardown);
    } catch (error) {
      await teardown.run();
      throw error;
    }
  }

  close(): Promise<void> {
    return this.teardown.run();
  }
}

async function assemble(
  atStart: BrokerSettings,
  host: Host,
  teardown: Teardown,
): Promise<Pick<Broker, 'clusterId' | 'listeners'>> {
  const { brokerId } = atStart;
  const { clock, logger } = host;
  const folders = await DataFolders.open(atStart.logDirs, brokerId, host);
  teardown.add(() => folders.close());
  const cluster = await openCluster(
    {
      folders: folders.paths,
      knownClusterId: folders.clusterId,
      onDiskFull: (folder) => folders.releaseReserve(folder),
      configRules,
    },
    host,
  );
  teardown.add(() => cluster.close());
  await folders.claim(cluster.clusterId);

  const settings = new LiveSettings(atStart, cluster);
  const logs = await LogStore.open(
    folders,
    logStoreOptions(settings, (log) => replicas.logWentOffline(log)),
    host,
  );
  teardown.add(() => logs.close());
  const groups = new GroupCoordinator(atStart, cluster, host);
  const replicas: LocalReplicas = new LocalReplicas({
    brokerId,
    logs,
    clock,
    logger,
    policyOf: (topic) => settings.topicPolicy(topic),
    leadershipGained(leader) {
      if (leader.log.topic !== OFFSETS_TOPIC) return;
      groups.lead(leader.log.partition, new LeaderLog(leader, () => settings.topicPolicy(OFFSETS_TOPIC), clock));
    },
    leadershipLost({ log }) {
      if (log.topic === OFFSETS_TOPIC) groups.resign(log.partition);
    },
  });
  const { controller } = cluster;
  const removal = new LogRemoval({
    brokerId,
    logs,
    clock,
    logger,
    confirm: async (topicId) => (await controller.confirmDeletion(brokerId, topicId)) === undefined,
  });
  auditLogs(logs, cluster.image, brokerId, logger);
  let following = true;
  const follow = (image: ClusterImage, previous: ClusterImage): void => {
    if (!following) return;
    // First, since a new topic may need a deleted one's name.
    removal.follow(image);
    replicas.follow(image);
    groups.imageChanged(image, previous);
  };
  teardown.add(() => {
    following = false;
    groups.close();
    removal.close();
    replicas.close();
  });

  const server = new RpcServer(
    brokerRoutes({ settings, cluster, controller, logs, leaders: replicas, groups }, host),
    { maxRequestBytes: atStart.socketRequestMaxBytes, maxIdleMs: atStart.connectionsMaxIdleMs },
    host,
  );
  const listeners = await listen(atStart, server, host, teardown);
  teardown.add(() => server.close());
  const endpoints = atStart.advertisedListeners.map((endpoint, index) => ({
    ...endpoint,
    port: endpoint.port || (listeners[index]?.port ?? 0),
  }));
  await cluster.join({ id: brokerId, endpoints, rack: atStart.brokerRack }, follow);
  server.serve();
  return { clusterId: cluster.clusterId, listeners };
}

function logStoreOptions(settings: LiveSettings, onOffline: (log: Log) => void): LogStoreOptions {
  const { broker } = settings;
  return {
    retentionCheckIntervalMs: broker.logRetentionCheckIntervalMs,
    checkpointIntervalMs: broker.logFlushOffsetCheckpointIntervalMs,
    producerIdExpirationCheckIntervalMs: broker.producerIdExpirationCheckIntervalMs,
    get producerIdExpirationMs() {
      return settings.broker.producerIdExpirationMs;
    },
    configOf: (topic) => settings.topicPolicy(topic),
    onOffline,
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
