import { randomBytes } from 'node:crypto';
import { expect } from 'vitest';
import { Client } from '../../../src/entry/client';
import { runTool } from '../../cli/run-tool';
import type { BrokerCluster } from '../peers/broker-cluster';
import { startJavaToolRunner } from '../peers/client-programs';
import { converseWith } from '../peers/conversation';
import type { Output } from '../peers/program';

/** Leaders stay where a test puts them, internal topics are quick to create, and groups to settle. */
export const STAGE_SETTINGS = {
  'auto.leader.rebalance.enable': false,
  'group.initial.rebalance.delay.ms': 0,
  'offsets.topic.num.partitions': 3,
  'transaction.state.log.num.partitions': 3,
  'group.consumer.min.heartbeat.interval.ms': 100,
  'group.consumer.heartbeat.interval.ms': 100,
};

/** The tests change ACLs, and no ACL holds for them. */
export const AUTHORIZER_SETTINGS = {
  'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
  'super.users': 'User:ANONYMOUS',
};

const MAIN_CLASSES = {
  acls: 'org.apache.kafka.tools.AclCommand',
  topics: 'org.apache.kafka.tools.TopicCommand',
  configs: 'kafka.admin.ConfigCommand',
  'console-producer': 'org.apache.kafka.tools.ConsoleProducer',
  'console-consumer': 'org.apache.kafka.tools.consumer.ConsoleConsumer',
  'consumer-groups': 'org.apache.kafka.tools.consumer.group.ConsumerGroupCommand',
  'get-offsets': 'org.apache.kafka.tools.GetOffsetShell',
  'delete-records': 'org.apache.kafka.tools.DeleteRecordsCommand',
  'streams-application-reset': 'org.apache.kafka.tools.StreamsResetter',
  transactions: 'org.apache.kafka.tools.TransactionsCommand',
  'reassign-partitions': 'org.apache.kafka.tools.reassign.ReassignPartitionsCommand',
  'leader-election': 'org.apache.kafka.tools.LeaderElectionCommand',
  'log-dirs': 'org.apache.kafka.tools.LogDirsCommand',
  'dump-log': 'kafka.tools.DumpLogSegments',
  'producer-perf-test': 'org.apache.kafka.tools.ProducerPerformance',
  'consumer-perf-test': 'org.apache.kafka.tools.ConsumerPerformance',
};

export type ToolName = keyof typeof MAIN_CLASSES;
type RunTool = (name: ToolName, args: readonly string[], input?: string) => Promise<Output>;
export type Stage = Awaited<ReturnType<typeof openStage>>;

export const uniqueName = (prefix: string) => `${prefix}-${randomBytes(4).toString('hex')}`;

/** Kafka's tools and ours, pointed at brokers 1 to 3 of one cluster. */
export async function openStage(cluster: BrokerCluster, isKafka: boolean) {
  const runner = converseWith(await startJavaToolRunner(), () => undefined);
  const client = new Client({ bootstrapServers: cluster.bootstrapServers });
  const withAddress = (name: ToolName, args: readonly string[]) =>
    name === 'dump-log' ? args : ['--bootstrap-server', cluster.bootstrapServers, ...args];
  const kafkas: RunTool = (name, args, input = '') =>
    runner.call(MAIN_CLASSES[name], { args: withAddress(name, args), input });
  const ours: RunTool = (name, args, input = '') => runTool([name, ...withAddress(name, args)], { input });
  return {
    cluster,
    isKafka,
    client,
    admin: client.admin(),
    kafkas,
    ours,
    /** For a command that changes nothing: both succeed and print the same, which is given back. */
    async same(name: ToolName, args: readonly string[], normalise = (stdout: string) => stdout): Promise<string> {
      const [expected, actual] = [await kafkas(name, args), await ours(name, args)];
      expect(expected, `Kafka's ${name} ${args.join(' ')}`).toMatchObject({ exitCode: 0 });
      expect(actual, `${name} ${args.join(' ')}`).toMatchObject({ exitCode: 0 });
      expect(normalise(actual.stdout), `${name} ${args.join(' ')}`).toBe(normalise(expected.stdout));
      return actual.stdout;
    },
    close: () => Promise.all([runner.close(), client.close()]),
  };
}
