import { setTimeout as delay } from 'node:timers/promises';
import kafkajs, {
  type Admin,
  type Consumer,
  type ConsumerConfig,
  type IHeaders,
  type KafkaConfig,
  type Producer,
} from 'kafkajs';
import { expect } from 'vitest';
import { callOn, type Driver, type Handlers, type Message, type OpenDriver } from './commands';

const { AssignerProtocol, CompressionTypes, ConfigResourceTypes, Kafka, logLevel, Partitioners } = kafkajs;

export const kafkaJsWith =
  (config: Partial<KafkaConfig>, consumerConfig?: Partial<ConsumerConfig>): OpenDriver =>
  (bootstrapServers, emit) =>
    openKafkaJs(bootstrapServers, emit, config, consumerConfig);

export const openKafkaJs = async (
  ...[bootstrapServers, emit, config, consumerConfig]: [
    ...Parameters<OpenDriver>,
    Partial<KafkaConfig>?,
    Partial<ConsumerConfig>?,
  ]
): Promise<Driver> => {
  const log: string[] = [];
  let fetcherStopCount = 0;
  const kafka = new Kafka({
    ...config,
    brokers: bootstrapServers.split(','),
    logLevel: logLevel.DEBUG,
    logCreator:
      () =>
      ({ level, log: { message, error } }) => {
        if (level <= logLevel.INFO) log.push(`${message} ${error ?? ''}`);
        else if (message.endsWith('Stopping fetchers...')) fetcherStopCount++;
        else if (message.endsWith('Stopped fetchers')) fetcherStopCount--;
      },
  });
  // When the brokers change, a consumer replaces its fetchers. Disconnected meanwhile, it spins for ever and blocks the loop.
  async function disconnect(consumer: Consumer | undefined) {
    while (fetcherStopCount > 0) await delay(20);
    await consumer?.disconnect();
  }
  const admin = kafka.admin();
  await admin.connect();
  const producers = new Map<boolean, Producer>();
  const consumers = new Map<number, Consumer>();

  const call = callOn({
    ...adminHandlers(admin),

    async produce({ topic, partition, messages, codec, idempotent = false }) {
      let producer = producers.get(idempotent);
      if (producer === undefined) {
        // Its default retries run out before a dead leader is noticed. An idempotent producer warns of any limit.
        const retry = idempotent ? { retries: Number.MAX_SAFE_INTEGER } : {};
        producer = kafka.producer({ idempotent, retry, createPartitioner: Partitioners.DefaultPartitioner });
        producers.set(idempotent, producer);
        await producer.connect();
      }
      const [reply] = await producer.send({
        topic,
        compression: codec === 'gzip' ? CompressionTypes.GZIP : CompressionTypes.None,
        messages: messages.map(({ key, value, headers }) => ({ partition, key, value, headers: groupByKey(headers) })),
      });
      return messages.map((_, index) => Number(reply?.baseOffset) + index);
    },

    async subscribe({ consumer, group, topic }) {
      const member = kafka.consumer({ ...consumerConfig, groupId: group });
      consumers.set(consumer, member);
      // It always gives up all that it has, and has no event for that.
      let partitions: number[] = [];
      member.on(member.events.GROUP_JOIN, ({ payload }) => {
        emit({ consumer, event: 'revoked', partitions });
        partitions = payload.memberAssignment[topic] ?? [];
        emit({ consumer, event: 'assigned', partitions });
      });
      member.on(member.events.COMMIT_OFFSETS, ({ payload }) => {
        const first = payload.topics[0]?.partitions.find(({ partition }) => Number(partition) === 0);
        if (first) emit({ consumer, event: 'committed', offset: Number(first.offset) });
      });
      const report = (error: Error) => emit({ consumer, event: 'error', error: error.message });
      member.on(member.events.CRASH, ({ payload }) => report(payload.error));
      await member.connect();
      await member.subscribe({ topic, fromBeginning: true });
      const running = member.run({
        async eachMessage({ partition, message: { offset, key, value, headers = {} } }) {
          const fields = { key: toText(key), value: toText(value), headers: flatten(headers) };
          emit({ consumer, event: 'record', record: { partition, offset: Number(offset), ...fields } });
        },
      });
      running.catch(report);
    },

    closeConsumer: ({ consumer }) => disconnect(consumers.get(consumer)),
  });

  return {
    call: (command, args) => call(command, args).catch((error: WrappedError) => Promise.reject(innermost(error))),
    log: () => log.slice(-30).join('\n'),
    close: () =>
      Promise.all([
        ...[admin, ...producers.values()].map((each) => each.disconnect()),
        ...[...consumers.values()].map(disconnect),
      ]),
  };
};

function adminHandlers(admin: Admin): Handlers {
  async function getConfig(type: number, resource: string, name: string) {
    const request = { includeSynonyms: false, resources: [{ type, name: resource, configNames: [name] }] };
    return String((await admin.describeConfigs(request)).resources[0]?.configEntries[0]?.configValue);
  }
  return {
    listBrokers: async () => (await admin.describeCluster()).brokers.map(({ host, port }) => `${host}:${port}`),
    logIn: () => admin.listTopics(),
    listTopics: () => admin.listTopics(),
    countPartitions: async ({ topic }) =>
      Number((await admin.fetchTopicMetadata({ topics: [topic] })).topics[0]?.partitions.length),
    offsetAt: async ({ topic, timestamp }) =>
      Number((await admin.fetchTopicOffsetsByTimestamp(topic, timestamp)).find(isFirstPartition)?.offset),
    createTopic({ topic, partitions, configs }) {
      const configEntries = Object.entries(configs).map(([name, value]) => ({ name, value }));
      // Waiting for leaders fails at once on a broker that has yet to hear of the topic, as Kafka's often has.
      return admin.createTopics({
        waitForLeaders: false,
        topics: [{ topic, numPartitions: partitions, configEntries }],
      });
    },
    growTopic: ({ topic, partitions }) => admin.createPartitions({ topicPartitions: [{ topic, count: partitions }] }),
    deleteTopic: ({ topic }) => admin.deleteTopics({ topics: [topic] }),
    deleteRecords: ({ topic, offset }) =>
      admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: String(offset) }] }),
    getTopicConfig: ({ topic, name }) => getConfig(ConfigResourceTypes.TOPIC, topic, name),
    setTopicConfig: ({ topic, name, value }) =>
      admin.alterConfigs({
        validateOnly: false,
        resources: [{ type: ConfigResourceTypes.TOPIC, name: topic, configEntries: [{ name, value }] }],
      }),
    getBrokerConfig: ({ name }) => getConfig(ConfigResourceTypes.BROKER, '1', name),
    listGroups: async () => (await admin.listGroups()).groups.map((group) => group.groupId),
    async describeGroup({ group }) {
      const [description] = (await admin.describeGroups([group])).groups;
      const assignments = description?.members.map(({ memberAssignment }) =>
        Object.values(AssignerProtocol.MemberAssignment.decode(memberAssignment)?.assignment ?? {}).flat(),
      );
      return { state: String(description?.state), assignments: assignments ?? [] };
    },
    getGroupOffset: async ({ group, topic }) =>
      Number(
        (await admin.fetchOffsets({ groupId: group, topics: [topic] }))[0]?.partitions.find(isFirstPartition)?.offset,
      ),
    setGroupOffset: ({ group, topic, offset }) =>
      admin.setOffsets({ groupId: group, topic, partitions: [{ partition: 0, offset: String(offset) }] }),
    deleteGroup: ({ group }) => admin.deleteGroups([group]),
  };
}

const isFirstPartition = ({ partition }: { partition: number }) => partition === 0;
const toText = (bytes: Buffer | string | null | undefined) => bytes?.toString() ?? null;

function groupByKey(headers: Message['headers']): IHeaders {
  const groups: Record<string, string[]> = {};
  for (const [key, value] of headers)
    (groups[key] ??= []).push(value ?? expect.unreachable('kafkajs writes no null header'));
  return groups;
}

function flatten(headers: IHeaders): Message['headers'] {
  return Object.entries(headers).flatMap(([key, values]) =>
    [values].flat().map((value) => [key, toText(value)] as const),
  );
}

interface WrappedError extends Error {
  cause?: WrappedError;
  errors?: WrappedError[];
  groups?: { error?: WrappedError }[];
}

/** The error that carries the broker's code. */
function innermost(error: WrappedError): Error {
  const inner = error.cause ?? error.errors?.[0] ?? error.groups?.[0]?.error;
  return inner ? innermost(inner) : error;
}
