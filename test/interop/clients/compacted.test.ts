import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { keyed } from '../../storage/compaction-rig';
import { readBatches, recordsIn } from '../../support/batches';
import { upTo } from '../../support/up-to';
import { BrokerCluster } from '../peers/broker-cluster';
import { startMillrace } from '../peers/millrace';
import { CLIENT_KINDS, openClient } from './client';
import { eventually, Stage } from './stage';

/** The records are old, so the cleaner rolls for them at once. */
const EAGER = {
  'cleanup.policy': 'compact',
  'max.compaction.lag.ms': 1,
  'delete.retention.ms': 0,
  'internal.segment.bytes': 300,
};

let stage: Stage;

beforeAll(async () => {
  stage = new Stage(new BrokerCluster([await startMillrace({ 'log.cleaner.backoff.ms': 50 })]));
});
afterAll(() => stage?.cluster.close());

describe.concurrent.each(CLIENT_KINDS)('$name', (kind) => {
  test('reads a compacted log past every kind of empty batch, and on from its end', async ({ onTestFinished }) => {
    const topic = kind.name;
    await stage.createTopic(topic, 1, EAGER);
    const batches = [
      keyed('a=old'),
      keyed('a=old b=kept a=old', { codec: 'gzip' }),
      // Their headers stay, and fill whole segments.
      ...upTo(12).map((producerId) => keyed('a=old', { producerId })),
      keyed('a=kept c=old'),
      keyed('c='),
    ];
    for (const batch of batches) await stage.append(topic, batch);
    await eventually(async () => expect(recordsIn(await stage.storedLog(topic))).toHaveLength(2));
    expect(readBatches(await stage.storedLog(topic)).at(-1)).toMatchObject({ lastOffset: 18, records: [] });

    const client = await openClient(kind, stage.cluster.bootstrapServers);
    onTestFinished(async () => void (await client.close()));
    const consumer = await client.subscribe({ group: topic, topic });
    const read = () => consumer.records.map(({ offset, key, value }) => `${offset}:${key}=${value}`);
    await eventually(() => expect(read()).toEqual(['2:b=kept', '16:a=kept']));
    await stage.append(topic, keyed('d=new'));
    await eventually(() => expect(read()).toEqual(['2:b=kept', '16:a=kept', '19:d=new']));
    expect(consumer.errors).toEqual([]);
  });
});
