import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { CLIENT_REFERENCE_PATH, clientSettingsReference } from '../../scripts/client-settings-reference';
import { camelCase } from '../../src/base/settings/setting-table';
import { CONNECTION_SETTINGS } from '../../src/client/settings/connection-settings';
import { CONSUMER_SETTINGS, FETCH_SETTINGS } from '../../src/client/settings/consumer-settings';
import { PRODUCER_SETTINGS } from '../../src/client/settings/producer-settings';
import { SECURITY_SETTINGS } from '../../src/client/settings/security-settings';
import { Client, ClientError } from '../../src/entry/client';
import { produceApi } from '../../src/protocol/apis/produce';
import { recordingLogger } from '../support/recording-logger';
import { temporaryFolder } from '../support/temporary-folder';
import { startTestBroker } from '../support/test-broker';
import { KafkaProxy } from './support/kafka-proxy';

/** Nothing here connects to it. */
const UNUSED = { bootstrapServers: ['127.0.0.1:9'] };

function fileOf(content: string | Buffer) {
  const path = join(temporaryFolder(), 'client.properties');
  writeFileSync(path, content);
  return path;
}

function refusalOf(make: () => unknown) {
  try {
    make();
  } catch (error) {
    expect(error).toBeInstanceOf(ClientError);
    expect(error).toHaveProperty('code', 'INVALID_SETTING');
    return (error as Error).message;
  }
  throw new Error('It was accepted.');
}

describe('a wrong option fails at once, by name', () => {
  test.each([
    [undefined, 'the options must be an object, got undefined'],
    [{}, 'bootstrapServers is required'],
    [{ brokers: ['a:1'] }, 'no option "brokers". Did you mean bootstrapServers?'],
    [{ 'bootstrap.servers': 'a:1' }, 'Did you mean bootstrapServers?'],
    [{ bootstrapServers: [] }, 'bootstrapServers must be a list of host:port'],
    [{ bootstrapServers: ['localhost'] }, 'got "localhost". Write it like localhost:9092'],
    [{ bootstrapServers: ['a:70000'] }, 'got "a:70000"'],
    [{ bootstrapServers: ['SASL_SSL://a:9093'] }, 'names the listener "SASL_SSL", but such a name'],
    [{ bootstrapServers: ['kafka://user:hunter2@a:1'] }, 'not shown: it may hold a secret'],
    [
      { ...UNUSED, requestTimeoutMs: '30s' },
      'requestTimeoutMs must be a whole number, got "30s". For 30 seconds write 30000.',
    ],
    [{ ...UNUSED, requestTimeoutMs: NaN }, 'requestTimeoutMs must be a whole number, got "NaN"'],
    [
      { ...UNUSED, requestTimeoutMs: Infinity },
      "requestTimeoutMs must be at most 2147483647, so it can't be unlimited.",
    ],
    [{ ...UNUSED, clientId: {} }, "clientId can't be an object"],
    [{ ...UNUSED, securityProtocol: 'TLS' }, 'securityProtocol must be one of PLAINTEXT, SSL'],
    [{ ...UNUSED, tls: true }, 'there is no option "tls". Did you mean ssl?'],
    [{ ...UNUSED, lingerMs: 5 }, 'lingerMs is an option of client.producer'],
    [{ ...UNUSED, groupId: 'a' }, 'groupId is an option of client.consumer'],
    [{ ...UNUSED, logger: {} }, 'logger must have the methods'],
    [{ ...UNUSED, propertiesFile: 'no-such.properties' }, 'there is no such file'],
  ])('new Client(%j)', (options, message) => {
    expect(refusalOf(() => new Client(options as never))).toContain(message);
  });

  test.each([
    [{ lingerMS: 1 }, 'client.producer: there is no option "lingerMS". Did you mean lingerMs?'],
    [{ acks: 2 }, 'acks must be all, -1, 0 or 1, got "2"'],
    [{ acks: Infinity }, 'acks must be all, -1, 0 or 1, got "Infinity"'],
    [{ compressionType: 'brotli' }, 'compressionType must be one of none, gzip, snappy, lz4, zstd'],
    [{ acks: 1, enableIdempotence: true }, 'acks must be all for idempotence'],
    [{ retries: 0, transactionalId: 'a' }, 'retries must be above 0'],
    [{ enableIdempotence: false, transactionalId: 'a' }, "enableIdempotence can't be off"],
    [{ maxInFlightRequestsPerConnection: 6 }, 'maxInFlightRequestsPerConnection must be at most 5'],
    [{ lingerMs: 120_000 }, 'lingerMs leaves no time'],
    [{ value: 'json' }, 'value must have a method serialize'],
    [{ partitioner: 'murmur3' }, 'partitioner, unless it is a function, must be one of'],
    [{ interceptors: [{}] }, 'an interceptor must have a method onSend or onAcknowledgement'],
  ])('producer(%j)', (options, message) => {
    expect(refusalOf(() => new Client(UNUSED).producer(options as never))).toContain(message);
  });

  test.each([
    [{ topic: 'a' }, 'Did you mean topics?'],
    [{ topics: ['a'], fromBeginning: true }, 'Did you mean autoOffsetReset?'],
    [{ topics: 'a' }, 'topics must be an array, got a string'],
    [{ topics: ['a b'] }, '"a b" is no topic name'],
    [{ topics: ['a'], groupId: '' }, "groupId can't be empty"],
    [{ topics: ['a'], autoOffsetReset: 'smallest' }, 'autoOffsetReset must be one of latest, earliest, none'],
    [{ topics: ['a'], sessionTimeoutMs: 6000, heartbeatIntervalMs: 6000 }, 'heartbeatIntervalMs must be below'],
    [{ topics: ['a'], groupRemoteAssignor: 'range' }, 'groupRemoteAssignor has no use under the classic'],
    [{ topics: ['a'], partitionAssignmentStrategy: ['sticky'] }, 'partitionAssignmentStrategy must be a list of'],
  ])('consumer(%j)', (options, message) => {
    expect(refusalOf(() => new Client(UNUSED).consumer(options as never))).toContain(message);
  });
});

describe('a properties file', () => {
  test("gives its settings to all that the client makes, below the client's options and their own", async () => {
    const broker = await startTestBroker();
    const proxy = await KafkaProxy.before(broker.bootstrapServers);
    const lines = [
      `bootstrap.servers = ${proxy.bootstrapServers}`,
      'client.id: filed',
      'request.required.acks=1',
      'request.timeout.ms=7000',
      'group.id=g',
    ];
    const client = new Client({ propertiesFile: fileOf(lines.join('\r\n')), clientId: 'coded' });
    onTestFinished(() => client.close().then(() => proxy.close()));

    await client.producer().send({ topic: 'a', value: '' });
    await client
      .producer({ acks: 'all', clientId: 'own', requestTimeoutMs: undefined })
      .send({ topic: 'a', value: '' });

    const [first, last] = [proxy.seen(produceApi)[0], proxy.seen(produceApi).at(-1)];
    expect(first).toMatchObject({ clientId: 'coded', request: { acks: 1, timeoutMs: 7000 } });
    expect(last).toMatchObject({ clientId: 'own', request: { acks: -1, timeoutMs: 7000 } });
  });

  test.each([
    ['linger.ms=5ms', 'client.properties:2: linger.ms must be a whole number, got "5ms". For 5 ms write 5.'],
    ['max.poll.record=1', 'client.properties:2: there is no setting "max.poll.record". Did you mean max.poll.records?'],
    ['security.protocol=SASL_SSL', 'client.properties:2: SASL_SSL needs sasl.mechanism'],
  ])('with %s is refused with its line, before anything is made', (line, message) => {
    const propertiesFile = fileOf(`bootstrap.servers=127.0.0.1:9\n${line}\n`);
    expect(refusalOf(() => new Client({ propertiesFile }))).toContain(message);
  });

  test("may be a Java application's, whose other settings get a warning without their values", () => {
    const others = [
      'key.serializer',
      'basic.auth.user.info',
      'ssl.provider',
      'ssl.keymanager.algorithm',
      'sasl.kerberos.service.name',
      'sasl.login.refresh.window.jitter',
      'sasl.client.callback.handler.class',
      'sasl.oauthbearer.jwks.endpoint.url',
      'sasl.oauthbearer.sub.claim.name',
      'compression.lz4.level',
      'metadata.recovery.strategy',
      'retry.backoff.jitter',
    ];
    const assignors = ['Range', 'CooperativeSticky'].map((name) => `org.apache.kafka.clients.consumer.${name}Assignor`);
    const lines = [
      'group.protocol=CLASSIC',
      `partition.assignment.strategy=${assignors}`,
      ...others.map((name) => `${name}=hunter2`),
    ];
    const logger = recordingLogger();

    new Client({ ...UNUSED, logger, propertiesFile: fileOf(lines.join('\n')) }).consumer({ topics: ['a'] });

    expect(logger.entries.map(({ level, fields }) => [level, fields.name])).toEqual(
      others.map((name) => ['warn', name]),
    );
    expect(JSON.stringify(logger.entries)).not.toContain('hunter2');
  });

  test('may hold the settings of both group protocols, so that code can choose', () => {
    const propertiesFile = fileOf('partition.assignment.strategy=range\ngroup.remote.assignor=range\n');
    const client = new Client({ ...UNUSED, propertiesFile });
    for (const groupProtocol of ['classic', 'consumer'] as const) {
      expect(client.consumer({ topics: ['a'], groupProtocol }).health().state).toBe('idle');
    }
  });
});

test('every setting is among the declared options', () => {
  const declared = ['common', 'security', 'producer', 'consumer']
    .map((name) => readFileSync(new URL(`../../src/client/api/${name}.ts`, import.meta.url), 'utf8'))
    .join();
  const names = Object.keys({
    ...CONNECTION_SETTINGS,
    ...SECURITY_SETTINGS,
    ...PRODUCER_SETTINGS,
    ...FETCH_SETTINGS,
    ...CONSUMER_SETTINGS,
  }).map(camelCase);
  expect(names.filter((name) => !declared.includes(`  ${name}: `))).toEqual([]);
});

test('docs/client-settings.md is what `npm run docs` writes from the tables', async () => {
  expect(readFileSync(CLIENT_REFERENCE_PATH, 'utf8')).toBe(await clientSettingsReference());
});
