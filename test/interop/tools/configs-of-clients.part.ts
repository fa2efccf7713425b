import { expect, test } from 'vitest';
import { runTool } from '../../cli/run-tool';
import { uniqueName, type Stage } from './stage';
import type { Part } from './suite';

/** Java prints the entities, and the settings of each, in the order of a hash map. */
const sorted = (stdout: string) =>
  stdout
    .split('\n')
    .map((line) => line.replace(/(?<= are ).*/, (settings) => settings.split(', ').sort().join(', ')))
    .sort()
    .join('\n');

function untilShown({ cluster }: Stage, entity: string[], isSet: boolean) {
  return cluster.until(`every broker shows ${entity.join(' ')} as ${isSet ? 'set' : 'unset'}`, async () => {
    const views = await Promise.all(
      cluster.brokers.map(({ bootstrapServer }) =>
        runTool(['configs', '--bootstrap-server', bootstrapServer, '--describe', ...entity]),
      ),
    );
    return views.every(({ stdout }) => (stdout !== '') === isSet);
  });
}

export default ((stage) => {
  // The defaults hold for this cluster's other tests too, so they are too high to be felt.
  test.each([
    ['--user @', 'producer_byte_rate=1024,consumer_byte_rate=20000000,request_percentage=0.0005'],
    ['--user @', 'SCRAM-SHA-512=[iterations=8192,password=a,b]'],
    ['--user @ --client @', 'controller_mutation_rate=12.5'],
    ['--user @ --client-defaults', 'producer_byte_rate=1'],
    ['--entity-type clients --entity-type users --entity-name @ --entity-default', 'producer_byte_rate=2'],
    ['--client-defaults', 'consumer_byte_rate=1e12'],
    ['--entity-type ips --entity-name 192.0.2.1', 'connection_creation_rate=5'],
    ['--ip-defaults', 'connection_creation_rate=1000000'],
  ])('each tool sets what the other deletes, and both describe it alike: %s %s', async (line, settings) => {
    const { kafkas, ours, same } = stage();
    const entity = line.replaceAll('@', uniqueName('limited')).split(' ');
    const names = settings.replace(/=(\[.*\]|[^,]*)/g, '');
    const outputs = [];
    for (const [setter, deleter] of [
      [kafkas, ours],
      [ours, kafkas],
    ]) {
      const added = await setter('configs', ['--alter', ...entity, '--add-config', settings]);
      await untilShown(stage(), entity, true);
      const described = await same('configs', ['--describe', ...entity], sorted);
      const deleted = await deleter('configs', ['--alter', ...entity, '--delete-config', names]);
      await untilShown(stage(), entity, false);
      outputs.push({ added, described, deleted });
    }
    expect(outputs[1]).toEqual(outputs[0]);
    expect(outputs[1]).toMatchObject({ added: { exitCode: 0 }, deleted: { exitCode: 0 } });
  });

  test('both describe whole kinds, and what has nothing, alike', async () => {
    const { admin, same } = stage();
    const user = uniqueName('described');
    const entities = [{ user }, { user, clientId: 'app' }, { user, clientId: null }, { clientId: user }];
    await admin.alterClientQuotas(entities.map((entity) => ({ entity, set: { producer_byte_rate: 5 } })));
    const mechanisms = ['SCRAM-SHA-256', 'SCRAM-SHA-512'] as const;
    await admin.setScramCredentials(mechanisms.map((mechanism) => ({ user, mechanism, password: 'hush' })));
    const describe = (line: string) => same('configs', ['--describe', ...line.split(' ')], sorted);

    expect(await describe('--entity-type users')).toContain('SCRAM-SHA-256=iterations=4096, SCRAM-SHA-512');
    expect(await describe('--entity-type clients')).toContain(`client-id '${user}' are`);
    expect(await describe(`--entity-type users --entity-name ${user} --entity-type clients`)).toContain('the default');
    expect(await describe('--user nobody')).toBe('');
  });
}) satisfies Part;
