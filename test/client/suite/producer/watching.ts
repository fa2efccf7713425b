import { serdes, type ClientError } from '../../../../src/entry/client';
import { produceApi } from '../../../../src/protocol/apis/produce';
import { deferred } from '../../../../src/client/thenable';
import { baseSequenceOf, codecOf, producerEpochOf, recordCountOf } from '../../../../src/protocol/records/batch-header';
import type { Call, KafkaProxy } from '../../support/kafka-proxy';
import { collect, type Stage } from '../stage';

export const numbers = (count: number) => Array.from({ length: count }, (_, index) => String(index));

export const outcomeOf = (call: Promise<unknown>) =>
  call.then(
    () => 'ok',
    (error: ClientError) => error.code,
  );

export async function valuesIn({ client }: Stage, topic: string) {
  const records = await collect(client.read({ topic, value: serdes.string, isolationLevel: 'read_committed' }));
  return records.map(({ value }) => value);
}

/** A producer behind a proxy, which has stored 'first' in a new topic. `batches` are those that it has sent since. */
export async function warmedUp(stage: Stage, options: Parameters<Stage['client']['producer']>[0] = {}, settings = {}) {
  const topic = await stage.topic(1, settings);
  const { proxy, client } = await stage.proxied();
  const producer = client.producer<string | Uint8Array, string | Uint8Array>(options);
  const send = (value: string | Uint8Array) => producer.send({ topic, value });
  await Promise.all([send('first'), producer.flush()]);
  proxy.seen(produceApi).length = 0;
  return { topic, proxy, producer, send, batches: () => batchesSeenBy(proxy) };
}

export function batchesSeenBy(proxy: KafkaProxy) {
  return proxy.seen(produceApi).map(({ request }) => {
    const batch = request.topicData[0].partitionData[0].records as Buffer;
    return {
      count: recordCountOf(batch, 0),
      bytes: batch.length,
      codec: codecOf(batch, 0),
      epoch: producerEpochOf(batch, 0),
      sequence: baseSequenceOf(batch, 0),
    };
  });
}

export function refusalOf({ request }: Call<typeof produceApi>, errorCode: number) {
  const responses = request.topicData.map(({ name, partitionData }) => ({
    name,
    partitionResponses: partitionData.map(({ index }) => ({ index, errorCode, baseOffset: -1 })),
  }));
  return { responses };
}

/** Keeps Produce requests from the broker until the result is called. */
export function holdProduce(proxy: KafkaProxy): () => void {
  const gate = deferred();
  proxy.intercept(produceApi, () => gate.promise.then(() => undefined));
  return gate.resolve;
}
