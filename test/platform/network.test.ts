import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readlinkSync } from 'node:fs';
import { connect, type Socket as Client } from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { NodeDisk } from '../../src/platform/disk/node-disk';
import { NodeNetwork } from '../../src/platform/network/node-network';
import { loadSystemCalls, type SystemCalls } from '../../src/platform/system-calls';
import type { Socket, SocketEvents } from '../../src/ports/network';
import { recordingLogger } from '../support/recording-logger';
import { temporaryFolder } from '../support/temporary-folder';

/** Only Linux has the system calls. There, a missing `koffi` fails these tests. */
const onLinux = process.platform === 'linux';
const MIB = 1024 * 1024;
const LOOPBACK = { host: '127.0.0.1', port: 0, sendBufferBytes: -1, receiveBufferBytes: -1 };
const digest = (chunks: Buffer[]) => createHash('sha1').update(Buffer.concat(chunks)).digest('hex');

async function connectedPair(tuned: boolean, systemCalls: SystemCalls | undefined, options = {}) {
  const logger = recordingLogger();
  const events = {
    nextReadTarget: vi.fn(),
    received: vi.fn(),
    drained: vi.fn(),
    closed: vi.fn(),
  } satisfies SocketEvents;
  let accepted!: (socket: Socket) => void;
  const acceptance = new Promise<Socket>((resolve) => (accepted = resolve));
  const listener = await new NodeNetwork({ tuned, systemCalls, logger, maxConnections: 1 }).listen(
    { ...LOOPBACK, ...options },
    (socket) => {
      accepted(socket);
      return events;
    },
  );
  onTestFinished(() => listener.close());
  const client = connect(listener.port, '127.0.0.1').on('error', () => {});
  onTestFinished(() => void client.destroy());
  return { socket: await acceptance, client, events, listener, logger };
}

function fileOf(content: Buffer, cached: boolean) {
  const file = new NodeDisk().open(`${temporaryFolder()}/segment`, 'create');
  onTestFinished(() => file.close());
  file.writeSync(content, 0, content.length, 0);
  file.isCached = () => cached;
  return file;
}

async function receive(client: Client, length: number) {
  const chunks = [];
  let total = 0;
  for await (const chunk of client) {
    chunks.push(chunk);
    if ((total += chunk.length) >= length) break;
  }
  return chunks;
}

describe.each([
  { name: 'tuned', tuned: true, systemCalls: loadSystemCalls() },
  { name: 'tuned, without system calls', tuned: true, systemCalls: undefined },
  { name: 'portable', tuned: false, systemCalls: undefined },
])('on the $name path', ({ tuned, systemCalls }) => {
  test.each([true, false])('a slow reader gets bytes and regions intact and in order (cached: %s)', async (cached) => {
    const { socket, client, events } = await connectedPair(tuned, systemCalls);
    const content = randomBytes(6 * MIB);
    const file = fileOf(content, cached);
    const reused = Buffer.alloc(50_000);
    const expected = [];
    for (let round = 0; round < 100; round++) {
      socket.send(reused.fill(round), 7, 7 + round * 400);
      const length = round % 25 === 24 ? 5 * MIB : round * 997;
      socket.sendRegion({ file, position: round * 1001, length });
      expected.push(Buffer.alloc(round * 400, round), content.subarray(round * 1001, round * 1001 + length));
    }
    expect(socket.backlogBytes).toBeGreaterThan(0);
    expect(digest(await receive(client, Buffer.concat(expected).length))).toBe(digest(expected));
    await vi.waitFor(() => expect(events.drained).toHaveBeenCalled(), 30_000);
    expect(socket.backlogBytes).toBe(0);
  });

  test.each([true, false])('a client that leaves mid-reply lets go of the file (cached: %s)', async (cached) => {
    const { socket, client, events } = await connectedPair(tuned, systemCalls);
    const file = fileOf(Buffer.alloc(8 * MIB), cached);
    for (let copy = 0; copy < 8; copy++) socket.sendRegion({ file, position: 0, length: 8 * MIB });
    file.close();
    expect(file.size()).toBe(8 * MIB);
    client.destroy();
    await vi.waitFor(() => expect(() => file.size()).toThrow(/is closed/), 30_000);
    await vi.waitFor(() => expect(events.closed).toHaveBeenCalledTimes(1), 30_000);
  });

  test('a region that the file no longer has closes the connection, and says so', async () => {
    const { socket, client } = await connectedPair(tuned, systemCalls);
    const onReadFailure = vi.fn();
    socket.sendRegion({ file: fileOf(Buffer.alloc(100), true), position: 0, length: 200, onReadFailure });
    await once(client.resume(), 'close');
    expect(onReadFailure.mock.calls).toEqual([
      [expect.objectContaining({ message: expect.stringMatching(/ends before/) })],
    ]);
  });

  test('what arrives while reading is paused is delivered once it resumes', async () => {
    const { socket, client, events } = await connectedPair(tuned, systemCalls);
    const sent = randomBytes(MIB);
    const chunks: Buffer[] = [];
    let paused = false;
    events.received.mockImplementation((buffer, length) => {
      chunks.push(paused ? Buffer.from('while paused') : Buffer.from(buffer.subarray(0, length)));
      paused = true;
      socket.pauseReading();
      setImmediate(() => {
        paused = false;
        socket.resumeReading();
      });
    });
    client.end(sent);
    await vi.waitFor(() => expect(events.closed).toHaveBeenCalled(), 30_000);
    expect(digest(chunks)).toBe(digest([sent]));
  });
});

test('the tuned path reads into the target that it is given', async () => {
  const { client, events } = await connectedPair(true, undefined);
  const target = Buffer.alloc(5);
  events.nextReadTarget.mockReturnValue(target);
  client.write('first');
  await vi.waitFor(() => expect(events.received).toHaveBeenCalledTimes(1), 30_000);
  client.write('again');
  await vi.waitFor(() => expect(events.received).toHaveBeenCalledTimes(2), 30_000);
  expect(String(target)).toBe('again');
});

test.runIf(onLinux)('a cached region goes out by sendfile, and a cold one by sendfile off the loop', async () => {
  const systemCalls = loadSystemCalls()!;
  const [onLoop, offLoop] = [vi.spyOn(systemCalls, 'sendfile'), vi.spyOn(systemCalls, 'sendfileOffLoop')];
  const { socket, client, listener } = await connectedPair(true, systemCalls);
  const files = [fileOf(Buffer.from('warm'), true), fileOf(Buffer.from('cold'), false)];
  const copies = files.flatMap((file) => [vi.spyOn(file, 'read'), vi.spyOn(file, 'readSync')]);
  for (const file of files) socket.sendRegion({ file, position: 0, length: 4 });
  expect(String(Buffer.concat(await receive(client, 8)))).toBe('warmcold');
  expect([onLoop, offLoop, ...copies].map((spy) => spy.mock.calls.length)).toEqual([1, 1, 0, 0, 0, 0]);
  expect(listener.dataPath).toBe('tuned');
});

const sizes = { sendBufferBytes: 8192, receiveBufferBytes: 16_384 };

test('socket buffer sizes that the path cannot set get one warning', async () => {
  const portable = await connectedPair(false, undefined, sizes);
  expect(portable.logger.entries).toMatchObject([{ level: 'warn', message: expect.stringContaining('buffer.bytes') }]);
});

test.runIf(onLinux)('socket buffer sizes take effect on the tuned path', async () => {
  const { socket, logger } = await connectedPair(true, loadSystemCalls(), sizes);
  // With the system's own size, loopback takes a megabyte at once.
  socket.send(Buffer.alloc(MIB), 0, MIB);
  expect(socket.backlogBytes).toBeGreaterThan(MIB / 2);
  expect(logger.entries).toEqual([]);
});

test('a port in use is refused in one line that says what to do', async () => {
  const { listener } = await connectedPair(true, undefined);
  const network = new NodeNetwork({
    tuned: true,
    systemCalls: undefined,
    logger: recordingLogger(),
    maxConnections: 1,
  });
  await expect(network.listen({ ...LOOPBACK, port: listener.port }, vi.fn())).rejects.toMatchObject({
    code: 'LISTEN_FAILED',
    message: `Can't listen on 127.0.0.1:${listener.port}: the port is in use. Stop the program that has it, or choose another port in "listeners".`,
  });
});

test.runIf(onLinux)('a file keeps its descriptor while sendfile uses it off the loop', async () => {
  const systemCalls = loadSystemCalls()!;
  const offLoop = vi.spyOn(systemCalls, 'sendfileOffLoop').mockImplementation(() => {});
  const { socket } = await connectedPair(true, systemCalls);
  const [folder, disk] = [temporaryFolder(), new NodeDisk(undefined, { maxKeptFiles: 1 })];
  const file = disk.open(`${folder}/cold`, 'create');
  onTestFinished(() => file.close());
  socket.sendRegion({ file, position: 0, length: 4 });
  const [duplicate, source, , , done] = offLoop.mock.calls[0]!;
  disk.open(`${folder}/wants-a-descriptor`, 'create').close();
  expect(readlinkSync(`/proc/self/fd/${source}`)).toMatch(/cold$/);
  expect(duplicate).not.toBe(socket.descriptor);
  socket.close();
  done(0);
});

test('the memory of a backlog counts its bytes and not its file regions, and falls to nothing', async () => {
  const { socket, client, events } = await connectedPair(true, loadSystemCalls());
  const length = 16 * 1024 * 1024;
  const file = fileOf(Buffer.alloc(length), true);
  socket.sendRegion({ file, position: 0, length });
  for (let count = 0; count < 1000; count++) socket.send(Buffer.alloc(10), 0, 10);
  expect(socket.backlogBytes).toBeGreaterThan(1_000_000);
  expect(socket.bufferedBytes).toBeLessThan(500_000);
  socket.send(Buffer.alloc(1_000_000), 0, 1_000_000);
  expect(socket.bufferedBytes).toBeGreaterThan(1_000_000);
  client.resume();
  await vi.waitFor(() => expect(events.drained).toHaveBeenCalled(), 10_000);
  expect(socket.bufferedBytes).toBe(0);
});

test('a listener that leaves room lets another have the last descriptors', async () => {
  const network = new NodeNetwork({
    tuned: true,
    systemCalls: undefined,
    logger: recordingLogger(),
    maxConnections: 16,
  });
  const greet = (socket: Socket) => {
    socket.send(Buffer.of(1), 0, 1);
    return { nextReadTarget: () => undefined, received: vi.fn(), drained: vi.fn(), closed: vi.fn() };
  };
  const clients = await network.listen({ ...LOOPBACK, leavesRoom: true }, greet);
  const brokers = await network.listen(LOOPBACK, greet);
  onTestFinished(() => clients.close().then(() => brokers.close()));
  const admitted: boolean[] = [];
  for (const { port } of [...new Array<typeof clients>(16).fill(clients), brokers]) {
    const client = connect(port, '127.0.0.1').on('error', () => {});
    admitted.push(
      await new Promise((resolve) => client.on('data', () => resolve(true)).on('close', () => resolve(false))),
    );
  }
  expect(admitted.slice(-3)).toEqual([true, false, true]);
});

test('without sendfile, a crowd of readers holds little memory each, and all get their bytes', async () => {
  const network = new NodeNetwork({
    tuned: false,
    systemCalls: undefined,
    logger: recordingLogger(),
    maxConnections: 200,
  });
  const sockets: Socket[] = [];
  const listener = await network.listen(LOOPBACK, (socket) => {
    sockets.push(socket);
    return { nextReadTarget: () => undefined, received: vi.fn(), drained: vi.fn(), closed: vi.fn() };
  });
  onTestFinished(() => listener.close());
  const clients = Array.from({ length: 100 }, () => connect(listener.port, '127.0.0.1').on('error', () => {}));
  const lone = connect(listener.port, '127.0.0.1').on('error', () => {});
  await vi.waitFor(() => expect(sockets).toHaveLength(101), 30_000);
  const [loneSocket] = sockets.splice(
    sockets.findIndex(({ remotePort }) => remotePort === lone.localPort),
    1,
  );
  const content = randomBytes(400_000);
  const file = fileOf(content, true);
  for (const socket of sockets) socket.sendRegion({ file, position: 0, length: 300_000 });
  expect(sockets.reduce((sum, { bufferedBytes }) => sum + bufferedBytes!, 0)).toBeLessThan(11 * MIB);
  for (const socket of sockets) {
    socket.sendRegion({ file, position: 300_000, length: 60_000 });
    socket.send(content, 360_000, content.length);
  }
  const received = await Promise.all(clients.map((client) => receive(client, content.length)));
  expect(received.filter((chunks) => !Buffer.concat(chunks, content.length).equals(content))).toHaveLength(0);

  await vi.waitFor(() => expect(sockets.filter(({ bufferedBytes }) => bufferedBytes! > 0)).toHaveLength(0), 30_000);
  loneSocket.sendRegion({ file, position: 0, length: 300_000 });
  expect(loneSocket.bufferedBytes).toBeGreaterThan(256 * 1024);
});

test('without sendfile, only a reader that has shown itself fast is given large pieces', async () => {
  // So that no write seems to wait, however busy the machine is.
  const now = vi.spyOn(performance, 'now').mockReturnValue(0);
  const { socket, client } = await connectedPair(false, undefined);
  const file = fileOf(Buffer.alloc(MIB), true);
  client.resume();
  const pieceBytesAfter = async (mebibytes: number, whileSending = () => {}) => {
    for (let count = 0; count < mebibytes; count++) socket.sendRegion({ file, position: 0, length: MIB });
    await vi.waitFor(() => expect(socket.backlogBytes).toBe(0), 30_000);
    socket.sendRegion({ file, position: 0, length: MIB });
    whileSending();
    return 2 ** Math.floor(Math.log2(socket.bufferedBytes!));
  };
  expect(await pieceBytesAfter(8)).toBe(MIB / 4);
  expect(await pieceBytesAfter(8, () => void now.mockReturnValue(1000))).toBe(MIB);
  expect(await pieceBytesAfter(0)).toBe(MIB / 4);
});
