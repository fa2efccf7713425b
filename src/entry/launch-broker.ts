import { hostname } from 'node:os';
import { resolve, sep } from 'node:path';
import type { SettingEntry } from '../base/settings/setting-table';
import { Broker } from '../broker/broker';
import { hostAndPort } from '../broker/settings/listener-types';
import { readBrokerSettings } from '../broker/settings/read-broker-settings';
import { nodeHost } from '../platform/node-host';
import type { Logger } from '../ports/logger';
import type { RunningBroker } from './broker-options';

/** Starts a broker on the real clock, disk and network. */
export async function launchBroker(entries: readonly SettingEntry[], logger: Logger): Promise<RunningBroker> {
  const settings = readBrokerSettings(entries, {
    logger,
    machineName: hostname(),
    absolutePath: (path) => resolve(path).replaceAll(sep, '/'),
  });
  const broker = await Broker.start(settings, nodeHost({ logger, dataPath: settings.millraceDataPath }));
  const listeners = broker.listeners.map(({ listenerName, host, port }) => ({ name: listenerName, host, port }));
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= broker.close());
  return {
    id: broker.id,
    clusterId: broker.clusterId,
    bootstrapServers: listeners.slice(0, 1).map(({ host, port }) => hostAndPort(host || '127.0.0.1', port)),
    listeners,
    close,
    [Symbol.asyncDispose]: close,
  };
}
