import { ClusterLink, type Joining, type LinkOptions } from '../../src/broker/cluster/cluster-link';
import { configRulesOf } from '../../src/broker/settings/config-rules';
import type { NewTopic } from '../../src/controller/controller-api';
import type { ClusterImage } from '../../src/metadata/cluster-image';
import type { Network } from '../../src/ports/network';
import { crc32c } from '../../src/platform/checksum';
import { systemCrypto } from '../../src/platform/crypto';
import { systemJwt } from '../../src/platform/jwt/jwt';
import { systemTls } from '../../src/platform/tls/system-tls';
import { systemWeb } from '../../src/platform/web';
import { systemRegularExpressions } from '../../src/platform/regular-expressions';
import { brokerSettings } from './broker-settings';
import { FakeClock } from './fake-clock';
import { FakeDisk } from './fake-disk';
import { recordingLogger } from './recording-logger';
import { seededRandom } from './seeded-random';

export function diskWithFolders(...folders: string[]) {
  const disk = new FakeDisk();
  for (const folder of folders) disk.put(`${folder}/.lock`, '');
  return disk;
}

const NO_NETWORK: Network = {
  connect() {
    throw new Error('A lone broker connects to nobody');
  },
  listen: () => Promise.reject(new Error('There is no network here')),
};

export function fakeHost(disk = diskWithFolders('/data'), seed = 1) {
  return {
    disk,
    crc32c,
    regularExpressions: systemRegularExpressions,
    crypto: systemCrypto,
    tls: systemTls,
    jwt: systemJwt,
    web: systemWeb,
    clock: new FakeClock(),
    logger: recordingLogger(),
    random: seededRandom(seed),
    network: NO_NETWORK,
  };
}

export const registration = (id: number, host = `broker-${id}`, listenerName = 'PLAINTEXT') => ({
  id,
  endpoints: [{ listenerName, host, port: 9000 + id }],
  rack: null,
  continuityId: 'unbroken',
});

export const newTopic = (name: string, partitionCount = 1, rest: Partial<NewTopic> = {}): NewTopic => ({
  name,
  partitionCount,
  replicationFactor: 1,
  assignments: [],
  configs: [],
  ...rest,
});

export function openTestCluster(host = fakeHost(), options: Partial<LinkOptions> = {}) {
  const folder = { folders: ['/data'], knownClusterId: undefined, onDiskFull: () => undefined };
  const broker = { brokerId: 1, interBrokerListenerName: 'PLAINTEXT', sessionTimeoutMs: 6000, sharedStore: undefined };
  return ClusterLink.open({ ...folder, ...broker, ...options }, host);
}

export const PLAIN_RULES: Joining['rules'] = {
  configRules: configRulesOf(brokerSettings()),
  policyOf: () => ({ minInsyncReplicas: 1, uncleanLeaderElection: false }),
  rebalance: undefined,
};

export const joinAsBroker1 = (cluster: ClusterLink, onImage: Joining['onImage']) =>
  cluster.join({ broker: registration(1), rules: PLAIN_RULES, onImage });

/** Broker 1, joined to a cluster whose metadata is on a fake disk. */
export async function joinTestCluster(host = fakeHost(), options: Partial<LinkOptions> = {}) {
  const cluster = await openTestCluster(host, options);
  const images: ClusterImage[] = [];
  await joinAsBroker1(cluster, (image) => images.push(image));
  return { cluster, controller: cluster.controller, images, ...host };
}
