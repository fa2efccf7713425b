import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { BrokerCluster } from '../peers/broker-cluster';
import { startBrokerUnderTest } from '../peers/broker-under-test';
import { runKafkaTool } from '../peers/kafka';
import { startMillraceCluster } from '../peers/millrace-cluster';
import { type Client, CLIENT_KINDS, openClient } from './client';
import { expectOwnersToRead, expectShares, RECORDS_PER_ROUND } from './owners';
import type { Scenario } from './scenario';
import { describeGroup, expectGroup, join, serverSideRebalancingScenarios } from './server-side-rebalancing';
import { Stage } from './stage';

const KINDS = CLIENT_KINDS.filter((kind) => kind.hasConsumerProtocol);
const QUICK_HEARTBEATS = {
  'group.consumer.heartbeat.interval.ms': 200,
  'group.consumer.min.heartbeat.interval.ms': 200,
};

describe('with the consumer protocol,', () => {
  let stage: Stage;

  beforeAll(async () => {
    stage = new Stage(new BrokerCluster([await startBrokerUnderTest(QUICK_HEARTBEATS)]));
  });
  afterAll(() => stage?.cluster.close());

  describe.concurrent.each(KINDS)('$name', (kind) => {
    let client: Client;
    let scenarioCount = 0;

    beforeAll(async () => {
      client = await openClient(kind, stage.cluster.bootstrapServers);
    });
    afterAll(() => client?.close());

    const scenario: Scenario = (name, play) => {
      const id = `${kind.name}-${++scenarioCount}`;
      test(name, { concurrent: false }, async ({ onTestFailed }) => {
        onTestFailed(() => console.error(`${kind.name} ${name}\nClient:\n${client.log()}\n${stage.cluster.logs}`));
        await play({ client, stage, topic: id, group: id });
      });
    };
    serverSideRebalancingScenarios(kind, scenario);
  });

  test("Kafka's tools describe a group, change its settings, reset its offsets and delete it", async () => {
    const { bootstrapServers } = stage.cluster;
    const tool = (mainClass: string) => async (args: string) =>
      (await runKafkaTool(mainClass, ['--bootstrap-server', bootstrapServers, ...args.split(' ')])).stdout;
    const consumerGroups = tool('org.apache.kafka.tools.consumer.group.ConsumerGroupCommand');
    const configs = tool('kafka.admin.ConfigCommand');
    const client = await openClient(KINDS.at(-1)!, bootstrapServers);
    onTestFinished(async () => void (await client.close()));
    const scene = { client, stage, topic: 'orders', group: 'billing' };
    await stage.createTopic('orders', 2);
    await configs('--alter --group billing --add-config consumer.session.timeout.ms=50000');
    expect(await configs('--describe --entity-type groups')).toMatch(
      /billing are:\n +consumer.session.timeout.ms=50000 /,
    );
    const member = await join(scene);
    await expectShares([member], [2]);
    await expectOwnersToRead(scene, 'first', [member]);

    expect(await consumerGroups('--list --type consumer')).toMatch(/^billing +Consumer/m);
    expect(await consumerGroups('--describe --group billing --members --verbose')).toMatch(
      / 2 +1 +orders:0,1 +1 +orders:0,1/,
    );
    await member.close();
    const end = RECORDS_PER_ROUND;
    expect(await consumerGroups('--describe --group billing')).toMatch(new RegExp(`orders +1 +${end} +${end} +0 `));
    await consumerGroups('--reset-offsets --group billing --topic orders --to-offset 1 --execute');
    expect(await stage.committedOffset('billing', 'orders')).toBe(1);
    expect(await consumerGroups('--delete --group billing')).toContain('was successful');
  });
});

test('members from all the clients keep their partitions when their coordinator is killed', async () => {
  const settings = { ...QUICK_HEARTBEATS, 'default.replication.factor': 3, 'min.insync.replicas': 2 };
  const stage = new Stage(await startMillraceCluster({ settings }));
  onTestFinished(() => stage.cluster.close());
  const clients = await Promise.all(KINDS.map((kind) => openClient(kind, stage.cluster.bootstrapServers)));
  onTestFinished(async () => void (await Promise.all(clients.map((client) => client.close()))));
  const scene = { client: clients[0]!, stage, topic: 'shared', group: 'mixed' };
  await stage.createTopic(scene.topic, 6);
  const members = await Promise.all(clients.map((client) => join({ ...scene, client })));
  await expectShares(members, [2, 2, 2]);
  await expectGroup(scene, { groupState: 'Stable' });
  const { groupEpoch } = await describeGroup(scene);
  const revokedBefore = members.map(({ revoked }) => [...revoked]);

  await (await stage.cluster.coordinatorOf(scene.group)).kill();

  await expectGroup(scene, { groupState: 'Stable', groupEpoch });
  await expectOwnersToRead(scene, 'after', members);
  const [leaver, ...others] = members;
  await leaver!.close();
  await expectShares(others, [3, 3]);
  expect(others.map(({ revoked }) => revoked)).toEqual(revokedBefore.slice(1));
});
