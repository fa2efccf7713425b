import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { PROJECT_ROOT } from '../../scripts/bundle';
import { ZooKeeperStore } from '../../src/platform/zookeeper/zookeeper-store';
import { createTopicsApi } from '../../src/protocol/apis/create-topics';
import { fetchApi } from '../../src/protocol/apis/fetch';
import { produceApi } from '../../src/protocol/apis/produce';
import { readResponseHeader } from '../../src/protocol/headers';
import type { Api, RequestInputOf } from '../../src/protocol/schema/api';
import { Reader } from '../../src/protocol/wire/reader';
import { makeBatch, readBatches, valuesIn } from '../support/batches';
import { temporaryFolder } from '../support/temporary-folder';
import { requestFrame } from '../support/wire-client';
import { describeExampleProjects, npm } from './package-examples';
import { CLIENT_SCENARIO, TYPED_CLIENT } from './packaged-client';
import { STREAMS_SCENARIO, TYPED_STREAMS } from './packaged-streams';
import { Program, run } from './peers/program';
import { connectString, startZooKeeper, type ZooKeeperEnsemble } from './peers/zookeeper';

const CODECS = ['gzip', 'snappy', 'lz4', 'zstd'] as const;
let root: string;
let clone: string;
let tarball: string;

/** A repository of the files as they are now, committed or not. */
async function cloneWorkTree(folder: string) {
  const { stdout } = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: PROJECT_ROOT,
  });
  for (const file of stdout.split('\0')) {
    if (file !== '' && existsSync(join(PROJECT_ROOT, file))) cpSync(join(PROJECT_ROOT, file), join(folder, file));
  }
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', '-c', 'commit.gpgsign=false'];
  await run('git', ['init'], { cwd: folder });
  await run('git', ['add', '.'], { cwd: folder });
  await run('git', [...author, 'commit', '--no-verify', '-m', 'Snapshot'], { cwd: folder });
}

async function newProject(name: string, ...installArguments: string[]) {
  const folder = join(root, name);
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{ "private": true }');
  await npm(folder, 'install', ...installArguments);
  return folder;
}

/** In a process group of its own, as a command at a terminal is. */
async function startCommand(cwd: string, command: string, args: string[], host = '127.0.0.1') {
  const overrides = ['--override', `listeners=PLAINTEXT://${host}:0`, '--override', `log.dirs=${temporaryFolder()}`];
  const child = spawn(command, [...args, ...overrides], { cwd, detached: true });
  let output = '';
  let isOver = false;
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const ended = once(child, 'close').finally(() => (isOver = true));
  const signalGroup = (signal: NodeJS.Signals) => process.kill(-child.pid!, signal);
  onTestFinished(() => void (isOver || signalGroup('SIGKILL')));
  const ready = / on PLAINTEXT:\/\/(\S+)\n/;
  await expect.poll(() => output, { timeout: 60_000 }).toMatch(ready);
  return {
    child,
    signalGroup,
    address: ready.exec(output)![1]!,
    output: () => output,
    status: async () => (await ended)[0],
  };
}

/** Fetches the page and each file that it names, and asks the console for its session. */
async function expectToServeConsole(output: () => string) {
  const ready = /The console is ready on (\S+)\n/;
  await expect.poll(output).toMatch(ready);
  const url = ready.exec(output())![1]!;
  const text = async (path: string) => (await fetch(url + path)).text();
  const files = Array.from((await text('/')).matchAll(/(?:href|src)="([^"]+)"/g), ([, path]) => text(path!));
  expect(await Promise.all(files)).toEqual(
    ['<svg', '.top-bar', 'Skip to the content'].map((part) => expect.stringContaining(part)),
  );
  expect(JSON.parse(await text('/api/session'))).toMatchObject({ needsLogin: false });
  return url;
}

async function expectToServeKcat(project: string, host?: string, flags: string[] = []) {
  const broker = await startCommand(project, join(project, 'node_modules/.bin/millrace'), ['start', ...flags], host);
  const kcat = (args: string[], input?: string) =>
    run('kcat', ['-b', broker.address, '-t', 'lines', ...args], { input });
  const lines = CODECS.map((codec) => `${codec.repeat(20_000)}\n`);
  for (const [index, codec] of CODECS.entries()) await kcat(['-P', '-z', codec], lines[index]);
  expect((await kcat(['-C', '-e', '-q'])).stdout).toBe(lines.join(''));
  broker.child.kill('SIGTERM');
  expect(await broker.status()).toBe(0);
}

beforeAll(async () => {
  root = mkdtempSync(join(tmpdir(), 'millrace-package-'));
  clone = join(root, 'clone');
  await cloneWorkTree(clone);
  await npm(clone, 'ci', '--ignore-scripts');
  const { stdout } = await npm(clone, 'pack', '--silent', '--pack-destination', root);
  tarball = join(root, stdout.trim());
  rmSync(join(clone, 'dist'), { recursive: true });
  return () => rmSync(root, { recursive: true, force: true });
});

describe('npm start in a fresh clone', () => {
  test('builds for itself, and SIGTERM to npm stops the broker and its console cleanly', async () => {
    const broker = await startCommand(clone, 'npm', ['start', '--ignore-scripts', '--', '--ui-port', '0']);
    const url = await expectToServeConsole(broker.output);
    broker.child.kill('SIGTERM');
    expect(await broker.status()).toBe(0);
    expect(broker.output()).toContain('"message":"Stopping","signal":"SIGTERM"');
    await expect(fetch(url)).rejects.toThrow();
  });

  test('runs the sources as they are now, and Ctrl-C stops it cleanly', async () => {
    await npm(clone, 'run', 'build');
    const source = join(clone, 'src/cli/broker/start.ts');
    writeFileSync(source, readFileSync(source, 'utf8').replace('Millrace is ready', 'The edit is ready'));
    const broker = await startCommand(clone, 'npm', ['start', '--', '--ui-port', '0']);
    expect(broker.output()).toContain('The edit is ready');
    await expectToServeConsole(broker.output);
    broker.signalGroup('SIGINT');
    expect(await broker.status()).toBe(0);
    expect(broker.output()).not.toMatch(/Ending at once|ERROR/);
  });
});

test('installed from a git URL, millrace start serves kcat', async () => {
  await expectToServeKcat(await newProject('from-git', `git+${pathToFileURL(clone).href}`));
});

test('installed without the optional koffi, millrace start serves kcat', async () => {
  // --omit=optional would also drop the codecs' own binaries, which come as optional packages.
  const project = await newProject('without-koffi', tarball, '--ignore-scripts');
  rmSync(join(project, 'node_modules/koffi'), { recursive: true });
  await expectToServeKcat(project);
});

test('installed with --omit=optional, millrace start says so in one line', async () => {
  const cwd = await newProject('without-binaries', tarball, '--ignore-scripts', '--omit=optional');
  const start = ['node_modules/.bin/millrace', 'start', '--override', 'listeners=PLAINTEXT://127.0.0.1:0'];
  const { exitCode, stderr } = await run(process.execPath, start, { cwd, mayFail: true });
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/^millrace: .*without --omit=optional\.\n$/)]);
});

describeExampleProjects(() => ({ root, tarball }));

describe('installed from npm pack, with --ignore-scripts', () => {
  let project: string;
  let zooKeeper: ZooKeeperEnsemble;
  const write = (name: string, content: string) => writeFileSync(join(project, name), content);
  const node = (...args: string[]) => run(process.execPath, args, { cwd: project });

  beforeAll(async () => {
    project = await newProject('from-pack', tarball, 'jest@30', '--ignore-scripts');
    zooKeeper = await startZooKeeper();
    return () => zooKeeper.close();
  });

  test.each(['127.0.0.1', '[::1]'])('millrace start serves kcat on %s', (host) => expectToServeKcat(project, host));

  test('millrace start --ui serves the console, whose packages come with their licences', async () => {
    const broker = await startCommand(project, join(project, 'node_modules/.bin/millrace'), [
      'start',
      '--ui',
      '--ui-port',
      '0',
    ]);
    await expectToServeConsole(broker.output);
    expect(readFileSync(join(project, 'node_modules/millrace/dist/console.LICENSES.md'), 'utf8')).toContain('# preact');
    broker.child.kill('SIGTERM');
    expect(await broker.status()).toBe(0);
  });

  test('millrace start joins ZooKeeper, and serves kcat', async () => {
    const connect = connectString(zooKeeper.servers, '/packed');
    await expectToServeKcat(project, '127.0.0.1', ['--override', `zookeeper.connect=${connect}`]);
    const store = new ZooKeeperStore({ connectString: connect, sessionTimeoutMs: 30_000 });
    onTestFinished(() => store.close());
    expect(await (await store.openSession()).children('/brokers/topics')).toEqual(['lines']);
  });

  test('millrace cluster copies what kcat writes to three brokers', async () => {
    const overrides = ['--override', 'default.replication.factor=3', '--override', 'min.insync.replicas=3'];
    const args = ['cluster', '--brokers', '3', '--port', '0', ...overrides];
    const cluster = new Program(join(project, 'node_modules/.bin/millrace'), args, { cwd: project });
    onTestFinished(async () => void (await cluster.end('SIGKILL')));
    const ready = /is ready on (\S+)\n/;
    await expect.poll(() => cluster.log).toMatch(ready);
    const kcat = (flags: string[], input?: string) =>
      run('kcat', ['-b', ready.exec(cluster.log)![1]!, '-t', 'lines', ...flags], { input });
    await kcat(['-P', '-X', 'acks=all'], 'in triplicate\n');
    expect((await kcat(['-C', '-e', '-q'])).stdout).toBe('in triplicate\n');
    expect(await cluster.end('SIGTERM')).toBe(0);
    for (const id of [1, 2, 3]) {
      const segment = join(project, `millrace-cluster/broker-${id}/lines-0/00000000000000000000.log`);
      expect(valuesIn(readFileSync(segment))).toEqual(['in triplicate']);
    }
  });

  /** Each batch is sent in one codec to a topic that keeps another, so the broker must read and write all four. */
  function codecRequests() {
    const frame = <A extends Api>(api: A, version: number, request: RequestInputOf<A>) =>
      requestFrame(api.codec(version), (writer) => api.codec(version).encodeRequest(writer, request)).toString(
        'base64',
      );
    const topics = CODECS.map((name) => ({
      name,
      numPartitions: 1,
      replicationFactor: 1,
      configs: [{ name: 'compression.type', value: name }],
    }));
    const topicData = CODECS.map((name, index) => ({
      name,
      partitionData: [{ index: 0, records: makeBatch([name], { codec: CODECS.at(index - 1) }) }],
    }));
    const partitions = [{ partition: 0, partitionMaxBytes: 1000 }];
    return [
      frame(createTopicsApi, 7, { topics }),
      frame(produceApi, 9, { acks: -1, timeoutMs: 30_000, topicData }),
      frame(fetchApi, 12, { topics: CODECS.map((topic) => ({ topic, partitions })) }),
    ];
  }

  const scenario = () => `async () => {
    const cluster = await startCluster();
    const [host, port] = cluster.bootstrapServers[0].split(':');
    const socket = net.connect(Number(port), host);
    const chunks = socket[Symbol.asyncIterator]();
    for (const request of ${JSON.stringify(codecRequests())}) {
      socket.write(Buffer.from(request, 'base64'));
      let reply = Buffer.alloc(0);
      while (reply.length < 4 || reply.length < 4 + reply.readInt32BE(0)) {
        reply = Buffer.concat([reply, (await chunks.next()).value]);
      }
      fs.writeFileSync('last-reply', reply.subarray(4));
    }
    socket.destroy();
    await cluster[Symbol.asyncDispose]();
    await (await startCluster({ brokers: 3 })).close();
    const broker = await startBroker({ settings: { listeners: 'PLAINTEXT://127.0.0.1:0', 'log.dirs': 'data' } });
    await broker.close();
    const settings = { 'zookeeper.connect': '${connectString(zooKeeper.servers, `/${randomUUID()}`)}', listeners: 'PLAINTEXT://127.0.0.1:0' };
    await (await startBroker({ settings: { ...settings, 'log.dirs': fs.mkdtempSync('data-') } })).close();
    await (${CLIENT_SCENARIO})();
    await (${STREAMS_SCENARIO})();
  }`;
  const IMPORTS = `import fs from 'node:fs'; import net from 'node:net';
    import { startBroker } from 'millrace/broker'; import { startCluster } from 'millrace/testing';
    import { Client, ClientError, ItemsError, serdes } from 'millrace';
    import { Streams, StreamsBuilder, StreamsError, TopologyTestDriver } from 'millrace/streams';`;
  const REQUIRES = `const fs = require('node:fs'); const net = require('node:net');
    const { startBroker } = require('millrace/broker'); const { startCluster } = require('millrace/testing');
    const { Client, ClientError, ItemsError, serdes } = require('millrace');
    const { Streams, StreamsBuilder, StreamsError, TopologyTestDriver } = require('millrace/streams');`;

  test.each([
    ['ESM', 'use.mjs', () => `${IMPORTS} await (${scenario()})();`, []],
    ['require', 'use.cjs', () => `${REQUIRES} (${scenario()})();`, []],
    [
      'Jest',
      'use.test.js',
      () => `${REQUIRES} test('codecs', ${scenario()}, 60000);`,
      ['node_modules/jest/bin/jest.js'],
    ],
  ])(
    'the entry points work with every codec, three brokers, ZooKeeper and stores on disk under %s',
    async (_loader, file, source, runner) => {
      for (const name of ['last-reply', 'read', 'streamed']) rmSync(join(project, name), { force: true });
      write(file, source());
      const { stderr } = await node(...runner, file);
      expect(stderr).not.toMatch(/did not exit|WARN|ERROR/);
      expect(readFileSync(join(project, 'read'), 'utf8')).toBe(`none,${CODECS}`);
      expect(JSON.parse(readFileSync(join(project, 'streamed'), 'utf8'))).toEqual({
        counts: [2, 3],
        restoredCount: 0,
        driven: 2,
        argumentError: ['ClientError'],
        topologyError: ['StreamsError'],
      });
      const reader = new Reader(Infinity).reset(readFileSync(join(project, 'last-reply')));
      readResponseHeader(reader, fetchApi.codec(12));
      const { responses } = fetchApi.codec(12).decodeResponse(reader);
      expect(responses.flatMap(({ partitions }) => readBatches(partitions[0]!.records))).toMatchObject(
        CODECS.map((codec) => ({ codec, records: [{ value: codec }] })),
      );
    },
  );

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

  test('importing the client loads no broker code, and no codec', async () => {
    const script = `require('millrace'); console.log(Object.keys(require.cache).join())`;
    const file = join(realpathSync(project), 'node_modules/millrace/dist/client.js');
    expect((await node('--eval', script)).stdout.trim()).toBe(file);
    const sources = Array.from(readFileSync(file, 'utf8').matchAll(/^\/\/ src\/(\w+)\//gm), ([, layer]) => layer);
    expect([...new Set(sources)].sort()).toEqual(['base', 'client', 'entry', 'platform', 'ports', 'protocol', 'rpc']);
  });

  test('a process lives while its client waits for a broker that is down', async () => {
    const script = `
      const { Client } = require('millrace');
      const server = require('node:net').createServer((socket) => socket.destroy()).unref();
      server.listen(0, '127.0.0.1', () => {
        const client = new Client({ bootstrapServers: '127.0.0.1:' + server.address().port });
        client.producer({ maxBlockMs: 500 }).send({ topic: 'a', value: '' }).catch(({ code }) => client.close().then(() => console.log(code)));
      });`;
    expect((await node('--eval', script)).stdout).toBe('TIMED_OUT\n');
  });

  test('nothing but the documented names is exported', async () => {
    const script = `console.log(['', '/broker', '/testing'].flatMap((name) => Object.keys(require('millrace' + name))).join())`;
    expect((await node('--eval', script)).stdout).toBe(
      'Client,ClientError,ItemsError,headerText,outcomesOf,partitionForKey,serdes,startBroker,startCluster\n',
    );
    expect((await node('--eval', `console.log(Object.keys(require('millrace/streams')).join())`)).stdout).toBe(
      'EmitStrategy,JoinWindows,SessionWindows,SlidingWindows,Streams,StreamsBuilder,StreamsError,TimeWindows,TopologyTestDriver,windowedSerde\n',
    );
    await expect(node('--eval', "require('millrace/dist/cli.js')")).rejects.toThrow('ERR_PACKAGE_PATH_NOT_EXPORTED');
  });
});
