import type { Address, Network, SocketEvents } from '../../src/ports/network';
import { fetchApi, type FetchRequest, type FetchResponseInput } from '../../src/protocol/apis/fetch';
import { finishRequestHeader, readRequestHeader, writeResponseHeader } from '../../src/protocol/headers';
import { Reader } from '../../src/protocol/wire/reader';
import { Writer } from '../../src/protocol/wire/writer';

export const SESSION_ID = 77;

type TopicAnswer = NonNullable<FetchResponseInput['responses']>[number];
export type PartitionAnswer = NonNullable<TopicAnswer['partitions']>[number];

/** One Fetch, which waits until the test answers it. */
export interface ScriptedFetch {
  readonly address: Address;
  readonly clientId: string | null;
  readonly request: FetchRequest;
  /** The partitions that it names, and those that it forgets, whatever their topics. */
  readonly wanted: FetchRequest['topics'][number]['partitions'];
  readonly forgotten: number[];
  readonly isConnected: boolean;
  respond(response: FetchResponseInput): void;
  hangUp(): void;
}

/** Leaders whose every word comes from the test. Requests and replies pass through their codec. */
export class ScriptedNetwork implements Network {
  /** Oldest first; a test takes them out. */
  readonly fetches: ScriptedFetch[] = [];
  connectionCount = 0;
  openConnectionCount = 0;
  refusesConnections = false;

  connect(address: Address, events: SocketEvents) {
    const connection = { isOpen: true, close: (): void => undefined };
    connection.close = () => {
      if (!connection.isOpen) return;
      connection.isOpen = false;
      this.openConnectionCount--;
      queueMicrotask(() => events.closed('the connection was refused or reset'));
    };
    this.connectionCount++;
    this.openConnectionCount++;
    if (this.refusesConnections) connection.close();
    return {
      remoteHost: address.host,
      remotePort: address.port,
      localHost: '192.0.2.1',
      backlogBytes: 0,
      isConnecting: false,
      send: (buffer: Buffer, start: number, end: number) => {
        if (connection.isOpen) this.fetches.push(fetchIn(buffer.subarray(start + 4, end), address, connection, events));
      },
      sendRegion: () => undefined,
      pauseReading: () => undefined,
      resumeReading: () => undefined,
      close: connection.close,
    };
  }

  listen(): never {
    throw new Error('Followers only connect');
  }
}

function fetchIn(
  frame: Buffer,
  address: Address,
  connection: { isOpen: boolean; close(): void },
  events: SocketEvents,
): ScriptedFetch {
  const reader = new Reader(Infinity).reset(Buffer.from(frame));
  const { apiVersion, correlationId, clientId } = readRequestHeader(reader);
  const codec = fetchApi.codec(apiVersion);
  finishRequestHeader(reader, codec);
  const request = codec.decodeRequest(reader);
  return {
    address,
    clientId,
    request,
    wanted: request.topics.flatMap(({ partitions }) => partitions),
    forgotten: request.forgottenTopicsData.flatMap(({ partitions }) => partitions),
    get isConnected() {
      return connection.isOpen;
    },
    respond(response) {
      if (!connection.isOpen) return;
      const writer = new Writer();
      writer.int32(0);
      writeResponseHeader(writer, codec, correlationId);
      codec.encodeResponse(writer, { sessionId: SESSION_ID, ...response });
      writer.int32At(0, writer.length - 4);
      events.received(writer.buffer, writer.length);
      // As a socket's buffer is reused.
      writer.buffer.fill(0xff);
    },
    hangUp: () => connection.close(),
  };
}
