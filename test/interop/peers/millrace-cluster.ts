import { randomUUID } from 'node:crypto';
import { BrokerCluster, viewFrom } from './broker-cluster';
import type { BrokerProcess, Settings } from './broker-process';
import { startMillrace } from './millrace';
import { connectString, startZooKeeper, type ZooKeeperEnsemble } from './zookeeper';

export interface ClusterPlan {
  /** Three by default. Their ids count from 1. */
  readonly brokerCount?: number;
  /** Left running when the cluster closes, so clusters can share it. Without it the cluster has one server of its own. */
  readonly zooKeeper?: ZooKeeperEnsemble;
  readonly settings?: Settings;
  /** Settings for one broker, which win over all others. */
  readonly settingsOf?: (broker: { id: number; listener: string; chroot: string }) => Settings;
  readonly nodeFlags?: readonly string[];
}

/** Millrace brokers, each in a process of its own, under a chroot of their own in Apache ZooKeeper. */
export class MillraceCluster extends BrokerCluster {
  constructor(
    brokers: readonly BrokerProcess[],
    readonly zooKeeper: ZooKeeperEnsemble,
    readonly chroot: string,
    private readonly ownsZooKeeper: boolean,
  ) {
    super(brokers);
  }

  get zooKeeperConnect(): string {
    return connectString(this.zooKeeper.servers, this.chroot);
  }

  /** Waits until the witnesses all name the same one of themselves. */
  controller(witnesses = this.serving): Promise<BrokerProcess> {
    return this.until('the brokers agree on the controller', async () => {
      const views = await Promise.all(witnesses.map((broker) => viewFrom(broker)));
      return witnesses.find((broker) => views.every((view) => view.controllerId === broker.id));
    });
  }

  override async close(): Promise<void> {
    await super.close();
    if (this.ownsZooKeeper) await this.zooKeeper.close();
  }
}

/** Starts the brokers all at once, and resolves when each sees the others. A failure leaves nothing behind. */
export async function startMillraceCluster(plan: ClusterPlan = {}): Promise<MillraceCluster> {
  const zooKeeper = plan.zooKeeper ?? (await startZooKeeper());
  const chroot = `/clusters/${randomUUID()}`;
  const start = (id: number) =>
    startMillrace(
      (listener) => ({
        'node.id': id,
        'zookeeper.connect': connectString(zooKeeper.servers, chroot),
        ...plan.settings,
        ...plan.settingsOf?.({ id, listener, chroot }),
      }),
      plan.nodeFlags,
    );
  const starts = await Promise.allSettled(
    Array.from({ length: plan.brokerCount ?? 3 }, (_, index) => start(index + 1)),
  );
  const brokers = starts.flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []));
  const cluster = new MillraceCluster(brokers, zooKeeper, chroot, plan.zooKeeper === undefined);
  try {
    for (const each of starts) if (each.status === 'rejected') throw each.reason;
    await cluster.untilWhole();
    return cluster;
  } catch (error) {
    await cluster.close();
    throw error;
  }
}
