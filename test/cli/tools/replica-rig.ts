import { onTestFinished } from 'vitest';
import { Client } from '../../../src/entry/client';
import { startReplicatedCluster, type ReplicatedClusterOptions } from '../../support/replicated-cluster';
import { startTool, type ToolOptions } from '../run-tool';

/** Nothing listens there. For a command that must fail before it connects. */
export const NOWHERE = ['--bootstrap-server', '127.0.0.1:1'];

/** Brokers that can be stopped, with a tool and a client pointed at the first. All of it ends with the test. */
export async function replicaRig(tool: string, options: ReplicatedClusterOptions = {}) {
  const settings = { 'auto.leader.rebalance.enable': false, ...options.settings };
  const cluster = await startReplicatedCluster({ ...options, settings });
  const address = `127.0.0.1:${cluster.broker(1).port}`;
  const client = new Client({ bootstrapServers: [address] });
  onTestFinished(() => client.close());
  const admin = client.admin();
  const start = (args: readonly string[], toolOptions?: ToolOptions) =>
    startTool([tool, '--bootstrap-server', address, ...args], toolOptions);
  const partitionsOf = async (topic = 'orders') => (await admin.describeTopics([topic]))[0]!.partitions;
  return {
    ...cluster,
    address,
    client,
    admin,
    start,
    run: (...args: string[]) => start(args).ended,
    replicasOf: async (topic?: string) => (await partitionsOf(topic)).map(({ replicas }) => replicas),
    leadersOf: async (topic?: string) => (await partitionsOf(topic)).map(({ leader }) => leader),
  };
}
