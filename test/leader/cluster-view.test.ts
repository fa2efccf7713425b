import { expect, test } from 'vitest';
import { controllerIdFor, reachableBrokers, viewPartition } from '../../src/broker/cluster-view';
import { leaderRig } from './leader-rig';

const context = { apiVersion: 12, clientId: '', clientHost: '', listenerName: 'PUBLIC', localHost: '' };

test('a replica is offline when it is dead, reported, or known to be so here; such a leader is none', async () => {
  const { parts, brokers } = await leaderRig({ state: { replicas: [1, 2, 3, 4], offline: [2] } });
  const { image } = parts.cluster;
  brokers.delete(3);
  const state = image.topics.get('orders')!.partitions[0]!;
  const view = (leader: number, offlineHere?: number) =>
    viewPartition({ ...state, leader }, 0, reachableBrokers(image, context), offlineHere);
  expect(view(1)).toMatchObject({ leaderId: 1, offlineReplicas: [2, 3] });
  expect(view(1, 4)).toMatchObject({ leaderId: 1, offlineReplicas: [2, 3, 4] });
  expect([view(2).leaderId, view(3).leaderId, view(4, 4).leaderId]).toEqual([-1, -1, -1]);
});

test("a client that can't reach the controller is given another broker in its place", async () => {
  const { parts, changeBroker } = await leaderRig();
  const image = { ...parts.cluster.image, controllerId: 3 };
  expect(controllerIdFor(image, reachableBrokers(image, context))).toBe(3);
  changeBroker(3, { endpoints: [] });
  expect(controllerIdFor(image, reachableBrokers(image, context))).toBe(1);
});
