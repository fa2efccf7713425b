import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { ZooKeeperStore } from '../../../src/platform/zookeeper/zookeeper-store';
import { create, ephemeral, set } from '../../support/metadata-store-contract';
import { LOOPBACK } from '../peers/loopback';
import { Program } from '../peers/program';
import { startZooKeeper, type ZooKeeperEnsemble } from '../peers/zookeeper';
import { FaultProxy } from './fault-proxy';
import { LONG_SESSION_MS, newChroot, openSession, SHORT_SESSION_MS } from './test-stores';

let zooKeeper: ZooKeeperEnsemble | undefined;
let port: number;

beforeAll(async () => {
  zooKeeper = await startZooKeeper();
  port = zooKeeper.servers[0]!.port;
  // A cold JVM's first requests could outlast a short session's patience.
  const store = new ZooKeeperStore({ connectString: `${LOOPBACK}:${port}/tests`, sessionTimeoutMs: LONG_SESSION_MS });
  await store.openSession();
  await store.close();
});
afterAll(() => zooKeeper?.close());

/** A session behind a proxy, and another that no fault touches. */
async function twoSessions(sessionTimeoutMs = LONG_SESSION_MS, chroot = newChroot()) {
  const direct = await openSession(`${LOOPBACK}:${port}${chroot}`);
  const proxy = await FaultProxy.before(port);
  return { direct, proxy, chroot, session: await openSession(proxy.address + chroot, { sessionTimeoutMs }) };
}

describe('a lost connection', () => {
  const unknownOutcome = { fault: 'failed', message: expect.stringContaining('outcome is unknown') };

  test('a write whose reply is lost has an unknown outcome, is not repeated, and can be read back', async () => {
    const { direct, proxy, session } = await twoSessions();
    await session.write([ephemeral('/a')]);
    proxy.dropsReplies = true;
    const write = session.write([set('/a', 'landed')]);
    await expect.poll(() => direct.read('/a')).toMatchObject({ data: 'landed' });
    proxy.heal();
    await expect(write).rejects.toMatchObject(unknownOutcome);
    expect(await session.read('/a')).toMatchObject({ data: 'landed', version: 1 });
  });

  test('a write that never arrived has an unknown outcome too, while a read is sent again', async () => {
    const { proxy, session } = await twoSessions();
    await session.write([create('/a', 'old')]);
    proxy.dropsRequests = true;
    proxy.requestBytes = 0;
    const write = session.write([set('/a', 'lost')]);
    const read = session.read('/a');
    await expect.poll(() => proxy.requestBytes).toBeGreaterThan(0);
    proxy.heal();
    await expect(write).rejects.toMatchObject(unknownOutcome);
    expect(await read).toMatchObject({ data: 'old', version: 0 });
  });

  test('an error code that the library lacks costs only the connection', async () => {
    const { proxy, session } = await twoSessions();
    const sessionMoved = -118;
    proxy.nextErrorCode = sessionMoved;
    await expect(session.write([create('/a')])).rejects.toMatchObject(unknownOutcome);
    expect(await session.read('/a')).toBeDefined();
  });

  test('a watch tells of a change whose event was lost, and goes on', async () => {
    const { direct, proxy, session } = await twoSessions();
    const onChange = vi.fn();
    await session.watch('/a', onChange);
    proxy.silence();
    await direct.write([create('/a')]);
    proxy.heal();
    await expect.poll(() => onChange).toHaveBeenCalled();
    await session.read('/a');
    onChange.mockClear();
    await direct.write([create('/a/x')]);
    await expect.poll(() => onChange).toHaveBeenCalled();
  });
});

describe('the end of a session', () => {
  test('a session that the server expired ends, and its ephemeral node can be made again', async () => {
    const { direct, proxy, session } = await twoSessions(SHORT_SESSION_MS);
    await session.write([ephemeral('/me')]);
    proxy.silence();
    await expect.poll(() => direct.read('/me')).toBeUndefined();
    proxy.heal();
    await session.ended;
    await expect(session.write([create('/late')])).rejects.toMatchObject({
      fault: 'closed',
      message: expect.stringContaining('expired'),
    });
    await direct.write([ephemeral('/me')]);
  });

  test('a frozen server is noticed: the write under way is unknown, and the session ends', async () => {
    const session = await openSession(`${LOOPBACK}:${port}${newChroot()}`, { sessionTimeoutMs: SHORT_SESSION_MS });
    const { child } = zooKeeper!.servers[0]!.program;
    onTestFinished(() => void child.kill('SIGCONT'));
    child.kill('SIGSTOP');
    // The signal takes a moment to stop every thread.
    const writeUntilRejected = async () => {
      while (true) await session.write([set('/', 'x')]);
    };
    await expect(writeUntilRejected()).rejects.toMatchObject({ fault: 'failed' });
    await expect(session.write([create('/unsent')])).rejects.toMatchObject({
      fault: 'closed',
      message: expect.stringContaining(`No ZooKeeper server answered for ${SHORT_SESSION_MS} ms`),
    });
    await session.ended;
  });

  test('opening fails, naming a server, when none answers', async () => {
    const proxy = await FaultProxy.before(port);
    proxy.hangsUpAtOnce = true;
    await expect(openSession(proxy.address, { sessionTimeoutMs: 500 })).rejects.toMatchObject({
      fault: 'closed',
      message: expect.stringContaining(proxy.address),
    });
  });
});

describe('the watchdog', () => {
  test('an idle session leaves a server that has gone silent in time to keep its nodes', async () => {
    const chroot = newChroot();
    const proxies = [await FaultProxy.before(port), await FaultProxy.before(port)];
    const connectString = proxies.map(({ address }) => address).join() + chroot;
    const session = await openSession(connectString, { sessionTimeoutMs: 2 * SHORT_SESSION_MS });
    await session.write([ephemeral('/me')]);
    const spare = proxies.find(({ isInUse }) => !isInUse)!;
    proxies.find(({ isInUse }) => isInUse)!.silence();
    await expect.poll(() => spare.isInUse).toBe(true);
    expect(await session.read('/me')).toBeDefined();
  });

  test('an idle session, and one that only hears watch events, keep their connections', async () => {
    const idle = await twoSessions(SHORT_SESSION_MS);
    const { chroot, direct } = idle;
    const watcher = await twoSessions(SHORT_SESSION_MS, chroot);
    const onChange = vi.fn();
    await idle.session.write([ephemeral('/idle')]);
    await watcher.session.write([ephemeral('/watcher'), create('/busy')]);
    await watcher.session.watch('/busy', onChange);

    // The expiry of a longer session shows that the server would have expired these by now.
    const doomed = await twoSessions(1.5 * SHORT_SESSION_MS, chroot);
    await doomed.session.write([ephemeral('/doomed')]);
    doomed.proxy.silence();
    while (await direct.read('/doomed')) await direct.write([set('/busy', 'x')]);

    expect((await direct.children('/')).sort()).toEqual(['busy', 'idle', 'watcher']);
    expect(onChange.mock.calls.length).toBeGreaterThan(10);
    expect([idle.proxy.connectionCount, watcher.proxy.connectionCount]).toEqual([1, 1]);
  });
});

describe('closing leaves no socket or timer', () => {
  const script = fileURLToPath(new URL('close-on-request.ts', import.meta.url));
  type Step = (proxy: FaultProxy, program: Program) => unknown;
  const opened: Step = (_, program) => expect.poll(() => program.log).toMatch(/^open$/m);
  const dialled =
    (count: number): Step =>
    (proxy) =>
      expect.poll(() => proxy.connectionCount).toBeGreaterThanOrEqual(count);
  const silence: Step = (proxy) => proxy.silence();
  const hangUp: Step = (proxy) => {
    proxy.hangsUpAtOnce = true;
    proxy.cut();
  };

  test.each<[string, number, Step[]]>([
    ['when connected', LONG_SESSION_MS, [opened]],
    ['during the first handshake', LONG_SESSION_MS, [silence, dialled(1)]],
    ['between attempts to reconnect', LONG_SESSION_MS, [opened, hangUp, dialled(3)]],
    ['when the server does not answer the close', SHORT_SESSION_MS, [opened, silence]],
  ])('%s', async (_, sessionTimeoutMs, steps) => {
    const proxy = await FaultProxy.before(port);
    const program = new Program(process.execPath, ['--import', 'tsx', script, proxy.address, String(sessionTimeoutMs)]);
    onTestFinished(async () => void (await program.end('SIGKILL')));
    for (const step of steps) await step(proxy, program);
    program.child.stdin.end();
    expect(await program.ended).toBe(0);
    expect(program.log).toContain('left: []');
  });
});
