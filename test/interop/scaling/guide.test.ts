import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Client } from '../../../src/entry/client';
import { freePort, LOOPBACK, namesABroker } from '../peers/loopback';
import { startZooKeeper } from '../peers/zookeeper';
import { startLoad } from './order-load';
import { commandsIn, openShell } from './reader-shell';

const PARTITION_COUNT = 12;
/** They commit once, before the moves, so unlike the busy group's their offsets can't be lost unnoticed. */
const IDLE_GROUPS = Array.from({ length: 100 }, (_, index) => `idle-${index}`);

/** Free ports in the place of the docs' own. `$((9091 + id))` picks one by its id. */
function withPorts(block: string, zooKeeperPort: number, brokerPorts: number[]) {
  const substituted = block
    .replace('$((9091 + id))', () => `$(echo ${brokerPorts.join()} | cut -d, -f$id)`)
    .replace(/:(2181|909[2-5])\b/g, (_, port) => `:${port === '2181' ? zooKeeperPort : brokerPorts[port - 9092]}`);
  expect(substituted).not.toMatch(/\b(?:2181|909\d)\b/);
  return substituted;
}

test('by the commands of docs/scaling.md, a cluster under load gains a broker and retires one, and loses nothing', async () => {
  const zooKeeper = await startZooKeeper();
  onTestFinished(() => zooKeeper.close());
  const ports = await Promise.all([1, 2, 3, 4].map(() => freePort()));
  // Nothing listens there, so a command that the guide gives no address fails.
  const shell = await openShell({ MILLRACE_BOOTSTRAP_SERVER: `${LOOPBACK}:${await freePort()}` });
  const run = (block: string) => shell.run(withPorts(block, zooKeeper.servers[0]!.port, ports));
  const untilReady = (count: number) => expect.poll(() => shell.output.stdout.match(/is ready/g)).toHaveLength(count);
  const guide = commandsIn('scaling.md');
  async function follow(heading: string) {
    const printed: string[] = [];
    for (const block of guide.get(heading)!) printed.push(await run(block));
    guide.delete(heading);
    return printed;
  }

  // The block before it starts ZooKeeper from a system package.
  await run(commandsIn('operations.md').get('Quick start')![1]!);
  await untilReady(3);
  await follow('Create a topic');
  const client = new Client({ bootstrapServers: ports.slice(0, 3).map((port) => `${LOOPBACK}:${port}`) });
  onTestFinished(() => client.close());
  const admin = client.admin();
  const load = startLoad(client, 'orders', PARTITION_COUNT);
  await load.untilFlowing();
  const idleOffset = { topic: 'orders', partition: 0, offset: 1 };
  await Promise.all(IDLE_GROUPS.map((group) => admin.alterGroupOffsets(group, [idleOffset])));

  const partitions = async () =>
    (await admin.describeTopics(['__consumer_offsets', 'orders'])).flatMap((topic) => topic.partitions);
  const logsOn = (id: number) => readdirSync(join(shell.folder, `data-${id}`)).filter((name) => /-\d+$/.test(name));
  const logCounts = () => [1, 2, 3, 4].map((id) => logsOn(id).length);
  expect(await partitions()).toHaveLength(62);

  const [startOfFourth] = guide.get('Add a broker')!;
  await follow('Add a broker');
  await untilReady(4);
  const [table] = await follow('Rebalance');
  expect(table).toContain('It moves 46 replicas');
  await expect.poll(() => logCounts().sort()).toEqual([46, 46, 47, 47]);
  expect(logsOn(4).filter((name) => name.startsWith('orders-'))).toHaveLength(9);
  await load.untilFlowing();

  const [, lastTable] = await follow('Retire a broker');
  expect(lastTable).toContain('It moves 0 replicas');
  expect(lastTable).not.toMatch(/^1 /m);
  await run('wait "$(cat broker-1.pid)"');
  expect(await namesABroker(ports[0]!)).toBe(false);
  await expect.poll(logCounts).toEqual([0, 62, 62, 62]);
  await load.untilFlowing();

  // These moves happen to leave every leader in place, so a restart gives the election work to do.
  await run(`kill "$(cat broker-4.pid)"; wait "$(cat broker-4.pid)"\n${startOfFourth}`);
  await untilReady(5);
  await expect.poll(async () => (await partitions()).every(({ isr }) => isr.length === 3)).toBe(true);
  const displaced = async () => (await partitions()).filter(({ leader, replicas }) => leader !== replicas[0]);
  expect(await displaced()).not.toEqual([]);
  await follow('Restore the preferred leaders');
  expect(await displaced()).toEqual([]);
  const leaders = (await partitions()).map(({ leader }) => leader);
  expect([2, 3, 4].map((id) => leaders.filter((leader) => leader === id).length).sort()).toEqual([20, 21, 21]);
  await load.untilFlowing();

  expect([...guide.values()].flat(), 'commands that were not run').toEqual([]);
  expect(shell.output.stderr).toBe('');
  await load.expectNothingLost();
  for (const group of IDLE_GROUPS) expect(await admin.listGroupOffsets(group), group).toMatchObject([idleOffset]);

  // A deletion doesn't wait for the retired broker.
  await admin.deleteTopics(['orders']);
  await expect.poll(logCounts).toEqual([0, 50, 50, 50]);
  await admin.createTopics([{ topic: 'orders' }]);
  expect(await client.producer().send({ topic: 'orders', value: 'anew' })).toMatchObject({ offset: 0 });
});
