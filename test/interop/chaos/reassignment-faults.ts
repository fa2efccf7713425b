import { alterPartitionReassignmentsApi } from '../../../src/protocol/apis/alter-partition-reassignments';
import { listPartitionReassignmentsApi } from '../../../src/protocol/apis/list-partition-reassignments';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { brokerResource, topicResource } from '../../support/config-requests';
import { partitionIn } from '../peers/broker-cluster';
import type { BrokerProcess } from '../peers/broker-process';
import { askOnce } from '../peers/one-request';
import { MOVING_PARTITION } from './arena';
import { type Fault, holderOf, type Scene, untilReplaced } from './fault';
import { TOPIC } from './workload';

const THROTTLED_REPLICAS = 'follower.replication.throttled.replicas';
const THROTTLED_RATE = 'follower.replication.throttled.rate';

function reassign({ cluster }: Scene, replicas: number[]): Promise<unknown> {
  const topics = [{ name: TOPIC, partitions: [{ partitionIndex: MOVING_PARTITION, replicas }] }];
  return cluster.until(`the move to ${replicas.join()} is accepted`, async () => {
    const { responses } = await askOnce(cluster.anyServing(), alterPartitionReassignmentsApi, 0, { topics });
    return responses[0]?.partitions[0]?.errorCode === ErrorCode.NONE;
  });
}

function untilAdding({ cluster }: Scene, ids: number[]): Promise<unknown> {
  return cluster.until(`the replicas being added are [${ids.join()}]`, async () => {
    const { errorCode, topics } = await askOnce(cluster.anyServing(), listPartitionReassignmentsApi, 0, {});
    const adding = topics.flatMap(({ partitions }) => partitions.flatMap(({ addingReplicas }) => addingReplicas));
    return errorCode === ErrorCode.NONE && adding.join() === ids.join();
  });
}

/**
 * Moves a partition off its leader. A throttle keeps the new replica from catching up until the fault has struck, and is
 * lifted while the victim is still away.
 */
function duringReassignment(
  name: string,
  strike: (scene: Scene, newcomer: BrokerProcess) => Promise<BrokerProcess>,
): Fault {
  return {
    name: `${name} during a reassignment`,
    async inflict(given) {
      const { cluster, view, note } = given;
      const partition = partitionIn(view, TOPIC, MOVING_PARTITION)!;
      const scene = { ...given, partition };
      const newcomer = cluster.brokers.find(({ id }) => !partition.replicas.includes(id))!;
      const target = [newcomer.id, ...partition.replicas.filter((id) => id !== partition.leader)];
      note(`partition ${MOVING_PARTITION} moves from ${partition.replicas.join()} to ${target.join()}`);
      await cluster.setConfigs(brokerResource(''), { [THROTTLED_RATE]: 1 });
      await cluster.setConfigs(topicResource(TOPIC), { [THROTTLED_REPLICAS]: `${MOVING_PARTITION}:${newcomer.id}` });
      await reassign(scene, target);
      await untilAdding(scene, [newcomer.id]);

      await untilReplaced(await strike(scene, newcomer), scene);

      await untilAdding(scene, [newcomer.id]);
      await cluster.setConfigs(topicResource(TOPIC), { [THROTTLED_REPLICAS]: '' });
      await cluster.startAll();
      await untilAdding(scene, []);
      await cluster.untilSeen(`the replicas are ${target.join()}`, (now) => {
        return partitionIn(now, TOPIC, MOVING_PARTITION)?.replicas.join() === target.join();
      });
    },
  };
}

export const REASSIGNMENT_FAULTS: readonly Fault[] = [
  duringReassignment('kill -9 of the controller', async (scene) => {
    const controller = holderOf('controller', scene);
    await controller.kill();
    return controller;
  }),
  duringReassignment('SIGSTOP of the leader', async (scene) => {
    const leader = holderOf('leader', scene);
    leader.pause();
    return leader;
  }),
  duringReassignment('the new replica wiped', async (_, newcomer) => {
    await newcomer.wipe();
    return newcomer;
  }),
];
