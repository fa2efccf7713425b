import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { NodeNetwork } from '../../src/platform/network/node-network';
import { defineApi, type RequestOf } from '../../src/protocol/schema/api';
import { int8, records } from '../../src/protocol/schema/fields';
import type { Exchange } from '../../src/rpc/route';
import { RpcClient, RpcFailure } from '../../src/rpc/rpc-client';
import { RpcServer } from '../../src/rpc/rpc-server';
import { FakeClock } from '../support/fake-clock';
import { recordingLogger } from '../support/recording-logger';

const MIB = 1024 * 1024;
const TIMEOUT_MS = 5000;
const LOOPBACK = { host: '127.0.0.1', port: 0, sendBufferBytes: -1, receiveBufferBytes: -1 };
const echoApi = defineApi({
  key: 1,
  name: 'Echo',
  minVersion: 0,
  maxVersion: 0,
  firstFlexibleVersion: 0,
  request: { payload: records(), small: int8() },
  response: { payload: records() },
});
type Handler = (request: RequestOf<typeof echoApi>, exchange: Exchange<typeof echoApi>) => void;
const echo: Handler = (request, exchange) => exchange.reply(request);

describe.each([
  ['tuned', true],
  ['portable', false],
])('on the %s path', (_, tuned) => {
  function clientOf(port: number) {
    const clock = new FakeClock();
    const network = new NodeNetwork({ tuned, systemCalls: undefined, logger: recordingLogger(), maxConnections: 9 });
    const options = { clientId: 'caller', maxResponseBytes: 8 * MIB };
    const client = new RpcClient({ host: '127.0.0.1', port }, options, { network, clock });
    onTestFinished(() => client.close());
    const ask = (payload: Buffer | string = 'hello') =>
      client.request(echoApi, 0, { payload: Buffer.from(payload) }, TIMEOUT_MS);
    return { client, clock, ask };
  }

  async function serve(handle: Handler) {
    const logger = recordingLogger();
    const limits = { maxRequestBytes: 16 * MIB, maxIdleMs: Infinity };
    const serverClock = new FakeClock();
    const server = new RpcServer([{ api: echoApi, handle }], limits, { clock: serverClock, logger });
    server.serve();
    const network = new NodeNetwork({ tuned, systemCalls: undefined, logger, maxConnections: 9 });
    const listener = await network.listen(LOOPBACK, (socket) => server.accept(socket, 'PLAINTEXT'));
    onTestFinished(() => listener.close());
    return { ...clientOf(listener.port), listener, server, serverClock };
  }

  async function serveBytes(replyHex: string) {
    const server = createServer((socket: Socket) => {
      socket.on('error', () => {}).once('data', () => socket.write(Buffer.from(replyHex, 'hex')));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    return clientOf((server.address() as AddressInfo).port);
  }

  test('calls made at once each get their own reply, which outlives the read', async () => {
    const handle = vi.fn(echo);
    const { ask, clock } = await serve(handle);
    const payloads = [10, 3 * MIB, 0, 200_000, 7, MIB].map((length) => randomBytes(length));

    const replies = await Promise.all(payloads.map(ask));

    expect(replies.map((reply, index) => 'payload' in reply && reply.payload!.equals(payloads[index]))).toEqual(
      payloads.map(() => true),
    );
    expect(handle.mock.calls[0][1].clientId).toBe('caller');
    expect(clock.pendingTimers).toBe(0);
  });

  test('a callback may make the next call', async () => {
    const { client } = await serve(echo);
    const seen: string[] = [];
    const call = (): void =>
      client.call(echoApi, 0, { payload: Buffer.from(`${seen.length}`) }, TIMEOUT_MS, (reply) => {
        if (seen.push(String('payload' in reply && reply.payload)) < 3) call();
      });

    call();

    await expect.poll(() => seen).toEqual(['0', '1', '2']);
  });

  test('a timeout fails the calls behind it, and the next call connects again', async () => {
    const handle = vi.fn(echo).mockImplementationOnce(() => {});
    const { ask, clock } = await serve(handle);
    const calls = [ask(), ask()];
    await expect.poll(() => handle).toHaveBeenCalled();

    await clock.advance(TIMEOUT_MS);

    const failure = new RpcFailure('no reply came within 5000 ms', true);
    expect(await Promise.all(calls)).toEqual([failure, failure]);
    expect(await ask('again')).toEqual({ payload: Buffer.from('again') });
  });

  test('a request counts as sent when the server hangs up, and as unsent when it never accepted', async () => {
    const { ask, listener } = await serve((_, exchange) => exchange.hangUp('told to'));
    expect(await ask()).toMatchObject({ wasSent: true });

    await listener.close();

    expect(await ask()).toEqual(new RpcFailure(`connect ECONNREFUSED 127.0.0.1:${listener.port}`, false));
  });

  test('an address with an impossible port is a failure, not an exception', async () => {
    expect(await clientOf(-1).ask()).toEqual(new RpcFailure(expect.stringContaining('-1') as string, false));
  });

  test('closing fails the calls in flight and all later ones', async () => {
    const { client, ask } = await serve(() => {});
    const inFlight = ask();

    client.close();

    expect(await inFlight).toMatchObject({ reason: 'the client was closed' });
    expect(await ask()).toEqual(new RpcFailure('the client was closed', false));
  });

  test('a request with no form on the wire is refused unsent, and the connection carries on', async () => {
    const { client, ask } = await serve(echo);

    const refused = await client.request(echoApi, 0, { small: 1000 }, TIMEOUT_MS);

    expect(refused).toEqual(new RpcFailure(expect.stringContaining("can't be encoded") as string, false, true));
    expect(await ask('next')).toEqual({ payload: Buffer.from('next') });
  });

  test('a server that closes once all is answered loses no reply', async () => {
    const handle = vi.fn<Handler>();
    const { ask, server, serverClock } = await serve(handle);
    const reply = ask();
    await expect.poll(() => handle).toHaveBeenCalled();
    const close = vi.fn(() => server.close());

    void server.whenAnswered().then(close);
    await serverClock.advance(100);
    handle.mock.calls[0][1].reply({ payload: Buffer.from('late') });
    await expect.poll(() => serverClock.advance(100).then(() => close)).toHaveBeenCalled();

    expect(await reply).toEqual({ payload: Buffer.from('late') });
  });

  test('calls past the limit are refused unsent', async () => {
    const { ask } = await serve(() => {});
    for (let count = 0; count < 1024; count++) void ask();

    expect(await ask()).toEqual(new RpcFailure('1024 calls are waiting already', false));
  });

  test.each([
    ['is too large', '7fffffff', 'a reply claims 2147483647 bytes'],
    ['answers another request', '00000007' + '00000009' + '000100', 'it answers another request'],
    ['is cut short', '00000006' + '00000000' + '0009', 'malformed reply'],
  ])('a reply that %s fails the call', async (_, replyHex, reason) => {
    const { ask } = await serveBytes(replyHex);

    expect(await ask()).toEqual(new RpcFailure(expect.stringContaining(reason) as string, true));
  });
});
