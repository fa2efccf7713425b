/** A program: the clients that overload the broker at the port given. It ends when its parent does, or after a minute. */
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { fetchApi } from '../../src/protocol/apis/fetch';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { produceApi } from '../../src/protocol/apis/produce';
import type { Api, RequestInputOf } from '../../src/protocol/schema/api';
import { LOOPBACK } from '../../test/interop/peers/loopback';
import { requestFrame, WireClient } from '../../test/support/wire-client';
import { CROWD, type CrowdReport, FULL_PARTITIONS, TOPICS } from './overload-plan';
import { type SwollenBatch, swollenBatches } from './swollen-batches';

const MAX_LIFE_MS = 60_000;
/** As clients back off. */
const RECONNECT_MS = 500;
/** Within the broker's queue of connections that wait to be accepted. */
const CONNECTS_AT_ONCE = 100;
/** Their replies are more than the system's socket buffers hold. */
const UNREAD_REQUESTS = 64;
const FILLER = Buffer.alloc(100_000);

const port = Number(process.argv[2]);
const report = {
  idleOpen: 0,
  mostSentBytes: 0,
  closedByBroker: {} as CrowdReport['closedByBroker'],
  refusals: {} as CrowdReport['refusals'],
};

async function open(): Promise<Socket> {
  const socket = connect({ host: LOOPBACK, port });
  await once(socket, 'connect');
  return socket.on('error', () => undefined);
}

async function holdIdle(): Promise<void> {
  const socket = await open();
  report.idleOpen++;
  socket.resume().on('close', () => report.idleOpen--);
}

async function keepUp(kind: string, misbehave: (socket: Socket) => unknown): Promise<never> {
  report.closedByBroker[kind] ??= 0;
  for (;;) {
    const socket = await open();
    const closed = new Promise((resolve) => socket.on('close', resolve));
    void misbehave(socket);
    await closed;
    report.closedByBroker[kind]++;
    await delay(RECONNECT_MS);
  }
}

function stalling(claimedBytes: number, sentBytes: number) {
  return async (socket: Socket): Promise<void> => {
    const start = Buffer.alloc(16);
    start.writeInt32BE(claimedBytes);
    socket.resume().write(start);
    for (let sent = 0; sent < sentBytes && !socket.destroyed; sent += FILLER.length) {
      await new Promise((resolve) => socket.write(FILLER, resolve));
      report.mostSentBytes = Math.max(report.mostSentBytes, sent);
    }
  };
}

function neverReading<A extends Api>(api: A, version: number, request: RequestInputOf<A>) {
  const codec = api.codec(version);
  const frame = requestFrame(codec, (writer) => codec.encodeRequest(writer, request));
  const frames = Buffer.concat(new Array<Buffer>(UNREAD_REQUESTS).fill(frame));
  return (socket: Socket): void => {
    socket.pause().write(frames);
    // Without reading, only a write shows that the broker has closed it.
    const timer = setInterval(() => socket.write(frame), RECONNECT_MS);
    socket.on('close', () => clearInterval(timer));
  };
}

async function sendSwollen({ name, batch }: SwollenBatch): Promise<never> {
  const topicData = [{ name: TOPICS.swollen, partitionData: [{ index: 0, records: batch }] }];
  for (;;) {
    const client = await WireClient.connect(port);
    try {
      for (;;) {
        const { responses } = await client.send(produceApi, 12, { acks: 1, timeoutMs: 30_000, topicData });
        (report.refusals[name] ??= []).push(responses[0].partitionResponses[0].errorCode);
        // Those that cost the broker nothing would only measure how fast this program can send.
        await delay(10);
      }
    } catch {
      await delay(RECONNECT_MS);
    }
  }
}

function times(count: number, start: () => Promise<unknown>): Promise<unknown> {
  return Promise.all(Array.from({ length: count }, start));
}

process.on('disconnect', () => process.exit());
setTimeout(() => process.exit(1), MAX_LIFE_MS);
const batches = swollenBatches();
const partitions = Array.from({ length: FULL_PARTITIONS }, (_, partition) => ({
  partition,
  partitionMaxBytes: 2 ** 20,
}));
const largeFetch = { maxBytes: 50 * 2 ** 20, topics: [{ topic: TOPICS.full, partitions }] };
for (let count = 0; count < CROWD.idle; count += CONNECTS_AT_ONCE) await times(CONNECTS_AT_ONCE, holdIdle);
process.send?.('ready');
await once(process, 'message');
void times(CROWD.sendingMuch, () => keepUp('sendingMuch', stalling(100_000_000, 90_000_000)));
void times(CROWD.unreadFetches, () => keepUp('unreadFetches', neverReading(fetchApi, 12, largeFetch)));
void times(CROWD.unreadMetadata, () => keepUp('unreadMetadata', neverReading(metadataApi, 12, { topics: null })));
for (const batch of batches) void times(CROWD.swollen, () => sendSwollen(batch));
await delay(RECONNECT_MS);
void times(CROWD.sendingSome, () => keepUp('sendingSome', stalling(1_000_000, 900_000)));
await delay(RECONNECT_MS);
void times(CROWD.announcing, () => keepUp('announcing', stalling(100_000_000, 0)));
await once(process, 'message');
process.send?.(report satisfies CrowdReport);
