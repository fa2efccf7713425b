import { handleFetch } from '../../src/broker/handlers/fetch';
import { handleProduce } from '../../src/broker/handlers/produce';
import type { FileRegion } from '../../src/ports/disk';
import { fetchApi, type FetchRequestInput, type FetchResponse } from '../../src/protocol/apis/fetch';
import { produceApi } from '../../src/protocol/apis/produce';
import type { Api, RequestInputOf, RequestOf, ResponseOf } from '../../src/protocol/schema/api';
import { Reader } from '../../src/protocol/wire/reader';
import { Writer } from '../../src/protocol/wire/writer';
import type { Exchange } from '../../src/rpc/route';
import { valuesIn } from '../support/batches';
import { settle } from '../support/fake-clock';
import { produceRequest } from '../support/record-client';
import { ORDERS } from '../support/storage-rig';
import { epochOf, type LeaderRig } from './leader-rig';

export interface Sent<Reply> {
  /** The reply, once all that can happen without time passing has. Undefined while the request waits. */
  reply(): Promise<Reply | undefined>;
  hangUp(): void;
}

function bytesOf({ file, position, length }: FileRegion) {
  const bytes = Buffer.alloc(length);
  file.readSync(bytes, 0, length, position);
  return bytes;
}

function overTheWire<Value>(encode: (writer: Writer) => void, decode: (reader: Reader) => Value): Value {
  const writer = new Writer(Buffer.alloc(1024));
  encode(writer);
  const pieces = [];
  let from = 0;
  for (const { position, region } of writer.splices) {
    pieces.push(writer.buffer.subarray(from, position), bytesOf(region));
    from = position;
  }
  const bytes = Buffer.concat([...pieces, writer.buffer.subarray(from, writer.length)]);
  const reader = new Reader();
  reader.reset(bytes, 0, bytes.length);
  return decode(reader);
}

/** Runs a handler with the request and the reply as the wire would carry them. */
export function send<A extends Api, Reply = ResponseOf<A>>(
  [api, apiVersion, listenerName = 'PUBLIC']: [A, number, string?],
  input: RequestInputOf<A>,
  handle: (request: RequestOf<A>, exchange: Exchange<A>) => unknown,
  view = (response: ResponseOf<A>) => response as Reply,
): Sent<Reply> {
  const codec = api.codec(apiVersion);
  let reply: Reply | undefined;
  let isAnswered = false;
  const exchange: Exchange<A> = {
    ...{ apiVersion, listenerName, clientId: '', clientHost: '', localHost: '', onAbandoned: undefined },
    overlap: () => undefined,
    hangUp: () => exchange.skipReply(),
    skipReply() {
      if (isAnswered) throw new Error('Answered twice');
      isAnswered = true;
    },
    reply(response) {
      exchange.skipReply();
      reply = view(overTheWire((writer) => codec.encodeResponse(writer, response), codec.decodeResponse));
    },
  };
  const request = overTheWire((writer) => codec.encodeRequest(writer, input), codec.decodeRequest);
  const returned = handle(request, exchange);
  if (returned instanceof Promise) void returned.then((response) => exchange.reply(response));
  return {
    async reply() {
      for (let turn = 0; turn < 20 && reply === undefined; turn++) await settle();
      return reply;
    },
    hangUp: () => exchange.onAbandoned?.(),
  };
}

/**
 * A batch for each partition from 0 on. The reply is the first one's, with `all` and `nodeEndpoints`.
 * Unless `endsTurn` is false, the batches have been decided on when this returns.
 */
export function produce(
  rig: LeaderRig,
  batches: Buffer[],
  { acks = -1, timeoutMs = 30_000, version = 12, endsTurn = true } = {},
) {
  return send(
    [produceApi, version],
    { ...produceRequest(batches, acks), timeoutMs },
    (request, exchange) => {
      handleProduce(rig.parts, request, exchange);
      if (endsTurn) rig.parts.gatherer.flush();
    },
    ({ responses, nodeEndpoints }) => {
      const all = responses[0]!.partitionResponses;
      return { ...all[0]!, all, nodeEndpoints };
    },
  );
}

export type Wanted = NonNullable<NonNullable<FetchRequestInput['topics']>[number]['partitions']>[number];
type FetchOptions = FetchRequestInput & { version?: number; listener?: string };

function fetchView({ errorCode, sessionId, nodeEndpoints, responses }: FetchResponse) {
  const partitions = responses.flatMap((topic) => topic.partitions);
  const withValues = partitions.map((partition) => ({
    ...partition,
    // Only on demand, since some tests are sent damaged batches.
    get values() {
      return valuesIn(partition.records);
    },
  }));
  return { errorCode, sessionId, nodeEndpoints, partitions: withValues };
}

export function fetch(rig: LeaderRig, wanted: Wanted[], { version = 16, listener, ...options }: FetchOptions = {}) {
  const partitions = wanted.map((each) => ({ partitionMaxBytes: 2 ** 20, ...each }));
  const topics = partitions.length === 0 ? [] : [{ ...ORDERS, partitions }];
  const handle = handleFetch.bind(undefined, rig.parts);
  return send([fetchApi, version, listener], { maxWaitMs: 500, minBytes: 1, topics, ...options }, handle, fetchView);
}

/** Sends a follower's fetches, in one session. A partition is in leader epoch 0 unless it says otherwise. */
export class TestFollower {
  brokerEpoch: number;
  private sessionId = 0;
  private sessionEpoch = 0;

  constructor(
    private readonly rig: LeaderRig,
    private readonly id: number,
  ) {
    this.brokerEpoch = epochOf(id);
  }

  /** Opens the session, with a request that doesn't wait. */
  async open(wanted: Wanted[] = [{}], options: FetchOptions = {}) {
    this.sessionEpoch = 0;
    const reply = (await this.fetch(wanted, { maxWaitMs: 0, ...options }).reply())!;
    this.sessionId = reply.sessionId;
    return reply;
  }

  fetch(wanted: Wanted[] = [], options: FetchOptions = {}) {
    return fetch(
      this.rig,
      wanted.map((each) => ({ currentLeaderEpoch: 0, logStartOffset: 0, ...each })),
      {
        listener: 'INTERNAL',
        replicaState: { replicaId: this.id, replicaEpoch: this.brokerEpoch },
        sessionId: this.sessionId,
        sessionEpoch: this.sessionEpoch++,
        ...options,
      },
    );
  }
}
