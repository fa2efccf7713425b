import { Broker } from '../../../src/broker/broker';
import type { Settings } from '../../../src/entry/broker-options';
import { EmbeddedStore } from '../../../src/metadata/embedded/embedded-store';
import { systemCompression } from '../../../src/platform/compression/compression';
import { systemCrypto } from '../../../src/platform/crypto';
import { MemoryDisk } from '../../../src/platform/disk/memory-disk';
import { nodeHost } from '../../../src/platform/node-host';
import type { Compression } from '../../../src/ports/compression';
import type { Crypto } from '../../../src/ports/crypto';
import { silentLogger } from '../../../src/ports/logger';
import type { Network, Socket, SocketEvents } from '../../../src/ports/network';
import { readResponseHeader, writeRequestHeader } from '../../../src/protocol/headers';
import type { Codec } from '../../../src/protocol/schema/api';
import { Reader } from '../../../src/protocol/wire/reader';
import { Writer } from '../../../src/protocol/wire/writer';
import type { Chance } from '../../simulator/world/chance';
import { brokerSettings } from '../../support/broker-settings';
import { FakeClock, settle } from '../../support/fake-clock';
import { demand, MIB } from '../target';

/** Turns of the event loop that a request gets before time moves on. */
const TURNS = 12;
/** A broker sets a sixteenth of it aside, which takes time. */
const DISK_BYTES = 2 * MIB;
const TIME_STEPS_MS = [0, 10, 500, 5000, 60_000];

export function sized(bytes: Buffer) {
  const frame = Buffer.concat([Buffer.alloc(4), bytes]);
  frame.writeInt32BE(bytes.length);
  return frame;
}

/** Without its size. */
export function requestBytes(codec: Codec, request: object, correlationId = 1) {
  const writer = new Writer();
  writeRequestHeader(writer, codec, correlationId, 'fuzz');
  codec.encodeRequest(writer, request as never);
  return writer.buffer.subarray(0, writer.length);
}

export function decodeReply(frame: Buffer, codec: Codec) {
  const reader = new Reader(Infinity).reset(frame);
  readResponseHeader(reader, codec);
  const reply = codec.decodeResponse(reader);
  demand(reader.remaining === 0, `${reader.remaining} bytes follow the reply`);
  return reply;
}

/** Repeatable, and without PBKDF2's deliberate slowness. */
export const quickCrypto = (chance: Chance): Crypto => ({
  ...systemCrypto,
  secretBytes: (count) => chance.bytes(count),
  stretch: async (hash, password, salt) => systemCrypto.hmac(hash, password, salt),
});

/** One end of a connection, whose other end is the fuzzer. */
export class Wire implements Socket {
  readonly remoteHost = '127.0.0.1';
  readonly remotePort = 1;
  readonly localHost = '127.0.0.1';
  readonly isConnecting = false;
  readonly backlogBytes = 0;
  isClosed = false;
  events!: SocketEvents;
  private sent = Buffer.alloc(0);

  /** In one piece or in several, each of which is overwritten afterwards, as a socket's buffer is. */
  feed(bytes: Buffer, chance: Chance) {
    for (let at = 0; at < bytes.length && !this.isClosed;) {
      const wanted = chance.oneIn(4) ? chance.spread(1, bytes.length) : bytes.length;
      const buffer = this.events.nextReadTarget() ?? Buffer.allocUnsafe(wanted);
      const length = bytes.copy(buffer, 0, at, Math.min(bytes.length, at + wanted));
      const isOwn = buffer.length === wanted;
      this.events.received(buffer, length);
      if (isOwn) buffer.fill(0xee);
      at += length;
    }
  }

  get hasFrame() {
    return this.sent.length >= 4 && this.sent.length >= 4 + this.sent.readInt32BE(0);
  }

  takeFrame() {
    if (!this.hasFrame) return undefined;
    const frame = this.sent.subarray(4, 4 + this.sent.readInt32BE(0));
    this.sent = this.sent.subarray(4 + frame.length);
    return frame;
  }

  send(buffer: Buffer, start: number, end: number) {
    if (!this.isClosed) this.sent = Buffer.concat([this.sent, buffer.subarray(start, end)]);
  }

  sendRegion({ file, position, length }: Parameters<Socket['sendRegion']>[0]) {
    const bytes = Buffer.alloc(length);
    this.send(bytes, 0, file.readSync(bytes, 0, length, position));
  }

  pauseReading() {}
  resumeReading() {}

  close() {
    if (this.isClosed) return;
    this.isClosed = true;
    queueMicrotask(() => this.events.closed());
  }
}

/** A whole broker on a fake clock, disk and network. Its store counts as shared, so it serves the brokers' own APIs too. */
export async function startWiredBroker(settings: Settings, chance: Chance) {
  const clock = new FakeClock();
  const errors: string[] = [];
  const logger = { ...silentLogger, error: (...entry: unknown[]) => void errors.push(JSON.stringify(entry)) };
  let accept!: (socket: Socket) => SocketEvents;
  const network: Network = {
    connect() {
      throw new Error('A lone broker connects to nobody');
    },
    async listen(_options, onAccept) {
      accept = onAccept;
      return { port: 9092, dataPath: 'fake', close: async () => undefined };
    },
  };
  const jobs = new Set<Promise<unknown>>();
  const tracked = <T>(job: Promise<T>) => (jobs.add(job), job.finally(() => jobs.delete(job)));
  const compression: Compression = {
    codec(name) {
      const codec = systemCompression.codec(name);
      return {
        decompressSync: codec.decompressSync,
        decompress: (...input) => tracked(codec.decompress(...input)),
        compress: (...input) => tracked(codec.compress(...input)),
      };
    },
  };
  const fakes = {
    clock,
    disk: new MemoryDisk(clock, DISK_BYTES),
    random: chance.fork(),
    crypto: quickCrypto(chance.fork()),
  };
  const host = { ...nodeHost({ logger, dataPath: 'portable' }), ...fakes, network, compression };
  const store = new EmbeddedStore();
  const broker = await Broker.start(brokerSettings({ 'log.dirs': '/data', ...settings }), host, {
    store,
    brokerCount: 1,
  });

  return {
    clusterId: broker.clusterId,
    connect() {
      const wire = new Wire();
      wire.events = accept(wire);
      return wire;
    },
    /** Until a reply or the end of the connection comes, or a minute has passed on the broker's clock. */
    async wait(wire: Wire, isPatient = true) {
      const isOver = () => wire.hasFrame || wire.isClosed;
      for (const stepMs of isPatient ? TIME_STEPS_MS : [0]) {
        if (stepMs > 0 && !isOver()) await clock.advance(stepMs);
        for (let turn = 0; turn < TURNS && !isOver(); turn++) {
          // The thread pool takes real time, which must not decide what happens.
          if (jobs.size > 0) await Promise.all(jobs).then(() => (turn = 0));
          await settle();
        }
      }
      demand(errors.length === 0, `The broker logged an error: ${errors[0]}`);
    },
    async close() {
      await broker.close();
      await store.close();
    },
  };
}

export type WiredBroker = Awaited<ReturnType<typeof startWiredBroker>>;
