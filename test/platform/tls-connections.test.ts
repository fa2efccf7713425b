import { createHash, generateKeyPairSync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { connect as connectTls, type ConnectionOptions } from 'node:tls';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { NodeDisk } from '../../src/platform/disk/node-disk';
import { NodeNetwork } from '../../src/platform/network/node-network';
import { decryptInto } from '../../src/platform/network/socket-handle';
import { systemTls } from '../../src/platform/tls/system-tls';
import { silentLogger } from '../../src/ports/logger';
import type { Socket, SocketEvents } from '../../src/ports/network';
import { isTlsRecordStart, type ClientAuth, type Store, type TlsOptions } from '../../src/ports/tls';
import { newAuthority, type Leaf } from '../support/certificates';
import { temporaryFolder } from '../support/temporary-folder';

const MIB = 1024 * 1024;
const LOOPBACK = { host: '127.0.0.1', port: 0, sendBufferBytes: -1, receiveBufferBytes: -1 };
const HELLO = Buffer.from('hello');
const ca = newAuthority();
const stranger = newAuthority('CN=Stranger');
const broker = ca.issue();
const alice = ca.issue({ subject: 'CN=alice,O=Acme', hosts: [] });

const storeOf = (...texts: string[]): Store => ({ parts: texts.map((content) => ({ setting: 'store', content })) });
const holding = (...leaves: Leaf[]) => ({ keyStore: storeOf(...leaves.flatMap(({ key, chain }) => [key, chain])) });
const contextOf = (options: TlsOptions) => systemTls.load({ trustStore: storeOf(ca.certificate), ...options });
const until = (check: () => unknown) => vi.waitFor(check, { timeout: 30_000, interval: 2 });
const digest = (chunks: Buffer[]) => createHash('sha1').update(Buffer.concat(chunks)).digest('hex');

class Heard implements SocketEvents {
  chunks: Buffer[] = [];
  buffers = new Set<Buffer>();
  bytes = 0;
  private end!: (closing: { cause: string | undefined; isRefusal: boolean }) => void;
  closing = new Promise<Parameters<Heard['end']>[0]>((resolve) => (this.end = resolve));
  constructor(private readonly onData?: () => void) {}
  nextReadTarget = () => undefined;
  drained() {}
  received(buffer: Buffer, length: number) {
    this.chunks.push(Buffer.from(buffer.subarray(0, length)));
    this.buffers.add(buffer);
    this.bytes += length;
    this.onData?.();
  }
  closed(cause?: string, isRefusal = false) {
    this.end({ cause, isRefusal });
  }
}

interface Setup extends TlsOptions {
  clientAuth?: ClientAuth;
  tuned?: boolean;
  isPlain?: boolean;
  onData?: (socket: Socket) => void;
}

async function listening({ clientAuth = 'none', tuned = true, isPlain, onData, ...options }: Setup = {}) {
  const network = new NodeNetwork({ tuned, systemCalls: undefined, logger: silentLogger, maxConnections: 100 });
  const failures: string[] = [];
  const accepted: { socket: Socket; heard: Heard }[] = [];
  const tls = {
    context: contextOf({ ...holding(broker), ...options }),
    clientAuth,
    principalOf: (subject: string) => (subject.includes('nobody') ? undefined : `User:${subject}`),
    handshakeFailed: (_peer: unknown, cause: string) => void failures.push(cause),
  };
  const listener = await network.listen({ ...LOOPBACK, tls: isPlain ? undefined : tls }, (socket) => {
    const heard = new Heard(() => onData?.(socket));
    accepted.push({ socket, heard });
    return heard;
  });
  onTestFinished(() => listener.close());
  const dial = (clientOptions: TlsOptions | undefined, host = '127.0.0.1', port = listener.port) => {
    const heard = new Heard();
    const socket = network.connect({ host, port }, heard, undefined, clientOptions && contextOf(clientOptions));
    onTestFinished(() => socket.close());
    socket.send(HELLO, 0, HELLO.length);
    return { socket, heard };
  };
  const greeted = async (index = 0) => {
    await until(() => expect(accepted[index]?.heard.bytes).toBe(HELLO.length));
    return accepted[index]!;
  };
  return { port: listener.port, failures, accepted, dial, greeted };
}

describe.each(['TLSv1.2', 'TLSv1.3'])('over %s', (protocol) => {
  const protocols = [protocol];
  const past = { validFromMs: Date.UTC(2020, 0), expiresAtMs: Date.UTC(2021, 0) };

  test.each([
    ['required', alice, 'User:CN=alice,O=Acme'],
    ['required', ca.intermediate('CN=Team').issue({ subject: 'CN=bob' }), 'User:CN=bob'],
    ['requested', alice, 'User:CN=alice,O=Acme'],
    ['requested', undefined, undefined],
    ['none', stranger.issue(), undefined],
  ] as const)('with client authentication %s a client gets its principal (%#)', async (clientAuth, leaf, principal) => {
    const { dial, greeted, failures } = await listening({ clientAuth, protocols });
    dial(leaf ? holding(leaf) : {});
    expect([(await greeted()).socket.certifiedPrincipal, failures]).toEqual([principal, []]);
  });

  test.each([
    ['from another authority', stranger.issue(), 'does not trust the authority', 'not from a trusted authority'],
    ['that has expired', ca.issue(past), 'has expired', 'expired at 2021-01-01'],
    ['only for servers', ca.issue({ usage: 'server' }), 'refused our certificate', 'lacks the extended key usage'],
    ['with no principal', ca.issue({ subject: 'CN=nobody' }), 'no principal', 'no rule in ssl.principal.mapping'],
  ])('both ends say why a client certificate %s is refused', async (_what, leaf, clientSays, serverSays) => {
    for (const clientAuth of ['required', 'requested'] as const) {
      const { dial, failures, accepted } = await listening({ clientAuth, protocols });
      expect(await dial(holding(leaf)).heard.closing).toEqual({
        cause: expect.stringContaining(clientSays),
        isRefusal: true,
      });
      await accepted[0]!.heard.closing;
      expect([failures, accepted[0]!.heard.bytes]).toEqual([[expect.stringContaining(serverSays)], 0]);
    }
  });

  test('both ends say that a certificate is required', async () => {
    const { dial, failures } = await listening({ clientAuth: 'required', protocols });
    expect(await dial({}).heard.closing).toEqual({ cause: expect.stringMatching(/a certificate/), isRefusal: true });
    await until(() => expect(failures).toEqual([expect.stringContaining('showed no certificate')]));
  });

  test.each([
    ['from another authority', stranger.issue(), '(CN=localhost) is not from a trusted authority'],
    ['that has expired', ca.issue(past), 'expired at 2021-01-01'],
    ['that is not valid yet', ca.issue({ validFromMs: Date.now() + 3_600_000 }), 'not valid yet'],
    ['for another host', ca.issue({ hosts: ['kafka.example'] }), 'is for DNS:kafka.example, not for 127.0.0.1'],
  ])('a server with a certificate %s is refused, and is sent nothing', async (_what, leaf, says) => {
    const { dial, accepted } = await listening({ ...holding(leaf), protocols });
    const { socket, heard } = dial({});
    expect(await heard.closing).toEqual({ cause: expect.stringContaining(says), isRefusal: true });
    await accepted[0]!.heard.closing;
    expect([socket.isConnecting, accepted[0]!.heard.bytes]).toEqual([true, 0]);
  });
});

test.each(['TLS_AES_128_GCM_SHA256', 'TLS_AES_256_GCM_SHA384', 'TLS_CHACHA20_POLY1305_SHA256'])(
  'a refusal can be read under %s',
  async (suite) => {
    const { dial } = await listening({ clientAuth: 'required', cipherSuites: [suite] });
    expect((await dial(holding(stranger.issue())).heard.closing).cause).toContain('unknown ca');
  },
);

test('a server notes a client that left over its certificate', async () => {
  const { dial, failures } = await listening(holding(stranger.issue()));
  dial({});
  await until(() => expect(failures).toEqual([expect.stringContaining('may not trust')]));
});

test('without the check of host names, the authority is still checked', async () => {
  const { dial, greeted } = await listening(holding(ca.issue({ hosts: ['kafka.example'] })));
  dial({ checksHostName: false });
  await greeted();
  const distrusting = dial({ checksHostName: false, trustStore: storeOf(stranger.certificate) });
  expect(await distrusting.heard.closing).toMatchObject({ isRefusal: true });
});

test("as in Java, a trust store may hold an intermediate authority or the peer's own certificate", async () => {
  const team = ca.intermediate('CN=Team');
  const leaf = team.issue();
  const { dial, greeted } = await listening(holding(leaf));
  for (const [index, trusted] of [team, leaf].entries()) {
    dial({ trustStore: storeOf(trusted.certificate) });
    await greeted(index);
  }
});

test('of several keys, a server shows the one for the name that the client asks for', async () => {
  const { dial, greeted } = await listening(
    holding(ca.issue({ hosts: ['127.0.0.1'] }), ca.issue({ hosts: ['localhost'] })),
  );
  dial({}, '127.0.0.1');
  await greeted(0);
  dial({}, 'localhost');
  await greeted(1);
});

describe("a cipher suite is known by Java's name", () => {
  const rsa = ca.issue({ privateKey: generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey });
  test.each([
    'TLS_AES_128_GCM_SHA256',
    'TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384',
    'TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256',
    'TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA384',
    'TLS_DHE_RSA_WITH_AES_128_GCM_SHA256',
    'TLS_RSA_WITH_AES_128_CBC_SHA',
  ])('%s', async (suite) => {
    const { port } = await listening({ ...holding(suite.includes('_RSA') ? rsa : broker), cipherSuites: [suite] });
    const client = connectTls({ port, host: '127.0.0.1', ca: ca.certificate, ciphers: 'HIGH' });
    await once(client, 'secureConnect');
    expect(client.getCipher().standardName).toBe(suite);
    client.destroy();
  });
});

test('both ends say that they share no version', async () => {
  const { dial, failures } = await listening({ protocols: ['TLSv1.3'] });
  const says = expect.stringContaining('ssl.enabled.protocols');
  expect(await dial({ protocols: ['TLSv1.2'] }).heard.closing).toEqual({ cause: says, isRefusal: true });
  await until(() => expect(failures).toEqual([says]));
});

test('plaintext to a TLS port is answered with an alert', async () => {
  const { dial, failures, accepted } = await listening();
  const { heard } = dial(undefined);
  await heard.closing;
  expect(isTlsRecordStart(Buffer.concat(heard.chunks).readInt32BE())).toBe(true);
  expect([failures, accepted[0]!.heard.bytes]).toEqual([[expect.stringContaining('does not speak TLS')], 0]);
});

test('TLS to a plaintext port, or to a closed one, is no refusal: a broker that stops looks the same', async () => {
  const { dial, accepted } = await listening({ isPlain: true, onData: (socket) => socket.close() });
  expect(await dial({}).heard.closing).toEqual({ cause: expect.stringContaining('no TLS'), isRefusal: false });
  expect(isTlsRecordStart(accepted[0]!.heard.chunks[0]!.readInt32BE())).toBe(true);

  const gone = createServer().listen(0, '127.0.0.1');
  await once(gone, 'listening');
  const { port } = gone.address() as AddressInfo;
  await once(gone.close(), 'close');
  expect(await dial({}, '127.0.0.1', port).heard.closing).toEqual({
    cause: expect.stringContaining('ECONNREFUSED'),
    isRefusal: false,
  });
});

test.each([[[]], [[22, 3, 1]]])('a client that stalls after the bytes %j is accepted, then closed', async (bytes) => {
  const { port, accepted, failures } = await listening({ handshakeTimeoutMs: 30 });
  const client = connect(port, '127.0.0.1');
  client.write(Buffer.from(bytes));
  await once(client.resume(), 'close');
  await accepted[0]!.heard.closing;
  expect(failures).toEqual(['the TLS handshake did not finish within 30 ms']);
});

test('a client gives up on a server that stalls', async () => {
  const { dial } = await listening({ isPlain: true });
  const closing = await dial({ handshakeTimeoutMs: 30 }).heard.closing;
  expect(closing).toEqual({ cause: expect.stringContaining('within 30 ms'), isRefusal: false });
});

test('a check of the port is not a failure', async () => {
  const { port, accepted, failures } = await listening();
  await once(connect(port, '127.0.0.1').end().resume(), 'close');
  await accepted[0]!.heard.closing;
  expect(failures).toEqual([]);
});

test('a damaged record closes its connection', async () => {
  const { port, greeted } = await listening();
  const raw = connect(port, '127.0.0.1').on('error', () => {});
  const client = connectTls({ socket: raw, host: '127.0.0.1', ca: ca.certificate }).on('error', () => {});
  onTestFinished(() => void client.destroy());
  client.write(HELLO);
  const { heard } = await greeted();
  raw.write(Buffer.concat([Buffer.from([23, 3, 3, 0, 32]), Buffer.alloc(32)]));
  expect((await heard.closing).cause).toContain('bad record mac');
});

test("a TLS socket whose private fields aren't as expected is left as it is", async () => {
  const { port, greeted } = await listening();
  const onread = { buffer: Buffer.alloc(16), callback: vi.fn(() => true) };
  const client = connectTls({ port, host: '127.0.0.1', ca: ca.certificate, onread } as ConnectionOptions);
  onTestFinished(() => void client.destroy());
  const ours = vi.fn(() => true);
  decryptInto(client, Buffer.alloc(16), ours);
  client.write(HELLO);
  (await greeted()).socket.send(HELLO, 0, HELLO.length);
  await until(() => expect(onread.callback).toHaveBeenCalledWith(HELLO.length, onread.buffer));
  expect(ours).not.toHaveBeenCalled();
});

describe.each([true, false])('tuned: %s', (tuned) => {
  test.each([true, false])('a slow reader gets bytes and regions intact and in order (cached: %s)', async (cached) => {
    const { dial, greeted } = await listening({ tuned });
    const client = dial({});
    const { socket } = await greeted();
    client.socket.pauseReading();
    const content = randomBytes(3 * MIB);
    const file = new NodeDisk().open(`${temporaryFolder()}/segment`, 'create');
    onTestFinished(() => file.close());
    file.writeSync(content, 0, content.length, 0);
    file.isCached = () => cached;
    const reused = Buffer.alloc(50_000);
    const expected = [];
    for (let round = 0; round < 100; round++) {
      socket.send(reused.fill(round), 7, 7 + round * 400);
      const length = round % 25 === 24 ? 2 * MIB : round * 997;
      socket.sendRegion({ file, position: round * 1001, length });
      expected.push(Buffer.alloc(round * 400, round), content.subarray(round * 1001, round * 1001 + length));
    }
    const total = Buffer.concat(expected).length;
    await until(() => expect(socket.backlogBytes).toBeLessThan(total - MIB));
    expect(socket.backlogBytes).toBeGreaterThan(0);
    client.socket.resumeReading();
    await until(() => expect([client.heard.bytes, socket.backlogBytes]).toEqual([total, 0]));
    expect(digest(client.heard.chunks)).toBe(digest(expected));
  });

  test('only the tuned path decrypts into one buffer, at both ends', async () => {
    const { dial, greeted } = await listening({ tuned });
    const client = dial({});
    const server = await greeted();
    const sent = randomBytes(MIB);
    for (const { socket } of [client, server]) socket.send(sent, 0, MIB);
    await until(() => expect([client.heard.bytes, server.heard.bytes]).toEqual([MIB, HELLO.length + MIB]));
    expect([digest(client.heard.chunks), digest(server.heard.chunks)]).toEqual([digest([sent]), digest([HELLO, sent])]);
    expect([client, server].map(({ heard }) => heard.buffers.size === 1)).toEqual([tuned, tuned]);
  });

  test('a paused server stops reading, and then gets all that a client sent before it left', async () => {
    const { port, greeted } = await listening({ tuned });
    const client = connectTls({ port, host: '127.0.0.1', ca: ca.certificate }).on('error', () => {});
    onTestFinished(() => void client.destroy());
    client.write(HELLO);
    const { socket, heard } = await greeted();
    socket.pauseReading();
    const piece = randomBytes(MIB);
    let pieceCount = 0;
    // Each turn would let the server read, so the client's backlog only grows if it doesn't.
    for (; client.writableLength < 8 * MIB && pieceCount < 100; pieceCount++) {
      client.write(piece);
      for (let turn = 0; turn < 20; turn++) await nextTurn();
    }
    expect([client.writableLength >= 8 * MIB, heard.bytes]).toEqual([true, HELLO.length]);
    client.end();
    socket.resumeReading();
    await heard.closing;
    expect(digest(heard.chunks)).toBe(digest([HELLO, ...new Array<Buffer>(pieceCount).fill(piece)]));
  });

  test.each([
    ['in the next turn', setImmediate],
    ['before the next record', queueMicrotask],
  ])('a server that keeps pausing, and resumes %s, gets all in order and none early', async (_, later) => {
    let isPaused = false;
    let earlyCount = 0;
    const onData = (socket: Socket) => {
      if (isPaused) earlyCount++;
      isPaused = true;
      socket.pauseReading();
      later(() => {
        isPaused = false;
        socket.resumeReading();
      });
    };
    const { dial, accepted } = await listening({ tuned, onData });
    const sent = randomBytes(MIB);
    dial({}).socket.send(sent, 0, MIB);
    await until(() => expect(accepted[0]?.heard.bytes).toBe(HELLO.length + MIB));
    expect(digest(accepted[0]!.heard.chunks)).toBe(digest([HELLO, sent]));
    expect(earlyCount).toBe(0);
  });

  test.each([true, false])('replies that are sent just before a close arrive (plaintext: %s)', async (isPlain) => {
    const onData = (socket: Socket) => {
      for (let count = 0; count < 3; count++) socket.send(HELLO, 0, HELLO.length);
      socket.close();
      socket.send(HELLO, 0, 1);
    };
    const { heard } = (await listening({ tuned, isPlain, onData })).dial(isPlain ? undefined : {});
    await heard.closing;
    expect(String(Buffer.concat(heard.chunks))).toBe('hellohellohello');
  });
});
