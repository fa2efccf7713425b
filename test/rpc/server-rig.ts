import { vi } from 'vitest';
import type { SocketEvents } from '../../src/ports/network';
import { heartbeatApi } from '../../src/protocol/apis/heartbeat';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { produceApi } from '../../src/protocol/apis/produce';
import type { Api } from '../../src/protocol/schema/api';
import type { Exchange } from '../../src/rpc/route';
import { type RpcHooks, type RpcLimits, RpcServer } from '../../src/rpc/rpc-server';
import { FakeClock, settle } from '../support/fake-clock';
import { recordingLogger } from '../support/recording-logger';
import { requestFrame } from '../support/wire-client';

const READ_BYTES = 128 * 1024;

export function frameOf(api: Api, version: number, correlationId: number, request = {}) {
  const codec = api.codec(version);
  return Buffer.from(requestFrame(codec, (writer) => codec.encodeRequest(writer, request), correlationId));
}

export const heartbeat = (id: number) => frameOf(heartbeatApi, 0, id);
export const produce = (id: number, records = Buffer.alloc(0)) =>
  frameOf(produceApi, 3, id, { topicData: [{ partitionData: [{ records }] }] });

interface RigOptions {
  serves?: boolean;
  limits?: Partial<RpcLimits>;
  hooks?: RpcHooks;
}

/** Each request is kept in `started` until the test, or `onStart`, answers it. */
export function testServer(
  onStart: (exchange: Exchange) => void = () => {},
  { serves = true, limits, hooks }: RigOptions = {},
) {
  const clock = new FakeClock();
  const logger = recordingLogger();
  const started: Exchange[] = [];
  const records: string[] = [];
  const handle = (request, exchange: Exchange) => {
    started.push(exchange);
    if ('topicData' in request) records.push(String(request.topicData[0].partitionData[0].records));
    onStart(exchange);
  };
  const routes = [
    { api: heartbeatApi, handle },
    { api: metadataApi, handle },
    { api: produceApi, handle, overlaps: true },
  ];
  const server = new RpcServer(
    routes,
    { maxRequestBytes: 1_000_000, maxIdleMs: 1000, ...limits },
    { clock, logger },
    hooks,
  );
  if (serves) server.serve();

  function connect(listenerName = 'PLAINTEXT') {
    /** The correlation ids of the replies in each write. */
    const writes: number[][] = [];
    const socket = {
      remoteHost: '127.0.0.1',
      remotePort: 1,
      localHost: '127.0.0.1',
      backlogBytes: 0,
      send(buffer: Buffer, start: number, end: number) {
        const ids = [];
        for (let at = start; at < end; at += 4 + buffer.readInt32BE(at)) ids.push(buffer.readInt32BE(at + 4));
        writes.push(ids);
      },
      sendRegion: vi.fn(),
      pauseReading: vi.fn(),
      resumeReading: vi.fn(),
      close: vi.fn(),
    };
    const events: SocketEvents = server.accept(socket, listenerName);
    const receive = (...frames: Buffer[]) => {
      const reused = Buffer.concat(frames);
      events.received(reused, reused.length);
      reused.fill(0);
    };
    const isPaused = () => socket.pauseReading.mock.calls.length > socket.resumeReading.mock.calls.length;
    const isClosed = () => socket.close.mock.calls.length > 0;
    /** Delivers the bytes a read at a time, while the server reads. Returns those that are left. */
    const stream = async (bytes: Buffer) => {
      let at = 0;
      for (; at < bytes.length && !isPaused() && !isClosed(); at += READ_BYTES) {
        receive(bytes.subarray(at, at + READ_BYTES));
        await settle();
      }
      return bytes.subarray(at);
    };
    return { socket, events, writes, receive, stream, isPaused, isClosed };
  }
  return { clock, logger, started, records, server, connect };
}

export const answerAtOnce = (exchange: Exchange) => exchange.reply({});
