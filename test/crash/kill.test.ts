import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bundle, PROJECT_ROOT } from '../../scripts/bundle';
import { createTopicsApi } from '../../src/protocol/apis/create-topics';
import { findCoordinatorApi } from '../../src/protocol/apis/find-coordinator';
import { initProducerIdApi } from '../../src/protocol/apis/init-producer-id';
import { ErrorCode } from '../../src/protocol/error-codes';
import { ALL_CODECS } from '../support/batches';
import { seededRandom } from '../support/seeded-random';
import { temporaryFolder } from '../support/temporary-folder';
import { WireClient } from '../support/wire-client';
import { Committer } from './committer';
import { KillableBroker } from './killable-broker';
import { PartitionLedger } from './partition-ledger';
import { RetryingProducer } from './retrying-producer';

const SEED = 1;
const ROUNDS = 54;
const BROKER_SETTINGS = { 'log.flush.offset.checkpoint.interval.ms': 40, 'offsets.topic.num.partitions': 2 };
const SMALL_SEGMENTS = { 'internal.segment.bytes': '32768', 'index.interval.bytes': '512' };
const TOPICS = [
  { name: 'as-sent', numPartitions: 3, settings: SMALL_SEGMENTS },
  { name: 'recompressed', numPartitions: 1, settings: { ...SMALL_SEGMENTS, 'compression.type': 'lz4' } },
];

async function bundledCli() {
  mkdirSync(join(PROJECT_ROOT, '.cache'), { recursive: true });
  const folder = mkdtempSync(join(PROJECT_ROOT, '.cache', 'crash-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  await bundle(folder);
  return join(folder, 'cli.js');
}

async function createTopics(client: WireClient) {
  const topics = TOPICS.map(({ name, numPartitions, settings }) => {
    const configs = Object.entries(settings).map(([setting, value]) => ({ name: setting, value }));
    return { name, numPartitions, replicationFactor: 1, configs };
  });
  const created = await client.send(createTopicsApi, 7, { topics, timeoutMs: 60_000 });
  const coordinator = await client.send(findCoordinatorApi, 3, { key: 'any' });
  expect([...created.topics, coordinator].map((each) => each.errorCode)).toEqual([0, 0, 0]);
}

async function newProducerId(client: WireClient) {
  const { errorCode, producerId } = await client.send(initProducerIdApi, 4, { transactionalId: null });
  expect(errorCode).toBe(ErrorCode.NONE);
  return producerId;
}

test('through kill -9 upon kill -9, each acknowledged record stays, once and in order, as do committed offsets', async () => {
  const random = seededRandom(SEED);
  const dataFolder = temporaryFolder();
  const broker = new KillableBroker(await bundledCli(), dataFolder, BROKER_SETTINGS);
  onTestFinished(() => broker.kill());
  let port = await broker.start();
  let client = await WireClient.connect(port);
  await createTopics(client);

  const ledgers = TOPICS.flatMap(({ name, numPartitions }) =>
    Array.from({ length: numPartitions }, (_, partition) => new PartitionLedger(name, partition)),
  );
  const committers = ['first', 'second'].map((groupId) => new Committer(groupId, 'as-sent'));
  const producerIds: number[] = [];
  const producers: RetryingProducer[] = [];
  for (const [index, codec] of ALL_CODECS.entries()) {
    producerIds.push(await newProducerId(client));
    producers.push(new RetryingProducer(producerIds[index], codec, ledgers, seededRandom(SEED * 100 + index)));
  }
  const earlyKills = { starting: 0, recovering: 0 };

  for (let index = 1; index <= ROUNDS; index++) {
    for (const committer of committers) await committer.audit(client);
    for (const ledger of ledgers) await (index % 18 === 0 ? ledger.auditFromStart(client) : ledger.audit(client));
    producerIds.push(await newProducerId(client));

    // Short rounds die among the retries, long ones after rolls and checkpoints.
    let repliesLeft = 1 + random.below(random.below(4) === 0 ? 10 : 300);
    let killed: Promise<void> | undefined;
    const round = {
      port,
      sendsNew: true,
      isKilled: () => killed !== undefined,
      onAcknowledged: () => void (--repliesLeft === 0 && (killed = broker.kill())),
    };
    // A producer that sits a round out leaves its retries to be recognised after later rolls and restarts.
    const resting = producers[random.below(producers.length)];
    await Promise.all([...producers, ...committers].filter((each) => each !== resting).map((each) => each.run(round)));
    await killed;

    if (index % 6 === 0 && (await broker.killWhileStarting((broker.startTimeMs * (40 + random.below(60))) / 100))) {
      earlyKills.starting++;
    }
    if (index % 3 === 1 && (await broker.killWhileRecovering(1 + random.below(8)))) earlyKills.recovering++;
    port = await broker.start();
    client = await WireClient.connect(port);
  }

  for (const committer of committers) await committer.audit(client);
  for (const ledger of ledgers) await ledger.audit(client);
  const retriesOnly = { port, sendsNew: false, isKilled: () => false, onAcknowledged: () => {} };
  await Promise.all(producers.map((producer) => producer.run(retriesOnly)));
  for (const ledger of ledgers) {
    await ledger.auditFromStart(client);
    expect(ledger.sent.filter((batch) => batch.acknowledgedOffset === undefined)).toEqual([]);
  }
  expect(new Set(producerIds).size, 'distinct producer ids').toBe(producerIds.length);

  // The run must have met what it is meant to test.
  const files = readdirSync(join(dataFolder, 'as-sent-0'));
  expect(files.filter((name) => name.endsWith('.log')).length).toBeGreaterThan(10);
  expect(files.some((name) => name.endsWith('.snapshot'))).toBe(true);
  expect(producers.reduce((sum, producer) => sum + producer.duplicateCount, 0)).toBeGreaterThan(ROUNDS / 2);
  expect(Math.min(...committers.map((committer) => committer.acknowledgedCount))).toBeGreaterThan(ROUNDS);
  expect(earlyKills.starting).toBeGreaterThan(0);
  expect(earlyKills.recovering).toBeGreaterThan(0);
}, 300_000);
