import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, openSync, readSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeAll, expect, onTestFailed, onTestFinished, test } from 'vitest';
import { temporaryFolder } from '../../support/temporary-folder';
import { build, buildBundles, millrace } from '../command-line';
import { linesOf, numbered, recordCluster } from './record-cluster';

const kit = recordCluster();
beforeAll(buildBundles);

/** Through a real pipe, which a child's stdout isn't. The command's exit code is the last line of stderr. */
async function pipedToHead(args: string[]) {
  const script = '{ "$@"; echo "exit $?" >&2; } | head -n 2';
  const shell = spawn('sh', ['-c', script, 'sh', process.execPath, join(build, 'cli.js'), ...kit.addressed(args)], {
    detached: true,
  });
  onTestFailed(() => void (shell.exitCode === null && process.kill(-shell.pid!, 'SIGKILL')));
  return { stdout: await text(shell.stdout), stderr: await text(shell.stderr) };
}

test('SIGINT makes console-producer send what lingers, and end', async () => {
  const topic = await kit.newTopic();
  const settings = ['--timeout', '100000', '--command-property', 'batch.num.messages=2'];
  const { child, output, ended } = millrace(
    kit.addressed(['console-producer', '--topic', topic, '--json', ...settings]),
  );
  child.stdin.write('a\nb\nc\n');
  await expect.poll(() => linesOf(output.stdout)).toHaveLength(2);
  child.kill('SIGINT');
  expect(await ended).toMatchObject({ status: 0, stderr: '' });
  expect(await kit.values(topic)).toEqual(['a', 'b', 'c']);
});

test('SIGINT makes console-consumer commit what it has printed, and end', async () => {
  const topic = await kit.newTopic(numbered(20_000, 2), 2);
  const args = ['console-consumer', '--topic', topic, '--from-beginning', '--group', topic];
  const { child, ended } = millrace(kit.addressed(args));
  child.stdout.once('data', () => child.kill('SIGINT'));
  const { status, stdout, stderr } = await ended;
  const count = linesOf(stdout).length;
  expect([status, stderr]).toEqual([0, `Processed a total of ${count} messages\n`]);
  expect(await kit.committedCount(topic)).toBe(count);
});

test('head ends console-consumer, which commits what the pipe took, and export', async () => {
  const topic = await kit.newTopic(numbered(2000).map(({ value }) => ({ value: value.padEnd(1000) })));
  const [consumed, exported] = await Promise.all([
    pipedToHead(['console-consumer', '--topic', topic, '--from-beginning', '--group', topic]),
    pipedToHead(['export', '--topic', topic]),
  ]);
  const count = await kit.committedCount(topic);
  expect(linesOf(consumed.stdout).map((line) => line.trim())).toEqual(['record 0', 'record 1']);
  expect(consumed.stderr).toBe(`Processed a total of ${count} messages\nexit 0\n`);
  expect(count).toBeGreaterThanOrEqual(2);
  expect(count).toBeLessThan(2000);
  expect([linesOf(exported.stdout).length, exported.stderr]).toEqual([2, 'exit 0\n']);
});

/** Both of its ends stay open until the test ends. */
function namedPipe() {
  const path = join(temporaryFolder(), 'pipe');
  execFileSync('mkfifo', [path]);
  const fd = openSync(path, constants.O_RDWR | constants.O_NONBLOCK);
  onTestFinished(() => closeSync(fd));
  /** What it holds now, up to this size. */
  const take = (maxBytes: number) => {
    const bytes = Buffer.alloc(maxBytes);
    return bytes.toString('utf8', 0, readSync(fd, bytes));
  };
  return { path, fd, take };
}

test('one signal ends console-consumer at a stalled pipe, and it commits what the pipe took', async () => {
  // The second record is more than a pipe holds, so its write has stalled once a byte of it is there.
  const topic = await kit.newTopic([{ value: 'a' }, { value: 'b'.repeat(500_000) }]);
  const { path, take } = namedPipe();
  const fd = openSync(path, 'w');
  onTestFinished(() => closeSync(fd));
  const args = kit.addressed(['console-consumer', '--topic', topic, '--from-beginning', '--group', topic]);
  const child = spawn(process.execPath, [join(build, 'cli.js'), ...args], { stdio: ['ignore', fd, 'pipe'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  await expect.poll(() => take(1), { interval: 5 }).toBe('b');
  child.kill('SIGTERM');
  const [stderr, [status]] = await Promise.all([text(child.stderr!), once(child, 'exit')]);
  expect(stderr).toMatch(/^millrace: Can't write the output: .* stalled .*\nProcessed a total of 1 messages\n$/);
  expect([status, await kit.committedCount(topic)]).toEqual([1, 1]);
});

test('an import from a pipe that stays open ends at a bad line', async () => {
  const { path, fd } = namedPipe();
  writeSync(fd, '{"value":"a"}\nbad\n');
  const { ended } = millrace(kit.addressed(['import', '--input', path, '--topic', await kit.newTopic()]));
  expect(await ended).toMatchObject({ status: 1, stderr: expect.stringContaining('1 record was imported before it') });
});

test('one signal ends an export into a stalled named pipe', async () => {
  const topic = await kit.newTopic([{ value: 'x'.repeat(500_000) }]);
  const { path, take } = namedPipe();
  const { child, ended } = millrace(kit.addressed(['export', '--topic', topic, '--output', path]));
  await expect.poll(() => take(1)).toBe('{');
  child.kill('SIGTERM');
  await ended;
  expect(child.signalCode).toBe('SIGTERM');
});
