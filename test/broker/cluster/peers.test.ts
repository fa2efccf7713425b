import { expect, test } from 'vitest';
import { Peers } from '../../../src/broker/cluster/peers';
import type { ClusterImage } from '../../../src/metadata/cluster-image';
import { fetchApi } from '../../../src/protocol/apis/fetch';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { RpcFailure } from '../../../src/rpc/rpc-client';
import { ScriptedNetwork } from '../../replication/scripted-network';
import { FakeClock } from '../../support/fake-clock';
import { recordingLogger } from '../../support/recording-logger';

function setUp() {
  const network = new ScriptedNetwork();
  const brokers = new Map();
  const cluster = { image: { brokers } as unknown as ClusterImage };
  const logger = recordingLogger();
  const peers = new Peers(
    { brokerId: 1, listenerName: 'PRIVATE', cluster },
    { network, clock: new FakeClock(), logger },
  );
  const register = (epoch: number, port: number, listenerName = 'PRIVATE') =>
    brokers.set(2, { id: 2, epoch, endpoints: [{ listenerName, host: 'two', port }] });
  const ask = () => peers.request(2, fetchApi, 17, {}, 1000);
  return { network, logger, brokers, peers, register, ask };
}

test('requests to a broker share one connection, and follow it to a new address', async () => {
  const { network, register, ask } = setUp();
  register(1, 9001);
  const [answered, cutOff] = [ask(), ask()];
  await expect.poll(() => network.fetches.length).toBe(2);
  network.fetches[0]!.respond({ sessionId: 5 });
  expect(await answered).toMatchObject({ sessionId: 5 });
  expect(network.connectionCount).toBe(1);

  register(2, 9002);
  void ask();
  expect(await cutOff).toMatchObject({ wasSent: true });
  await expect.poll(() => network.fetches[2]?.address.port).toBe(9002);
  expect(network.openConnectionCount).toBe(1);
});

test('a request to a broker that has left fails without waiting for its timeout', async () => {
  const { brokers, peers, register, ask } = setUp();
  register(1, 9001);
  const waiting = ask();
  brokers.clear();
  peers.dropDeparted();
  expect(await waiting).toBeInstanceOf(RpcFailure);
  expect(await ask()).toEqual(new RpcFailure('broker 2 is not registered', false));
});

test('a broker that turns requests away is logged once, with what to do', async () => {
  const { network, logger, register, ask } = setUp();
  register(1, 9001);
  const asked = [ask(), ask()];
  await expect.poll(() => network.fetches.length).toBe(2);
  for (const fetch of network.fetches) fetch.respond({ errorCode: ErrorCode.CLUSTER_AUTHORIZATION_FAILED });
  await Promise.all(asked);
  expect(logger.entries).toMatchObject([{ fields: { brokerId: 2, advice: expect.stringContaining('super.users') } }]);
});

test('nothing is sent to another listener, or after a close', async () => {
  const { network, peers, register, ask } = setUp();
  register(1, 9001, 'PUBLIC');
  expect(await ask()).toEqual(new RpcFailure('broker 2 has no listener named PRIVATE', false));
  register(2, 9001);
  peers.close();
  expect(await ask()).toEqual(new RpcFailure('this broker is stopping', false));
  expect(network.connectionCount).toBe(0);
});
