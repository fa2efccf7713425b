import type { SettingEntry } from '../base/settings/setting-table';
import { Broker, type SharedStore, type Taps } from '../broker/broker';
import type { BrokerSettings } from '../broker/settings/broker-settings';
import { hostAndPort } from '../ports/network';
import type { ClusterImage } from '../metadata/cluster-image';
import { nodeHost } from '../platform/node-host';
import type { Host } from '../ports/host';
import type { Logger } from '../ports/logger';
import type { RunningBroker } from './broker-options';
import { readSettingsOnNode, zooKeeperStoreOf } from './settings-on-node';

/** With what a cluster in one process needs of its brokers. */
export interface LaunchedBroker extends RunningBroker {
  readonly image: ClusterImage;
  readonly storage: Broker['storage'];
  readonly stop: (options: { handOver: boolean }) => Promise<void>;
}

/** The test kit's ports, in the place of the real ones. */
interface Fittings extends Taps {
  hostFor(settings: BrokerSettings): Host;
}

/** Starts a broker, by default on the real clock, disk and network. The signal ends a start that waits for its cluster. */
export async function launchBroker(
  entries: readonly SettingEntry[],
  logger: Logger,
  shared?: SharedStore,
  signal?: AbortSignal,
  fittings?: Fittings,
): Promise<LaunchedBroker> {
  const settings = readSettingsOnNode(entries, logger);
  const host =
    fittings?.hostFor(settings) ??
    nodeHost({ logger, dataPath: settings.millraceDataPath, brokersInProcess: shared?.brokerCount });
  const zooKeeper = shared ? undefined : await zooKeeperStoreOf(settings);
  const broker = await Broker.start(settings, host, zooKeeper ? { store: zooKeeper } : shared, signal, fittings).catch(
    async (error: unknown) => {
      await zooKeeper?.close();
      throw error;
    },
  );
  const listeners = broker.listeners.map(({ listenerName, host, port }) => ({ name: listenerName, host, port }));
  let closing: Promise<void> | undefined;
  const stop = (options: { handOver: boolean }): Promise<void> =>
    (closing ??= broker.close(options).finally(() => zooKeeper?.close()));
  const close = (): Promise<void> => stop({ handOver: true });
  return {
    id: broker.id,
    clusterId: broker.clusterId,
    bootstrapServers: listeners.slice(0, 1).map(({ host, port }) => hostAndPort(host || '127.0.0.1', port)),
    listeners,
    failure: broker.failure.finally(() => stop({ handOver: false })),
    get image() {
      return broker.image;
    },
    storage: broker.storage,
    stop,
    close,
    [Symbol.asyncDispose]: close,
  };
}
