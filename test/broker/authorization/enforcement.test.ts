import { describe, expect, onTestFinished, test } from 'vitest';
import { deleteAclsApi } from '../../../src/protocol/apis/delete-acls';
import { fetchApi } from '../../../src/protocol/apis/fetch';
import { findCoordinatorApi } from '../../../src/protocol/apis/find-coordinator';
import { metadataApi } from '../../../src/protocol/apis/metadata';
import { produceApi } from '../../../src/protocol/apis/produce';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { wireFilter } from '../../support/access-changes';
import { allow, createAcls, logIn, plainLogins, STANDARD_AUTHORIZER } from '../../support/acls';
import { makeBatch } from '../../support/batches';
import { brokerSettings } from '../../support/broker-settings';
import { connectRecordClient, produceRequest, wantedPartitions } from '../../support/record-client';
import { startTestBroker } from '../../support/test-broker';
import { TransactionalProducer } from '../../support/transactional-client';

const { NONE, TOPIC_AUTHORIZATION_FAILED: DENIED } = ErrorCode;
const orders = wantedPartitions([{ partition: 0 }]);
const WAIT = { minBytes: 1, maxWaitMs: 50_000 };

/** It has the topic `orders`, and ann has these rights. */
async function guardedBroker(...rights: string[]) {
  const broker = await startTestBroker({
    ...plainLogins(['ann', 'bob']),
    listeners: 'PLAINTEXT://127.0.0.1:0,SASL_PLAINTEXT://127.0.0.1:0',
    'authorizer.class.name': STANDARD_AUTHORIZER,
    'super.users': 'User:nobody;User:ANONYMOUS',
    'transaction.state.log.num.partitions': 1,
  });
  const root = await connectRecordClient(broker.port);
  const { topicId } = await root.createTopic();
  await createAcls(
    root.wire,
    rights.map((right) => allow('ann', right)),
  );
  const as = async (user: string) => {
    const wire = await logIn(broker.listeners[1]!.port, user);
    onTestFinished(() => wire.close());
    return wire;
  };
  const revokeAll = () => root.wire.send(deleteAclsApi, 3, { filters: [wireFilter()] });
  const topicNames = async () =>
    (await root.wire.send(metadataApi, 12, { topics: null })).topics.map(({ name }) => name);
  return { ...broker, root, topicId, as, ann: await as('ann'), revokeAll, topicNames };
}

describe('a write that is denied', () => {
  test("is logged, leaves nothing in the log, and doesn't hold back the producer that it names", async () => {
    const { ann, root, logger } = await guardedBroker('READ TOPIC orders');
    await ann.send(produceApi, 12, produceRequest([makeBatch(['forged'], { producerId: 7 })]));
    const answer = await root.produce(makeBatch(['real'], { producerId: 7, baseSequence: 5 }));
    expect(answer).toMatchObject({ errorCode: NONE, baseOffset: 0 });
    expect(logger.entries.filter(({ message }) => message === 'Denied an operation')).toMatchObject([
      { fields: { principal: 'User:ann', host: '127.0.0.1', operation: 'WRITE', resource: 'orders' } },
    ]);
  });

  test('closes its connection if it asks for no reply', async () => {
    const { ann, root } = await guardedBroker();
    ann.sendWithoutReply(produceApi, 12, produceRequest([makeBatch(['a'])], 0));
    await ann.closed;
    expect((await root.listOffset(-1)).offset).toBe(0);
  });

  test("doesn't add its partition to a transaction", async () => {
    const { ann } = await guardedBroker('WRITE TRANSACTIONAL_ID transfers');
    const producer = await TransactionalProducer.start(ann);
    expect((await producer.produce(['a'])).errorCode).toBe(DENIED);
    expect((await producer.describe()).transactionState).toBe('Empty');
  });
});

describe('a fetch', () => {
  test.each([12, 17])('in version %i that was waiting gets no records once its ACL is gone', async (version) => {
    const { ann, root, topicId, revokeAll } = await guardedBroker('READ TOPIC orders');
    const topics = [{ ...orders[0]!, topicId }];
    // Sent together, the second has begun to wait by the time that the first is answered.
    ann.socket.cork();
    const [first, waiting] = [
      ann.send(fetchApi, version, { topics }),
      ann.send(fetchApi, version, { ...WAIT, topics }),
    ];
    ann.socket.uncork();
    expect((await first).responses[0]!.partitions[0]!.errorCode).toBe(NONE);
    await revokeAll();
    await root.produce(makeBatch(['secret']));
    expect((await waiting).responses[0]!.partitions).toMatchObject([{ errorCode: DENIED, records: Buffer.alloc(0) }]);
  });

  test('in a session is checked each time, though it names no topic', async () => {
    const { ann, root, revokeAll } = await guardedBroker('READ TOPIC orders');
    const { sessionId } = await ann.send(fetchApi, 12, { sessionEpoch: 0, topics: orders });
    await revokeAll();
    await root.produce(makeBatch(['secret']));
    const { responses } = await ann.send(fetchApi, 12, { sessionId, sessionEpoch: 1 });
    expect(responses[0]!.partitions).toMatchObject([
      { errorCode: DENIED, highWatermark: -1, records: Buffer.alloc(0) },
    ]);
  });

  test("can neither use nor close another principal's session", async () => {
    const { ann, as } = await guardedBroker('READ TOPIC orders');
    const { sessionId } = await ann.send(fetchApi, 12, { sessionEpoch: 0, topics: orders });
    const bob = await as('bob');
    const borrowed = await bob.send(fetchApi, 12, { sessionId, sessionEpoch: 1 });
    expect(borrowed).toMatchObject({ errorCode: ErrorCode.FETCH_SESSION_ID_NOT_FOUND, responses: [] });
    await bob.send(fetchApi, 12, { sessionId, sessionEpoch: -1 });
    const again = await as('ann');
    expect(await again.send(fetchApi, 12, { sessionId, sessionEpoch: 1 })).toMatchObject({
      errorCode: NONE,
      sessionId,
    });
  });

  test('waits for the partitions that it may read, and not at all if there are none', async () => {
    const { ann, root } = await guardedBroker('READ TOPIC orders');
    const hidden = wantedPartitions([{ partition: 0 }], 'hidden');
    ann.socket.cork();
    const first = ann.send(fetchApi, 12, { ...WAIT, maxWaitMs: 600_000, topics: hidden });
    const waiting = ann.send(fetchApi, 12, { ...WAIT, topics: [...hidden, ...orders] });
    ann.socket.uncork();
    await first;
    await root.produce(makeBatch(['news']));
    const partitions = (await waiting).responses.map((topic) => topic.partitions[0]!);
    expect(partitions.map(({ errorCode, records }) => [errorCode, records!.length > 0])).toEqual([
      [DENIED, false],
      [NONE, true],
    ]);
  });
});

test('asking creates only the topics that the caller may create', async () => {
  const { ann, topicNames } = await guardedBroker('DESCRIBE TOPIC *', 'CREATE TOPIC ann-…');
  await ann.send(metadataApi, 12, { topics: [{ name: 'ann-notes' }, { name: 'bob-notes' }] });
  await ann.send(findCoordinatorApi, 6, { coordinatorKeys: ['billing'] });
  expect((await topicNames()).sort()).toEqual(['ann-notes', 'orders']);
});

test('an ACL for a host goes by the address of the connection', async () => {
  const { ann, root } = await guardedBroker();
  const errorOfFetch = async () =>
    (await ann.send(fetchApi, 12, { topics: orders })).responses[0]!.partitions[0]!.errorCode;
  await createAcls(root.wire, [{ ...allow('ann', 'READ TOPIC orders'), host: '192.0.2.1' }]);
  expect(await errorOfFetch()).toBe(DENIED);
  await createAcls(root.wire, [{ ...allow('ann', 'READ TOPIC orders'), host: '127.0.0.1' }]);
  expect(await errorOfFetch()).toBe(NONE);
});

describe('the settings', () => {
  test.each(['kafka.security.authorizer.AclAuthorizer', 'kafka.security.auth.SimpleAclAuthorizer'])(
    '%s switches ACLs on too',
    async (name) => {
      const client = await connectRecordClient((await startTestBroker({ 'authorizer.class.name': name })).port);
      expect((await client.createTopic()).errorCode).toBe(DENIED);
    },
  );

  test('another class, or a super user that is no principal, is refused', () => {
    expect(() => brokerSettings({ 'authorizer.class.name': 'com.example.Ldap' })).toThrow("can't run a Java class");
    expect(() => brokerSettings({ 'super.users': 'User:a;admin' })).toThrow(/such as User:admin.*got "admin"/);
    expect(brokerSettings({ 'super.users': 'User:CN=a,O=b; User:c;' }).superUsers).toEqual(['User:CN=a,O=b', 'User:c']);
  });

  test('super users without an authorizer bring a warning', async () => {
    const { logger } = await startTestBroker({ 'super.users': 'User:admin' });
    expect(logger.entries.map(({ message }) => message).join()).toContain('every client may do everything');
  });
});
