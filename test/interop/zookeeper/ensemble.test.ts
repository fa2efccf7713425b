import { expect, onTestFinished, test, vi } from 'vitest';
import { create, ephemeral, set } from '../../support/metadata-store-contract';
import { LOOPBACK } from '../peers/loopback';
import { modeOf, startZooKeeper } from '../peers/zookeeper';
import { FaultProxy } from './fault-proxy';
import { newChroot, openSession } from './test-stores';

test.each(['leader', 'follower'])(
  'a session keeps its nodes, watches and user when its server, the %s of three, is killed',
  async (mode) => {
    const { servers, close } = await startZooKeeper(3);
    onTestFinished(close);
    const modes = await Promise.all(servers.map(({ port }) => modeOf(port)));
    const victim = servers[modes.indexOf(mode)]!;
    const survivors = servers.filter((server) => server !== victim);
    const chroot = newChroot();
    const credentials = { username: 'millrace', password: 'secret' };

    // The other servers are out of reach at first, so the session starts on the victim.
    const proxies = await Promise.all(survivors.map(({ port }) => FaultProxy.before(port)));
    for (const proxy of proxies) proxy.hangsUpAtOnce = true;
    const addresses = [`${LOOPBACK}:${victim.port}`, ...proxies.map(({ address }) => address)];
    const session = await openSession(addresses.join() + chroot, { credentials });
    const onChange = vi.fn();
    await session.write([ephemeral('/me'), create('/a', 'before')]);
    await session.watch('/a', onChange);
    const me = await session.read('/me');

    await victim.program.end('SIGKILL');
    // Else the session could reach a survivor that has yet to notice the leader's death, and lose it again.
    const survivorModes = () => Promise.all(survivors.map(({ port }) => modeOf(port)));
    await expect.poll(async () => (await survivorModes()).sort()).toEqual(['follower', 'leader']);
    for (const proxy of proxies) proxy.heal();
    expect(await session.read('/me')).toEqual(me);
    await session.write([set('/a', 'after', 0)]);

    const other = await openSession(survivors.map(({ port }) => `${LOOPBACK}:${port}`).join() + chroot, {
      credentials,
    });
    onChange.mockClear();
    await other.write([set('/a', 'watched', 1)]);
    await expect.poll(() => onChange).toHaveBeenCalled();
    await session.close();
    await expect.poll(() => other.read('/me')).toBeUndefined();
  },
);
