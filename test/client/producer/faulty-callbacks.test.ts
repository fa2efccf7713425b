import { expect, onTestFinished, test } from 'vitest';
import { Client, partitionForKey, type ClientOptions } from '../../../src/entry/client';
import { recordingLogger } from '../../support/recording-logger';
import { startTestBroker } from '../../support/test-broker';

// The runner fails on any rejection that these leave unhandled.

const RECORD = { topic: 'a', value: '' };

function throwTextless(): never {
  throw Object.create(null);
}

async function newClient(options: ClientOptions) {
  const client = new Client({ bootstrapServers: (await startTestBroker()).bootstrapServers, ...options });
  onTestFinished(() => client.close({ timeoutMs: 500 }));
  return client;
}

test("whatever the user's code throws, each send settles as it should", async () => {
  const client = await newClient({ logger: recordingLogger() });
  const interceptors = [{ onSend: throwTextless, onAcknowledgement: throwTextless }];
  const producers = [
    client.producer({ interceptors }),
    client.producer({ value: { serialize: throwTextless } }),
    client.producer({ partitioner: throwTextless }),
    client.producer({ partitioner: (async () => throwTextless()) as never }),
  ];

  expect(await Promise.allSettled(producers.map((producer) => producer.send(RECORD)))).toMatchObject([
    { value: { offset: 0 } },
    { reason: { code: 'SERIALIZATION_FAILED' } },
    { reason: { code: 'INVALID_ARGUMENT' } },
    { reason: { code: 'INVALID_ARGUMENT', message: "partitioner: it can't be async." } },
  ]);
});

test('a logger that throws or rejects stops neither a send nor the close', async () => {
  const warn = (async () => throwTextless()) as () => void;
  const client = await newClient({ logger: { debug: throwTextless, info: throwTextless, warn, error: throwTextless } });

  await client.producer({ interceptors: [{ onSend: throwTextless }] }).send(RECORD);

  await expect(client.close()).resolves.toBeUndefined();
});

test.each([[null], [7], [[1, 2]]])('partitionForKey refuses %j', (key) => {
  expect(() => partitionForKey(key as never, 3)).toThrow('key must be a string or bytes');
});
