import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { describeTransactionsApi } from '../../../src/protocol/apis/describe-transactions';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { eventually, keysOf, Stage } from '../clients/stage';
import type { BrokerCluster } from '../peers/broker-cluster';
import { DEPLOYMENTS } from '../peers/broker-under-test';
import { askOnce } from '../peers/one-request';
import { PlainProducer } from '../peers/plain-producer';
import { CONFLUENT_KAFKA, FRANZ_GO, KAFKA_CLIENTS, KAFKAJS, type TransactionalKind } from './client-kinds';
import type { Incoming, ReaderPlan, Session, SessionPlan, TransactionalClient } from './commands';
import { untilNoTransactionIsOpen } from './open-transactions';

const SETTINGS = {
  'offsets.topic.num.partitions': 3,
  'transaction.state.log.num.partitions': 3,
  'transaction.abort.timed.out.transaction.cleanup.interval.ms': 200,
};
const PARTITIONS = [0, 1];

/** The keys in each partition. */
const contentOf = (records: readonly Incoming[]) =>
  PARTITIONS.map((index) => keysOf(records.filter(({ partition }) => partition === index)));

const untilRead = (records: readonly Incoming[], keys: string[]) =>
  eventually(() => expect(contentOf(records)).toEqual(PARTITIONS.map(() => keys)));

/** One test's use of a client. Its topic, group and transactional id share a name that no other test has. */
class Scene {
  constructor(
    private readonly client: TransactionalClient,
    readonly cluster: BrokerCluster,
    readonly name: string,
  ) {}

  async open(plan: Partial<SessionPlan> = {}): Promise<Session> {
    const session = await this.client.open({ transactionalId: this.name, timeoutMs: 120_000, ...plan });
    await session.call('init');
    return session;
  }

  watch(isolation: ReaderPlan['isolation']): Promise<readonly Incoming[]> {
    return this.client.watch({ topic: this.name, partitions: PARTITIONS.length, isolation });
  }

  /** Begins a transaction, and writes the keys to every partition. */
  async write(session: Session, ...keys: string[]): Promise<void> {
    const records = PARTITIONS.flatMap((partition) => keys.map((key) => ({ partition, key, value: key })));
    await session.call('begin');
    await session.call('send', { topic: this.name, records });
  }

  async commit(session: Session, ...keys: string[]): Promise<void> {
    await this.write(session, ...keys);
    expect(await session.call('commit')).toBe(true);
  }

  async writePlainly(key: string): Promise<void> {
    const producer = await PlainProducer.start(this.cluster);
    for (const partition of PARTITIONS) await producer.send(this.name, partition, [{ key, value: key }]);
  }

  producerEpoch(): Promise<number> {
    return this.cluster.until('a coordinator describes the transaction', async () => {
      const request = { transactionalIds: [this.name] };
      const replies = this.cluster.serving.map((broker) => askOnce(broker, describeTransactionsApi, 0, request));
      const states = (await Promise.all(replies)).flatMap((reply) => reply.transactionStates);
      return states.find(({ errorCode }) => errorCode === ErrorCode.NONE)?.producerEpoch;
    });
  }
}

const takeFrom = (session: Session, cluster: BrokerCluster) =>
  cluster.until('the session has taken a record', async () => (await session.call('take'))[0]?.key);

function declareScenarios(kind: TransactionalKind, clusterOf: () => BrokerCluster): void {
  let client: TransactionalClient;
  let scenarioCount = 0;
  beforeAll(async () => void (client = await kind.open(clusterOf().bootstrapServers)));
  afterAll(() => client?.close());

  function scenario(title: string, play: (scene: Scene) => Promise<void>): void {
    const name = `${kind.name}-${++scenarioCount}`;
    test(title, { concurrent: false }, async ({ onTestFailed }) => {
      const cluster = clusterOf();
      onTestFailed(() => console.error(`${kind.name} ${title}\nClient:\n${client.log()}\n${cluster.logs}`));
      await new Stage(cluster).createTopic(name, PARTITIONS.length);
      await play(new Scene(client, cluster, name));
    });
  }

  scenario('reads only committed transactions as committed, and aborted ones too as uncommitted', async (scene) => {
    const session = await scene.open();
    await scene.commit(session, 'a', 'b');
    await scene.write(session, 'aborted');
    await session.call('abort');
    await scene.commit(session, 'c');

    await untilRead(await scene.watch('read_committed'), ['a', 'b', 'c']);
    await untilRead(await scene.watch('read_uncommitted'), ['a', 'b', 'aborted', 'c']);
  });

  scenario(`speaks version ${kind.transactionVersion} of the transaction protocol`, async (scene) => {
    const session = await scene.open();
    for (const key of ['a', 'b', 'c']) await scene.commit(session, key);

    await eventually(async () => expect(await scene.producerEpoch()).toBe(kind.transactionVersion === 2 ? 3 : 0));
  });

  scenario('reads nothing behind an open transaction until that ends', async (scene) => {
    const session = await scene.open();
    await scene.writePlainly('before');
    await scene.write(session, 'open');
    await scene.writePlainly('behind');

    const committed = await scene.watch('read_committed');
    await untilRead(await scene.watch('read_uncommitted'), ['before', 'open', 'behind']);
    await untilRead(committed, ['before']);
    await session.call('commit');
    await untilRead(committed, ['before', 'open', 'behind']);
  });

  for (const protocol of kind.groupProtocols)
    scenario(`moves its ${protocol} group's offset with a commit, and not with an abort`, async (scene) => {
      const { cluster, name } = scene;
      const stage = new Stage(cluster);
      const source = { group: name, topic: `${name}-input`, maxRecords: 1, protocol };
      await stage.createTopic(source.topic);
      const input = ['a', 'b'].map((key) => ({ key, value: key }));
      await (await PlainProducer.start(cluster)).send(source.topic, 0, input);
      async function relay(session: Session, end: 'commit' | 'abort') {
        await scene.write(session, await takeFrom(session, cluster));
        await session.call('sendOffsets');
        await session.call(end);
      }
      const untilOffset = (offset: number) =>
        eventually(async () => expect(await stage.committedOffset(name, source.topic)).toBe(offset));

      const first = await scene.open({ source });
      await relay(first, 'commit');
      await relay(first, 'abort');
      await first.call('close');
      await untilOffset(1);
      await relay(await scene.open({ source }), 'commit');

      await untilOffset(2);
      await untilRead(await scene.watch('read_committed'), ['a', 'b']);
    });

  scenario('is fenced by a successor, which aborts its open transaction', async (scene) => {
    const zombie = await scene.open();
    await scene.write(zombie, 'zombie');

    const successor = await scene.open();
    await scene.write(successor, 'successor');

    await expect(zombie.call('commit')).rejects.toThrow(/fenced|old epoch/i);
    expect(await successor.call('commit')).toBe(true);
    await untilRead(await scene.watch('read_committed'), ['successor']);
  });

  scenario("can't commit a transaction that has timed out", async (scene) => {
    const session = await scene.open({ timeoutMs: 5000 });
    await scene.write(session, 'late');
    await scene.writePlainly('behind');

    const committed = await scene.watch('read_committed');
    await untilRead(committed, ['behind']);

    expect(await session.call('commit').catch(() => false)).toBe(false);
    await scene.commit(await scene.open(), 'next');
    await untilRead(committed, ['behind', 'next']);
  });
}

describe.each(DEPLOYMENTS)('on $name,', (deployment) => {
  let cluster: BrokerCluster;
  beforeAll(async () => void (cluster = await deployment.start(SETTINGS)));
  afterAll(() => cluster?.close());

  for (const kind of [KAFKA_CLIENTS, CONFLUENT_KAFKA, FRANZ_GO, KAFKAJS]) {
    describe(kind.name, { concurrent: true }, () => declareScenarios(kind, () => cluster));
  }

  test('the clients have left no transaction open', () => untilNoTransactionIsOpen(cluster));
});
