import { configRules } from '../../src/broker/settings/config-rules';
import { Controller } from '../../src/controller/controller';
import type { ClusterImage } from '../../src/metadata/cluster-image';
import { EmbeddedStore } from '../../src/metadata/embedded/embedded-store';
import { type StoredImage } from '../../src/metadata/image-reader';
import { newClusterNodes } from '../../src/metadata/store-layout';
import { registrationWrite } from '../../src/metadata/store-writes';
import { ErrorCode } from '../../src/protocol/error-codes';
import { settle } from '../support/fake-clock';
import { fakeHost, registration } from '../support/test-cluster';

export const codes = (outcomes: (object | undefined)[]) =>
  outcomes.map((outcome) => (outcome as { errorCode?: number } | undefined)?.errorCode ?? ErrorCode.NONE);

export async function startController(store: EmbeddedStore, id: number, stored?: StoredImage) {
  const session = await store.openSession();
  const images: ClusterImage[] = [];
  const onImage = (image: ClusterImage) => void images.push(image);
  const options = { broker: registration(id), configRules, foldsCase: false, onImage };
  const controller = new Controller(session, options, fakeHost(undefined, id));
  await controller.start(stored);
  return { controller, session, images, image: () => images.at(-1)! };
}

export async function clusterOf(brokerCount: number) {
  const store = new EmbeddedStore();
  const outsider = await store.openSession();
  await outsider.write(newClusterNodes('cluster'));
  const started = await startController(store, 1);
  const register = async (id: number) => {
    const session = await store.openSession();
    await session.write([registrationWrite(registration(id))]);
    await settle();
    return session;
  };
  for (let id = 2; id <= brokerCount; id++) await register(id);
  const partitionsOf = (name: string) => started.image().topics.get(name)!.partitions;
  return { ...started, store, outsider, register, partitionsOf };
}
