import { cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { PROJECT_ROOT } from '../../../scripts/bundle';
import { run } from '../peers/program';
import { TYPED_CLIENT } from './client-sources';
import { TYPED_STREAMS } from './streams-sources';

/** What a user's compiler makes of the package, in a project that has installed it. */
export function testDeclarations(installed: () => string) {
  let project: string;
  const write = (name: string, content: string) => writeFileSync(join(project, name), content);
  const node = (...args: string[]) => run(process.execPath, args, { cwd: project });

  beforeAll(() => void (project = installed()));

  test.each([
    ['nodenext', 'nodenext', ['typed.mts', 'typed.cts']],
    ['preserve', 'bundler', ['typed.ts']],
  ])(
    'the declarations check with module %s, without skipLibCheck or @types/node',
    async (module, resolution, files) => {
      const source = `
      import { startBroker, type BrokerOptions, type RunningBroker } from 'millrace/broker';
      import { startCluster, type ClusterOptions, type TestCluster } from 'millrace/testing';
      export async function use(options: BrokerOptions, clusterOptions: ClusterOptions): Promise<string[]> {
        await using broker: RunningBroker = await startBroker({ ...options, logger: console });
        await using cluster: TestCluster = await startCluster(clusterOptions);
        // @ts-expect-error: a count is a number
        await startCluster({ brokers: 'one' });
        // @ts-expect-error: there is no such error
        await cluster.failRequests('Produce', 'NOT_A_LEADER');
        const value = { deserialize: (bytes: Uint8Array) => bytes.length };
        const [record] = await cluster.waitForRecords('orders', { value, where: (each) => each.value === 3 });
        [record?.key, record?.value] satisfies [string | null | undefined, number | null | undefined];
        return [...broker.bootstrapServers, ...cluster.bootstrapServers];
      }`;
      for (const file of files) write(file, source);
      const compilerOptions = {
        module,
        moduleResolution: resolution,
        target: 'es2022',
        strict: true,
        noEmit: true,
        types: [],
      };
      write('tsconfig.json', JSON.stringify({ compilerOptions, files }));
      expect(await node(join(PROJECT_ROOT, 'node_modules/typescript/bin/tsc'))).toMatchObject({
        exitCode: 0,
        stdout: '',
      });
    },
  );

  test('the types of the client and of streams flow from their serdes, and the examples check against them', async () => {
    const typed = join(project, 'typed');
    const examples = readdirSync(join(project, 'node_modules/millrace/examples'));
    mkdirSync(join(typed, 'node_modules'), { recursive: true });
    for (const name of ['@types', '@opentelemetry', 'zod']) {
      symlinkSync(join(PROJECT_ROOT, 'node_modules', name), join(typed, 'node_modules', name));
    }
    for (const name of examples) cpSync(join(project, 'node_modules/millrace/examples', name), join(typed, name));
    const compilerOptions = {
      module: 'nodenext',
      target: 'es2023',
      strict: true,
      noEmit: true,
      types: ['node'],
      exactOptionalPropertyTypes: true,
    };
    write('typed/client.ts', TYPED_CLIENT);
    write('typed/streams.ts', TYPED_STREAMS);
    write('typed/package.json', '{ "type": "module" }');
    write('typed/tsconfig.json', JSON.stringify({ compilerOptions }));
    expect(examples).toContain('keep-order.ts');
    await node(join(PROJECT_ROOT, 'node_modules/typescript/bin/tsc'), '--project', typed);
  });
}
