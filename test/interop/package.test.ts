import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { PROJECT_ROOT } from '../../scripts/bundle';
import { ZooKeeperStore } from '../../src/platform/zookeeper/zookeeper-store';
import { valuesIn } from '../support/batches';
import { expectToServeConsole, expectToServeKcat, npm, startCommand } from './package/commands';
import { testDeclarations } from './package/declarations';
import { describeExampleProjects } from './package/examples';
import { testLibrary } from './package/library';
import { Program, run } from './peers/program';
import { connectString, startZooKeeper, type ZooKeeperEnsemble } from './peers/zookeeper';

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

  testLibrary(() => ({ project, zooKeeper }));
  testDeclarations(() => project);
});
