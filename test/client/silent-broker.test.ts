import { expect, onTestFinished, test } from 'vitest';
import { ClientCore } from '../../src/client/client-core';
import { nodeClientHost } from '../../src/platform/node-client-host';
import { createTopicsApi } from '../../src/protocol/apis/create-topics';
import { endTxnApi } from '../../src/protocol/apis/end-txn';
import { findCoordinatorApi } from '../../src/protocol/apis/find-coordinator';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { produceApi } from '../../src/protocol/apis/produce';
import type { Api } from '../../src/protocol/schema/api';
import { FakeClock } from '../support/fake-clock';
import { recordingLogger } from '../support/recording-logger';
import { startTestBroker } from '../support/test-broker';
import { KafkaProxy } from './support/kafka-proxy';

/** So that no timeout can come to the rescue. */
const LONG_MS = 2 ** 30;
const CONNECTING = { requestTimeoutMs: LONG_MS, socketConnectionSetupTimeoutMs: LONG_MS, metadataMaxAgeMs: LONG_MS };
const SENDING = { deliveryTimeoutMs: LONG_MS, maxBlockMs: LONG_MS };
const RECORD = { topic: 'a', value: '' };
const never = () => new Promise<never>(() => undefined);

const CASES: [string, Api, (client: ClientCore) => Promise<unknown>][] = [
  ['a send', produceApi, (client) => client.producer(SENDING).send(RECORD)],
  [
    'a commit',
    endTxnApi,
    (client) =>
      client
        .producer({ ...SENDING, transactionalId: 't', transactionTimeoutMs: 900_000 })
        .transaction((tx) => tx.send(RECORD)),
  ],
  [
    "an admin's change",
    createTopicsApi,
    (client) => client.admin().createTopics([{ topic: 'b' }], { timeoutMs: LONG_MS }),
  ],
];

/** Two ways to one broker, and a client whose time passes only in `until`. */
async function setUp(bootstrap: 'silent' | 'both') {
  const { bootstrapServers } = await startTestBroker({ 'transaction.state.log.num.partitions': 1 });
  const [silent, successor] = [await KafkaProxy.before(bootstrapServers), await KafkaProxy.before(bootstrapServers)];
  const known = [...silent.bootstrapServers, ...(bootstrap === 'both' ? successor.bootstrapServers : [])];
  const clock = new FakeClock();
  const host = { ...nodeClientHost(recordingLogger()), clock };
  const client = new ClientCore({ ...CONNECTING, bootstrapServers: known }, [], host);
  onTestFinished(async () => {
    await Promise.all([client.close({ timeoutMs: 0 }), clock.advance(1), silent.close(), successor.close()]);
  });
  const until = (holds: () => boolean) => expect.poll(() => clock.advance(100).then(holds), { interval: 1 }).toBe(true);
  const finished = async (call: Promise<unknown>) => {
    let isSettled = false;
    void Promise.allSettled([call]).then(() => (isSettled = true));
    await until(() => isSettled);
    return call;
  };
  return { silent, successor, client, until, finished };
}

test.each(CASES)('%s leaves a silent broker once the cluster has given that up', async (_what, api, call) => {
  const { silent, successor, client, finished } = await setUp('silent');
  const port = Number(successor.bootstrapServers[0].split(':')[1]);
  silent.intercept(api, () => {
    silent.intercept(metadataApi, async ({ forward }) => {
      const reply = await forward();
      return { ...reply, brokers: reply.brokers.map((broker) => ({ ...broker, port })) };
    });
    silent.intercept(findCoordinatorApi, () => 'hang-up');
    return never();
  });

  await finished(call(client));

  expect(successor.seen(api)).not.toEqual([]);
});

test('while one broker is silent, another that was down is asked again', async () => {
  const { silent, successor, client, until, finished } = await setUp('both');
  silent.intercept(metadataApi, never);
  successor.isDown = true;
  const sent = client.producer(SENDING).send(RECORD);
  await until(() => successor.connectionCount > 0 && silent.seen(metadataApi).length > 0);

  successor.isDown = false;

  expect(await finished(sent)).toMatchObject({ offset: 0 });
});
