import { afterEach, describe, expect, test, vi } from 'vitest';
import { create, describeMetadataStoreContract, ephemeral, set } from '../support/metadata-store-contract';
import { Chance } from './world/chance';
import { Links } from './world/links';
import { Process } from './world/process';
import { StoreClient } from './world/store-client';
import { STORE_HOST, StoreServer } from './world/store-server';
import { Timeline } from './world/timeline';

const SESSION_TIMEOUT_MS = 3000;
const MAX_REQUEST_BYTES = 2000;

let stopTime: (() => Promise<void>) | undefined;
afterEach(() => stopTime?.());

/** Virtual time runs in the background until the test ends. */
function startStore() {
  const timeline = new Timeline();
  const server = new StoreServer(timeline, MAX_REQUEST_BYTES);
  const links = new Links(timeline, new Chance(1), { usualMs: 1, stragglerOdds: 2 ** 32 });
  let isOver = false;
  const running = timeline.run(() => isOver);
  stopTime = () => ((isOver = true), running);
  const process = new Process('broker', timeline);
  const wiring = { process, server, links, sessionTimeoutMs: SESSION_TIMEOUT_MS, onWriteSent: () => undefined };
  return { timeline, server, links, process, store: new StoreClient(wiring) };
}

describeMetadataStoreContract('the simulated store', async () => startStore().store);

describe("the simulated store's faults", () => {
  async function startSession() {
    const parts = startStore();
    const session = await parts.store.openSession();
    await session.write([ephemeral('/live')]);
    return { ...parts, session };
  }

  test('the session of a paused process expires, and the process hears of it only when it goes on', async () => {
    const { timeline, server, process, session } = await startSession();
    const onEnded = vi.fn();
    void session.ended.then(onEnded);
    const resume = process.pause();
    await timeline.sleep(2 * SESSION_TIMEOUT_MS);
    expect(server.read('/live')).toBeUndefined();
    expect(onEnded).not.toHaveBeenCalled();
    resume();
    await session.ended;
  });

  test('a session outlives a short cut, and ends on both sides in a long one', async () => {
    const { timeline, server, links, session } = await startSession();
    const mend = links.cut('broker', STORE_HOST);
    await timeline.sleep(SESSION_TIMEOUT_MS / 2);
    mend();
    expect(await session.read('/live')).toBeDefined();
    links.cut('broker', STORE_HOST);
    await session.ended;
    expect(server.read('/live')).toBeUndefined();
  });

  test('a write of unknown outcome can land after a read has missed it', async () => {
    const { timeline, store, session } = await startSession();
    const write = session.write([create('/late')]);
    store.dropConnections(500);
    await expect(write).rejects.toMatchObject({ fault: 'failed' });
    expect(await session.read('/late')).toBeUndefined();
    await timeline.sleep(500);
    expect(await session.read('/late')).toBeDefined();
  });

  test('a write never lands after a later one of its session', async () => {
    const { timeline, store, session } = await startSession();
    const write = session.write([set('/live', 'first')]);
    store.dropConnections(500);
    await write.catch(() => session.write([set('/live', 'second')]));
    await timeline.sleep(500);
    expect(await session.read('/live')).toMatchObject({ data: 'second' });
  });

  test('a request over the limit is refused', async () => {
    const { session } = await startSession();
    const write = session.write([create('/large', 'x'.repeat(MAX_REQUEST_BYTES))]);
    await expect(write).rejects.toMatchObject({ fault: 'refused' });
  });
});
