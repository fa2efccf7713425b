import { openCluster, type ClusterOptions } from '../../src/broker/cluster-membership';
import { configRules } from '../../src/broker/settings/config-rules';
import type { NewTopic } from '../../src/controller/controller-api';
import type { ClusterImage } from '../../src/metadata/cluster-image';
import { crc32c } from '../../src/platform/checksum';
import { FakeClock } from './fake-clock';
import { FakeDisk } from './fake-disk';
import { recordingLogger } from './recording-logger';
import { seededRandom } from './seeded-random';

export function diskWithFolders(...folders: string[]) {
  const disk = new FakeDisk();
  for (const folder of folders) disk.put(`${folder}/.lock`, '');
  return disk;
}

export function fakeHost(disk = diskWithFolders('/data'), seed = 1) {
  return { disk, crc32c, clock: new FakeClock(), logger: recordingLogger(), random: seededRandom(seed) };
}

export const registration = (id: number, host = `broker-${id}`, listenerName = 'PLAINTEXT') => ({
  id,
  endpoints: [{ listenerName, host, port: 9000 + id }],
  rack: null,
});

export const newTopic = (name: string, partitionCount = 1, rest: Partial<NewTopic> = {}): NewTopic => ({
  name,
  partitionCount,
  replicationFactor: 1,
  assignments: [],
  configs: [],
  ...rest,
});

export function openTestCluster(host = fakeHost(), options: Partial<ClusterOptions> = {}) {
  const defaults = { folders: ['/data'], knownClusterId: undefined, onDiskFull: () => undefined, configRules };
  return openCluster({ ...defaults, ...options }, host);
}

/** Broker 1, joined to a cluster whose metadata is on a fake disk. */
export async function joinTestCluster(host = fakeHost(), options: Partial<ClusterOptions> = {}) {
  const cluster = await openTestCluster(host, options);
  const images: ClusterImage[] = [];
  await cluster.join(registration(1), (image) => images.push(image));
  return { cluster, controller: cluster.controller, images, ...host };
}
