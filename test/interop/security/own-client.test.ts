import { afterAll, beforeAll, describe, expect, test, type TestContext } from 'vitest';
import { Client, serdes, type ClientOptions } from '../../../src/entry/client';
import { recordingLogger } from '../../support/recording-logger';
import { javaSettings, type Pass } from './client-settings';
import { MECHANISMS } from './credentials';
import { HIDDEN_TOPIC, OPEN_PREFIX, startSecuredBroker, WAYS, type SecuredBroker } from './secured-broker';

describe.for(['kafka', 'millrace'] as const)(
  'with the settings of a Java client, on %s',
  { concurrent: true },
  (product) => {
    let broker: SecuredBroker;
    let fileCount = 0;
    beforeAll(async () => {
      broker = await startSecuredBroker(product);
    });
    afterAll(() => broker?.close());

    function clientWith(pass: Pass, { onTestFinished }: TestContext, options: ClientOptions = {}) {
      const lines = Object.entries(javaSettings(pass)).map((pair) => pair.join('='));
      const propertiesFile = broker.stores.file(`client-${++fileCount}.properties`, lines.join('\n'));
      const client = new Client({ propertiesFile, logger: recordingLogger(), ...options });
      onTestFinished(() => client.close({ timeoutMs: 0 }));
      return client;
    }

    async function newTopic(name: string) {
      const topic = OPEN_PREFIX + name.replace(' ', '-');
      await broker.cluster.createTopic(topic);
      return topic;
    }

    function follow(client: Client, topic: string) {
      const values: (string | null)[] = [];
      const consumer = client.consumer({
        groupId: topic,
        topics: [topic],
        autoOffsetReset: 'earliest',
        value: serdes.string,
      });
      const running = consumer.run(({ value }) => void values.push(value));
      return { values, end: () => Promise.all([running, consumer.close()]) };
    }

    test.for(WAYS)('it produces and consumes with %s, as the right user', async (way, context) => {
      const topic = await newTopic(way);
      const client = clientWith(broker.pass(way), context);
      const value = 'x'.repeat(100_000);

      await client.producer({ transactionalId: topic }).transaction((tx) => tx.send({ topic, value }));
      const { values, end } = follow(client, topic);

      await context.expect.poll(() => values).toEqual([value]);
      await end();
      const topics = (await client.admin().listTopics()).map((each) => each.topic);
      // With TLS alone it is ANONYMOUS, who may see everything.
      expect(topics.includes(HIDDEN_TOPIC)).toBe(way === 'TLS');
    });

    test.for(WAYS)('it fails at once with a wrong credential for %s', async (way, context) => {
      const client = clientWith(broker.pass(way, { isWrong: true }), context, { defaultApiTimeoutMs: Infinity });
      const code = way.endsWith('TLS') ? 'SSL_AUTHENTICATION_FAILED' : 'SASL_AUTHENTICATION_FAILED';
      await expect(client.admin().listTopics()).rejects.toMatchObject({ code, retriable: false });
    });

    test('it fails at once if the token endpoint refuses its secret', async (context) => {
      const pass = broker.pass('OAUTHBEARER');
      const client = clientWith({ ...pass, login: { ...pass.login!, password: 'wrong' } }, context);
      await expect(client.admin().listTopics()).rejects.toMatchObject({ code: 'SASL_AUTHENTICATION_FAILED' });
    });

    test.for(MECHANISMS)(
      'it goes on while it logs in again with %s on the same connection',
      async (mechanism, context) => {
        const topic = await newTopic(`renewing-${mechanism}`);
        const client = clientWith(broker.renewingPass(mechanism), context);
        const clientId = `producer-${mechanism}`;
        const producer = client.producer({ clientId });
        const { values, end } = follow(client, topic);
        const written: string[] = [];
        const sends: Promise<unknown>[] = [];

        await broker.cluster.until("the producer's connection has logged in three times", () => {
          written.push(String(written.length));
          sends.push(producer.send({ topic, value: written.at(-1)! }));
          return broker.watch.connections.some((each) => each.clientId === clientId && each.loginCount >= 3);
        });

        await Promise.all(sends);
        await context.expect.poll(() => values).toEqual(written);
        await end();
      },
    );

    test('what the ACLs refuse fails with their code', async (context) => {
      const topic = await newTopic('refusals');
      const client = clientWith(broker.pass('PLAIN'), context);
      const outcomes = await Promise.allSettled([
        client.producer().send({ topic: HIDDEN_TOPIC, value: '' }),
        client.producer({ transactionalId: 'hidden' }).transaction((tx) => tx.send({ topic, value: '' })),
        client.consumer({ groupId: topic, topics: [HIDDEN_TOPIC] }).run(() => undefined),
        client.consumer({ groupId: 'hidden', topics: [topic] }).run(() => undefined),
        client.admin().describeAcls(),
      ]);
      expect(outcomes).toMatchObject(
        ['TOPIC', 'TRANSACTIONAL_ID', 'TOPIC', 'GROUP', 'CLUSTER'].map((what) => ({
          reason: { code: `${what}_AUTHORIZATION_FAILED` },
        })),
      );
    });
  },
);
