import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { apiVersionsApi } from '../../src/protocol/apis/api-versions';
import { produceApi } from '../../src/protocol/apis/produce';
import { ErrorCode } from '../../src/protocol/error-codes';
import { Reader } from '../../src/protocol/wire/reader';
import { Writer } from '../../src/protocol/wire/writer';
import { ERROR_REPLIES } from '../../src/testing/faults/error-replies';
import { FAULTY_APIS, MAX_ARMED_FAULTS } from '../../src/testing/faults/request-faults';
import { messages } from '../protocol/arbitraries';
import { allApis, versionsOf } from '../support/all-apis';
import { makeBatch } from '../support/batches';
import { produceRequest } from '../support/record-client';
import { WireClient } from '../support/wire-client';
import { clientOf, clusterForTest, failure, metadataOf, portOf, recordsFor, REPLICATED, valuesOf } from './kit-rig';

const ORDER = { topic: 'orders', value: 'one' };

describe('failRequests', () => {
  test('the next requests get the error and are not applied, and the one after works', async () => {
    const cluster = await clusterForTest({ topics: ['orders'] });
    const producer = clientOf(cluster).producer({ enableIdempotence: false, retries: 0 });
    const fault = await cluster.failRequests('Produce', 'NOT_ENOUGH_REPLICAS', { count: 2 });
    await expect(fault.waitForHits({ timeoutMs: 0 })).rejects.toMatchObject(
      failure('TIMED_OUT', 'for the fault to hit 1 Produce request. It has hit 0.'),
    );
    await expect(producer.send(ORDER)).rejects.toMatchObject({ code: 'NOT_ENOUGH_REPLICAS' });
    await expect(producer.send(ORDER)).rejects.toMatchObject({ code: 'NOT_ENOUGH_REPLICAS' });
    expect(await producer.send(ORDER)).toMatchObject({ offset: 0 });
    expect(await fault.remove()).toBe(2);
  });

  test("a fault hits only its broker and its client, never replication or the kit's own calls", async () => {
    const topics = [{ topic: 'orders', replicaAssignment: [[1, 2, 3], [2, 3, 1]] }]; // prettier-ignore
    const cluster = await clusterForTest({ brokers: 3, settings: REPLICATED, topics });
    const fetches = await cluster.failRequests('Fetch', 'UNKNOWN_SERVER_ERROR', { count: Infinity });
    const sends = await cluster.failRequests('Produce', 'INVALID_RECORD', {
      count: Infinity,
      brokerId: 2,
      clientId: 'till',
    });
    const send = (clientId: string, partition: number) =>
      clientOf(cluster, { clientId })
        .producer()
        .send({ ...ORDER, partition });
    await Promise.all([send('till', 0), send('shop', 1), cluster.send([{ ...ORDER, partition: 1 }])]);
    await expect(send('till', 1)).rejects.toMatchObject({ code: 'INVALID_RECORD' });
    expect(await valuesOf(cluster, 'orders')).toHaveLength(3);
    expect([await fetches.remove(), await sends.remove()]).toEqual([0, 1]);
    await send('till', 1);
  });

  test('a consumer in a fetch session, whose requests name no partition, gets the error too', async () => {
    const cluster = await clusterForTest({ records: recordsFor('orders', 'one') });
    const consumer = clientOf(cluster).consumer({ topics: ['orders'], autoOffsetReset: 'earliest', fetchMaxWaitMs: 5 });
    const running = consumer.run(() => undefined);
    await (await cluster.delayRequests('Fetch', 0, { count: 3 })).waitForHits({ count: 3 });
    await cluster.failRequests('Fetch', 'TOPIC_AUTHORIZATION_FAILED');
    await expect(running).rejects.toMatchObject({ code: 'TOPIC_AUTHORIZATION_FAILED' });
  });

  test('a failed Metadata request still lists the brokers, and creates no topic', async () => {
    const cluster = await clusterForTest();
    await cluster.failRequests('Metadata', 'LEADER_NOT_AVAILABLE');
    expect(await metadataOf(cluster.bootstrapServers, 'orders')).toMatchObject({
      brokers: [{ nodeId: 1 }],
      topics: [{ name: 'orders', errorCode: ErrorCode.LEADER_NOT_AVAILABLE }],
    });
    expect((await metadataOf(cluster.bootstrapServers)).topics).toEqual([]);
  });

  test('a write that waits for no reply is failed by closing its connection', async () => {
    const cluster = await clusterForTest({ topics: ['orders'] });
    const [dropping, failing] = [
      await cluster.dropReplies('Produce'),
      await cluster.failRequests('Produce', 'INVALID_RECORD'),
    ];
    await clientOf(cluster).producer({ acks: 0 }).send(ORDER);
    await failing.waitForHits();
    expect([await dropping.remove(), await valuesOf(cluster, 'orders')]).toEqual([0, []]);
  });

  test('every API that the broker serves can be failed', async () => {
    const cluster = await clusterForTest();
    const client = await WireClient.connect(portOf(cluster.bootstrapServers[0]!));
    const { apiKeys } = await client.send(apiVersionsApi, 3, { clientSoftwareName: 'a', clientSoftwareVersion: '1' });
    await client.close();
    expect(apiKeys.map(({ apiKey }) => allApis.find(({ key }) => key === apiKey)!.name).sort()).toEqual(FAULTY_APIS);
    const declared = readFileSync(new URL('../../src/testing/api/faults.ts', import.meta.url), 'utf8');
    expect(FAULTY_APIS.filter((name) => !declared.includes(`| '${name}'`))).toEqual([]);
  });

  test.each([...ERROR_REPLIES])('each version of %s carries the error to the client', (name, replyTo) => {
    const api = allApis.find((each) => each.name === name)!;
    const errorCode = 31_337;
    for (const version of versionsOf(api)) {
      const codec = api.codec(version);
      const replies = fc.sample(messages(api.request, version), { numRuns: 25, seed: 1 }).map((request) => {
        const writer = new Writer(Buffer.alloc(1024));
        codec.encodeResponse(writer, replyTo(request, errorCode, version));
        return codec.decodeResponse(new Reader(Infinity).reset(writer.buffer, 0, writer.length));
      });
      const text = JSON.stringify(replies, (_, value) => (typeof value === 'bigint' ? 0 : value));
      expect(text, `version ${version}`).toMatch(/rrorCode":31337/);
    }
  });

  test('faults that wait are limited', async () => {
    const cluster = await clusterForTest();
    const faults = await Promise.all(Array.from({ length: MAX_ARMED_FAULTS }, () => cluster.dropReplies('EndTxn')));
    await expect(cluster.dropReplies('EndTxn')).rejects.toMatchObject(failure('INVALID_STATE', 'Remove some.'));
    await faults[0]!.remove();
    await cluster.dropReplies('EndTxn');
  });
});

describe('delayRequests', () => {
  test('a held write keeps its bytes and its place, and others overtake it', async () => {
    const cluster = await clusterForTest({ topics: ['orders'] });
    const producer = clientOf(cluster).producer();
    const fault = await cluster.delayRequests('Produce', Infinity);
    const held = producer.send({ topic: 'orders', value: 'held' });
    await fault.waitForHits();
    const behind = producer.send({ topic: 'orders', value: 'behind' });
    await cluster.send(recordsFor('orders', 'x'.repeat(200)));
    expect(await valuesOf(cluster, 'orders')).toHaveLength(1);
    await fault.remove();
    await Promise.all([held, behind]);
    expect((await valuesOf(cluster, 'orders')).slice(1)).toEqual(['held', 'behind']);
  });

  test('a delay ends by itself, though its client has given up', async () => {
    const cluster = await clusterForTest({ topics: ['orders'] });
    const client = clientOf(cluster);
    const fault = await cluster.delayRequests('Produce', 100);
    const sending = client.producer().send(ORDER);
    await fault.waitForHits();
    await Promise.allSettled([sending, client.close({ timeoutMs: 0 })]);
    expect(await cluster.waitForRecords('orders')).toMatchObject([ORDER]);
  });

  test('a request that is held when its broker crashes is never applied', async () => {
    const cluster = await clusterForTest({ topics: ['orders'] });
    const fault = await cluster.delayRequests('Produce', Infinity);
    const sending = clientOf(cluster).producer({ enableIdempotence: false, retries: 0 }).send(ORDER);
    await fault.waitForHits();
    await Promise.all([expect(sending).rejects.toThrow(), cluster.crashBroker(1)]);
    await cluster.restartBroker(1);
    await fault.remove();
    expect(await valuesOf(cluster, 'orders')).toEqual([]);
  });
});

describe('dropReplies', () => {
  test.each([
    [false, ['one', 'one']],
    [true, ['one']],
  ])('with idempotence %s, the retry of a replicated write leaves %j', async (enableIdempotence, values) => {
    const cluster = await clusterForTest({ brokers: 3, settings: REPLICATED, topics: ['orders'] });
    const fault = await cluster.dropReplies('Produce');
    await clientOf(cluster).producer({ enableIdempotence }).send(ORDER);
    expect([await fault.remove(), await valuesOf(cluster, 'orders')]).toEqual([1, values]);
  });
});

test('a dropped reply spends one fault, and the requests that were sent behind it are not applied', async () => {
  const cluster = await clusterForTest({ topics: ['orders'] });
  const fault = await cluster.dropReplies('Produce', { count: 3 });
  const wire = await WireClient.connect(portOf(cluster.bootstrapServers[0]!));
  const sent = ['one', 'two', 'three'].map((value) => wire.send(produceApi, 9, produceRequest([makeBatch([value])])));
  expect((await Promise.allSettled(sent)).map(({ status }) => status)).toEqual(['rejected', 'rejected', 'rejected']);
  expect([await fault.remove(), await valuesOf(cluster, 'orders')]).toEqual([1, ['one']]);
});
