import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import kafkajs, { type Consumer, type Producer, type Transaction } from 'kafkajs';
import type { ArgsOf, Incoming, ResultOf, Session, SessionCommand, SessionPlan, TransactionalClient } from './commands';

const { Kafka, logLevel, Partitioners } = kafkajs;

const POLL_MS = 50;

type Handlers = { [C in SessionCommand]: (args: ArgsOf<C>) => Promise<ResultOf<C>> };

/** The result grows as records come. */
async function consume(consumer: Consumer, topic: string): Promise<Incoming[]> {
  const records: Incoming[] = [];
  await consumer.connect();
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({
    autoCommit: false,
    async eachMessage({ partition, message: { offset, key, value } }) {
      records.push({ partition, offset: Number(offset), key: String(key), value: value && String(value) });
    },
  });
  return records;
}

/** kafkajs pushes records at the application, so they wait in `arrived` until a transaction has committed them. */
function sessionOf(producer: Producer, consumer: Consumer | undefined, arrived: Incoming[], { source }: SessionPlan) {
  let transaction: Transaction;
  let taken: Incoming[] = [];
  const handlers: Handlers = {
    init: () => producer.connect(),
    async take() {
      await delay(POLL_MS);
      return (taken = arrived.slice(0, source!.maxRecords));
    },
    begin: async () => void (transaction = await producer.transaction()),
    send: ({ topic, records }) => transaction.send({ topic, messages: [...records] }),
    sendOffsets() {
      const ends = new Map(taken.map(({ partition, offset }) => [partition, String(offset + 1)]));
      const partitions = [...ends].map(([partition, offset]) => ({ partition, offset }));
      return transaction.sendOffsets({
        consumerGroupId: source!.group,
        topics: [{ topic: source!.topic, partitions }],
      });
    },
    async commit() {
      await transaction.commit();
      arrived.splice(0, taken.length);
      taken = [];
      return true;
    },
    abort: () => transaction.abort(),
    close: () => Promise.all([producer.disconnect(), consumer?.disconnect()]),
  };
  return { call: (command, args) => handlers[command](args!) } satisfies Session;
}

export async function openKafkaJs(bootstrapServers: string): Promise<TransactionalClient> {
  const log: string[] = [];
  const kafka = new Kafka({
    brokers: bootstrapServers.split(','),
    logLevel: logLevel.INFO,
    logCreator: () => (entry) => void log.push(`${entry.log.message} ${entry.log.error ?? ''}`),
  });
  const connected: (Producer | Consumer)[] = [];
  function newConsumer(groupId: string, readUncommitted = false): Consumer {
    // It disconnects only when its fetch has returned.
    const consumer = kafka.consumer({ groupId, readUncommitted, maxWaitTimeInMs: 200 });
    connected.push(consumer);
    return consumer;
  }
  return {
    async open(plan) {
      const { transactionalId, timeoutMs: transactionTimeout, source } = plan;
      const createPartitioner = Partitioners.DefaultPartitioner;
      const producer = kafka.producer({ transactionalId, transactionTimeout, idempotent: true, createPartitioner });
      connected.push(producer);
      const consumer = source && newConsumer(source.group);
      return sessionOf(producer, consumer, consumer ? await consume(consumer, source.topic) : [], plan);
    },
    watch: ({ topic, isolation }) => consume(newConsumer(randomUUID(), isolation === 'read_uncommitted'), topic),
    log: () => log.slice(-40).join('\n'),
    close: () => Promise.all(connected.map((each) => each.disconnect())),
  };
}
