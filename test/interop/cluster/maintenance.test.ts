import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { deleteTopicsApi } from '../../../src/protocol/apis/delete-topics';
import { produceApi } from '../../../src/protocol/apis/produce';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { makeBatch, recordsIn, valuesIn } from '../../support/batches';
import { brokerResource, topicResource } from '../../support/config-requests';
import { produceRequest } from '../../support/record-client';
import { upTo } from '../../support/up-to';
import { CLIENT_KINDS, openClient } from '../clients/client';
import type { Message } from '../clients/commands';
import { keysOf, numberedMessages, Stage } from '../clients/stage';
import type { BrokerProcess } from '../peers/broker-process';
import { askOnce } from '../peers/one-request';
import { partitionFolder } from '../peers/stored-log';
import { clusterForTest } from './loaded-cluster';

/** Longer than the test, so that no timeout can do what a broker that stops should. */
const PATIENT_SETTINGS = { 'zookeeper.session.timeout.ms': 60_000, 'replica.lag.time.max.ms': 600_000 };

test.concurrent('a rolling restart fails no send of any client on its default timeouts', async (context) => {
  const cluster = await clusterForTest(context, PATIENT_SETTINGS);
  const stage = new Stage(cluster);
  const senders = await Promise.all(
    CLIENT_KINDS.map(async (kind) => {
      await stage.createTopic(kind.name);
      const client = await openClient(kind, cluster.bootstrapServers);
      context.onTestFinished(async () => void (await client.close()));
      const written: Message[] = [];
      async function send() {
        const messages = numberedMessages(`from-${written.length}`, 5, 10);
        const offsets = await client.call('produce', { topic: kind.name, partition: 0, messages, idempotent: true });
        expect(offsets, kind.name).toEqual(upTo(5, written.length));
        written.push(...messages);
      }
      await send();
      return { topic: kind.name, written, send };
    }),
  );
  /** Each client sends without a pause until the step is done, and once more after it. */
  async function whileSending(step: Promise<unknown>) {
    let isDone = false;
    const sendings = senders.map(async ({ send }) => {
      while (!isDone) await send();
      await send();
    });
    await Promise.all([step.finally(() => (isDone = true)), ...sendings]);
  }

  for (const broker of cluster.brokers) {
    await whileSending(broker.stop());
    await whileSending(cluster.startAll());
  }

  for (const { topic, written } of senders) {
    expect(keysOf(recordsIn(await stage.storedLog(topic)))).toEqual(keysOf(written));
  }
});

async function produce(leader: BrokerProcess, topic: string, value: string) {
  const { responses } = await askOnce(leader, produceApi, 12, produceRequest([makeBatch([value])], -1, topic));
  return responses[0]?.partitionResponses[0]?.errorCode;
}

test.concurrent('a broker that was down drops a deleted topic, and takes a recreated one afresh', async (context) => {
  const cluster = await clusterForTest(context, PATIENT_SETTINGS);
  const stage = new Stage(cluster);
  const topicNames = ['deleted', 'recreated'];
  for (const topic of topicNames) {
    await stage.createTopic(topic);
    await stage.append(topic, makeBatch(['old 1', 'old 2']));
  }
  const absentee = await cluster.controller();
  await absentee.stop();

  const { responses } = await askOnce(cluster.anyServing(), deleteTopicsApi, 5, { topicNames, timeoutMs: 30_000 });
  expect(responses.map(({ errorCode }) => errorCode)).toEqual([ErrorCode.NONE, ErrorCode.NONE]);
  await cluster.createTopic('recreated', { assignment: [[1, 2, 3]] });
  await stage.append('recreated', makeBatch(['new']));
  expect(existsSync(partitionFolder(absentee, 'deleted'))).toBe(true);
  const view = await cluster.startAll();

  expect(view.partitions.map(({ topic }) => topic)).toEqual(['recreated']);
  await cluster.until('the deleted log is gone', () => !existsSync(partitionFolder(absentee, 'deleted')));
  expect(valuesIn(await stage.storedLog('recreated'))).toEqual(['new']);
});

test.concurrent('a broker that was killed obeys the configs that were set meanwhile', async (context) => {
  const cluster = await clusterForTest(context);
  const absentee = cluster.broker(2);
  const topics = ['own-limit', 'default-limit'];
  const value = 'v'.repeat(2000);
  const answers = () => Promise.all(topics.map((topic) => produce(absentee, topic, value)));
  for (const topic of topics) await cluster.createTopic(topic, { assignment: [[absentee.id]] });
  await cluster.until('both topics take the record', async () =>
    (await answers()).every((code) => code === ErrorCode.NONE),
  );
  await absentee.kill();

  await cluster.setConfigs(topicResource('own-limit'), { 'max.message.bytes': 5000 });
  await cluster.setConfigs(brokerResource(''), { 'message.max.bytes': 1000 });
  await cluster.startAll();

  await context.expect.poll(answers).toEqual([ErrorCode.NONE, ErrorCode.MESSAGE_TOO_LARGE]);
});
