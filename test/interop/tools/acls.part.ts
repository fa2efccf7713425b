import { expect, test } from 'vitest';
import { Client, type Acl } from '../../../src/entry/client';
import { uniqueName, type Stage } from './stage';
import type { Part } from './suite';

/** Java prints the resources, and the entries of each, in the order of a hash map. */
const sorted = (stdout: string) =>
  stdout
    .split(/^(?=\S)/m)
    .map((block) => block.replace(/^ \t/m, '\t').split('\n').sort().join('\n') + String(/: \n \t/.test(block)))
    .sort()
    .join('\n');

/** Kafka's tool ends before every broker shows its change. */
async function untilAllShow({ cluster }: Stage, name: string, count: number): Promise<Acl[]> {
  const isOwn = (acl: Acl) => acl.principal.includes(name);
  return cluster.until(`every broker has ${count} ACLs of ${name}`, async () => {
    const views = await Promise.all(
      cluster.brokers.map(async ({ bootstrapServer }) => {
        await using client = new Client({ bootstrapServers: [bootstrapServer] });
        return (await client.admin().describeAcls()).filter(isOwn);
      }),
    );
    return views.every(({ length }) => length === count) && views[0];
  });
}

export default ((stage) => {
  test.each([
    ['--allow-principal User:@ --topic @ --topic * --group @', 3],
    ['--allow-principal User:@ --producer --topic @ --transactional-id @ --idempotent', 6],
    ['--allow-principal User:@ --producer --consumer --topic @ --group @ --resource-pattern-type PREFIXED', 5],
    ['--allow-principal User:@ --allow-host 192.0.2.1 --deny-principal User:@2 --cluster --operation ClusterAction', 2],
    ['--deny-principal User:@ --deny-host 192.0.2.1 --deny-host 192.0.2.2 --group @ --operation read', 2],
    ['--allow-principal User:@ --user-principal User:@ --operation CreateTokens --operation DescribeTokens', 2],
    ['--allow-principal User:@ --delegation-token @ --transactional-id @ --operation Describe', 2],
  ])('each tool adds the same ACLs, and removes those of the other: %s', async (line, count) => {
    const { kafkas, ours } = stage();
    const name = uniqueName('guarded');
    const args = line.replaceAll('@', name).split(' ');
    const results = [];
    for (const [adder, remover] of [
      [kafkas, ours],
      [ours, kafkas],
    ]) {
      const added = await adder('acls', ['--add', ...args]);
      const acls = await untilAllShow(stage(), name, count);
      const removed = await remover('acls', ['--remove', '--force', ...args]);
      await untilAllShow(stage(), name, 0);
      results.push({ added: { ...added, stdout: sorted(added.stdout) }, acls, removed });
    }
    expect(results[1]).toEqual(results[0]);
    expect(results[1]).toMatchObject({ added: { exitCode: 0 }, removed: { exitCode: 0 } });
  });

  test('both list alike, know what exists, and ask the same before a removal', async () => {
    const { kafkas, ours, same } = stage();
    const name = uniqueName('listed');
    const argsOf = (line: string) => line.replaceAll('@', name).split(' ');
    const consumer = '--allow-principal User:@ --consumer --topic @-eu --group @';
    await ours('acls', argsOf(`--add ${consumer}`));
    await ours('acls', argsOf('--add --deny-principal User:@2 --topic @ --resource-pattern-type prefixed'));
    const both = (line: string) => same('acls', argsOf(line), sorted);

    expect(await both(`--add ${consumer}`)).toContain('already exists.');
    expect(await both('--list')).toContain('permissionType=DENY');
    expect(await both('--list --topic @-eu --group @')).not.toContain('PREFIXED');
    expect(await both('--list --topic @-eu --resource-pattern-type match')).toContain('PREFIXED');
    expect(await both('--list --topic @ --resource-pattern-type any')).not.toContain('LITERAL');
    expect(await both('--list --principal User:@2 --principal User:nobody')).not.toContain('ALLOW');

    for (const line of [
      '--topic @ --resource-pattern-type any',
      '--allow-principal User:@ --operation Read --group @',
    ]) {
      // With no terminal, Kafka's tool fails after its question.
      const [asked] = (await kafkas('acls', argsOf(`--remove ${line}`))).stdout.split('Error while');
      expect(await ours('acls', argsOf(`--remove ${line}`), 'n\n')).toEqual({ exitCode: 0, stdout: asked, stderr: '' });
    }
    const widened = argsOf('--remove --group @ --operation Describe');
    expect((await kafkas('acls', widened)).stdout).toContain('delete all ACLs');
    expect(await ours('acls', widened, 'y\n')).toMatchObject({ exitCode: 1, stdout: '' });

    await kafkas('acls', argsOf('--remove --force --topic @-eu --resource-pattern-type match'));
    await untilAllShow(stage(), name, 1);
    await ours('acls', argsOf('--remove --group @'), 'y\n');
    await untilAllShow(stage(), name, 0);
  });
}) satisfies Part;
