import { expect, test } from 'vitest';
import { runTool } from '../../cli/run-tool';
import { uniqueName } from './stage';
import type { Part } from './suite';

/** Java lists the entities in the order of a hash map. */
const sorted = (stdout: string) =>
  stdout
    .split(/^(?=\S)/m)
    .sort()
    .join('');

export default ((stage) => {
  const topic = uniqueName('configured');
  const group = uniqueName('configured');

  test.each([
    ['a topic', ['--topic', topic], 'cleanup.policy', '[compact,delete]'],
    ['a topic, in the long form', ['--entity-type', 'topics', '--entity-name', topic], 'retention.ms', '60000'],
    ['a broker', ['--broker', '2'], 'log.retention.ms', '700000000'],
    ['all brokers', ['--entity-type', 'brokers', '--entity-default'], 'log.retention.ms', '800000000'],
    ['a group', ['--group', group], 'consumer.session.timeout.ms', '50000'],
  ])('each tool sets and deletes a setting of %s, and both describe it alike', async (_, entity, name, value) => {
    const { admin, cluster, kafkas, ours, same } = stage();
    if (!(await admin.listTopics()).some((each) => each.topic === topic)) await cluster.createTopic(topic);
    await admin.alterGroupOffsets(group, [{ topic, partition: 0, offset: 0 }]);
    const untilShown = (isSet: boolean) =>
      cluster.until(`every broker shows ${name} as ${isSet ? 'set' : 'unset'}`, async () => {
        const views = await Promise.all(
          cluster.brokers.map(({ bootstrapServer }) =>
            runTool(['configs', '--bootstrap-server', bootstrapServer, '--describe', ...entity]),
          ),
        );
        return views.every(({ stdout }) => stdout.includes(`  ${name}=`) === isSet);
      });
    const outputs = [];
    for (const tool of [kafkas, ours]) {
      const added = await tool('configs', ['--alter', ...entity, '--add-config', `${name}=${value}`]);
      await untilShown(true);
      const described = await same('configs', ['--describe', ...entity]);
      const deleted = await tool('configs', ['--alter', ...entity, '--delete-config', name]);
      await untilShown(false);
      const deletedAgain = await tool('configs', ['--alter', ...entity, '--delete-config', name]);
      outputs.push({ added, described, deleted, again: deletedAgain.exitCode });
    }
    expect(outputs[1]).toEqual(outputs[0]);
    expect(outputs[1]).toMatchObject({ added: { exitCode: 0 }, deleted: { exitCode: 0 }, again: 1 });
  });

  test('both describe defaults, whole kinds and what is missing alike', async () => {
    const { cluster, same } = stage();
    const name = uniqueName('described');
    await cluster.createTopic(name, { configs: { 'retention.ms': 5000 } });
    const describe = (line: string) => same('configs', ['--describe', ...line.split(' ')], sorted);

    expect(await describe(`--topic ${name} --all`)).toContain('DEFAULT_CONFIG:log.cleanup.policy=delete');
    expect(await describe('--broker 1 --all')).toContain('STATIC_BROKER_CONFIG:auto.leader.rebalance.enable=false');
    expect(await describe('--entity-type topics')).toContain(`topic ${name} are:\n  retention.ms=5000`);
    expect(await describe('--entity-type brokers')).toContain('broker 3 are:');
    await describe('--entity-type groups');
    for (const missing of ['--topic none', '--broker 9', '--group none']) {
      expect(await describe(missing)).toContain("doesn't exist");
    }
  });
}) satisfies Part;
