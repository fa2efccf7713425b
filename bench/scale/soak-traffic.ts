import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '../../src/entry/client';

const STREAM = 'soak-stream';
const TABLE = 'soak-table';
const PARTITIONS = 6;
const RECORDS_PER_STEP = 100;
const CATCH_UP_MS = 10_000;
const FILLER = 'The same few words, over and over. '.repeat(14);

/** A kind of work, and how often it is done. `round` counts from 0. */
type Habit = readonly [intervalMs: number, step: (round: number) => Promise<unknown>];

interface Venue {
  readonly connect: (clientId: string) => Client;
  readonly metricsUrl: string;
}

/** Everything about it is new to the broker: connections, login, client id, group, producer id and transactional id. */
async function visit({ connect }: Venue, round: number): Promise<void> {
  const name = `soak-visitor-${round}`;
  const client = connect(name);
  try {
    const groupProtocol = round % 2 === 0 ? 'classic' : 'consumer';
    const consumer = client.consumer({ groupId: name, topics: [STREAM], groupProtocol });
    for await (const record of consumer) {
      await consumer.commit(record);
      break;
    }
    const record = { topic: TABLE, key: String(round % 1000), value: FILLER };
    await client.producer({ transactionalId: name }).transaction((transaction) => transaction.send(record));
  } finally {
    await client.close();
  }
}

/** The first feeds the stream. */
function habitsOf(client: Client, venue: Venue): [Habit, ...Habit[]] {
  const admin = client.admin();
  const producer = client.producer({ compressionType: 'lz4' });
  const teller = client.producer({ transactionalId: 'soak-teller', compressionType: 'gzip' });
  const numbered = (round: number) =>
    Array.from({ length: RECORDS_PER_STEP }, (_, index) => ({
      topic: STREAM,
      partition: round % PARTITIONS,
      key: String(Math.floor(round / PARTITIONS) * RECORDS_PER_STEP + index),
      value: FILLER,
    }));
  async function passingTopic(round: number): Promise<void> {
    const topic = `soak-passing-${round}`;
    const acl = { resourceType: 'topic', resourceName: topic, principal: 'User:guest', operation: 'read' } as const;
    await admin.createTopics([{ topic, partitionCount: 3 }]);
    await admin.createAcls([acl]);
    const guest = client.producer();
    await guest.send({ topic, value: FILLER }).finally(() => guest.close());
    await admin.deleteAcls([acl]);
    await admin.deleteTopics([topic]);
  }
  async function scrape(): Promise<void> {
    const text = await (await fetch(venue.metricsUrl)).text();
    if (!text.includes(STREAM)) throw new Error(`The metrics don't mention ${STREAM}.`);
  }
  return [
    [10, (round) => producer.sendBatch(numbered(round))],
    [20, (round) => teller.transaction((each) => each.send({ topic: TABLE, key: `${round % 1000}`, value: FILLER }))],
    [250, (round) => visit(venue, round)],
    [1000, passingTopic],
    [2000, scrape],
  ];
}

/** Rejects at the first failure, or if the steady reader misses a record. Gives the count that it read. */
export async function runTraffic(venue: Venue, durationMs: number): Promise<number> {
  const client = venue.connect('soak-resident');
  try {
    await client.admin().createTopics([
      { topic: STREAM, partitionCount: PARTITIONS },
      { topic: TABLE, partitionCount: PARTITIONS, configs: { 'cleanup.policy': 'compact' } },
    ]);
    let readCount = 0;
    const reader = client.consumer({ groupId: 'soak-reader', topics: [STREAM], autoOffsetReset: 'earliest' });
    const nextKeys = Array<number>(PARTITIONS).fill(0);
    const reading = reader.run(({ partition, key }) => {
      if (String(key) !== String(nextKeys[partition]++)) throw new Error(`Partition ${partition} skipped a record.`);
      readCount++;
    });
    const startMs = performance.now();
    const live = async ([intervalMs, step]: Habit, goesOn: () => boolean) => {
      for (let round = 0; goesOn(); round++) {
        await step(round);
        await delay(Math.max(0, startMs + (round + 1) * intervalMs - performance.now()));
      }
    };
    const [feeding, ...habits] = habitsOf(client, venue);
    let isOver = false;
    const living = Promise.all(habits.map((habit) => live(habit, () => performance.now() - startMs < durationMs)));
    // A visitor waits for a new record, so the stream is fed until the last has left.
    await Promise.race([Promise.all([living.finally(() => (isOver = true)), live(feeding, () => !isOver)]), reading]);
    const ends = await client.admin().listOffsets([STREAM], 'latest');
    const writtenCount = ends.reduce((sum, { offset }) => sum + offset, 0);
    for (let waitedMs = 0; readCount < writtenCount && waitedMs < CATCH_UP_MS; waitedMs += 100) await delay(100);
    if (readCount !== writtenCount) throw new Error(`The reader got ${readCount} of ${writtenCount} records.`);
    return readCount;
  } finally {
    await client.close();
  }
}
