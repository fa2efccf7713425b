import { expect, test } from 'vitest';
import { BEFORE_ANY_IMAGE } from '../../../src/broker/cluster/feed/feed-position';
import { fetchImageApi } from '../../../src/protocol/internal/fetch-image';
import { credentialChange } from '../../support/access-changes';
import { remove } from '../../support/metadata-store-contract';
import { isWhole, LinkRig } from './cluster-rig';
import { UnreliableStore } from './cluster-store';

const KEY_NODE = '/feed_key';

test("without ACLs, a client that asks for the image as a broker would isn't given the SCRAM credentials", async () => {
  const { rig, one, two } = await LinkRig.ofThree();
  await rig.finish(one.controller.alterCredentials([credentialChange('alice')]));
  expect(two.link.image.access.scramCredentials.has('alice')).toBe(true);
  const request = { caller: { clusterId: one.link.clusterId }, brokerId: 2, position: BEFORE_ANY_IMAGE };
  for (const feedKey of ['', 'a guess']) {
    const reply = await rig.finish(rig.clientOf(one).request(fetchImageApi, 0, { ...request, feedKey }, 1000));
    expect(reply).toMatchObject({ patch: null });
  }
});

test.each([true, false])('brokers agree on the key after a lost answer to its write (it landed: %s)', async (lands) => {
  const rig = new LinkRig();
  const store = new UnreliableStore(rig.store);
  store.loseWrites(KEY_NODE, { lands });
  const members = await Promise.all([rig.begin(1, { store }), rig.begin(2)]);
  await rig.finish(Promise.all(members.map(({ joined }) => joined)));
  await rig.until(() => isWhole(members));
  expect(await (await rig.store.openSession()).read(KEY_NODE)).toBeDefined();
});

test('a store that anyone can read is given no key, which would still be open once it has a login', async () => {
  const rig = new LinkRig();
  for (const id of [1, 2]) {
    await rig.join(id, { store: Object.assign(new UnreliableStore(rig.store), { isPublic: true }) });
  }
  expect(await (await rig.store.openSession()).read(KEY_NODE)).toBeUndefined();
});

test('a broker whose key differs from that of the controller says what to do', async () => {
  const rig = new LinkRig();
  await rig.join(1);
  await (await rig.store.openSession()).write([remove(KEY_NODE)]);
  const { logger, link } = await rig.begin(2);
  await rig.until(() => JSON.stringify(logger.entries).includes('restart the controller'));
  expect(link.hasJoined).toBe(false);
});
