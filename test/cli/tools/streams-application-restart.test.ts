import { expect, test } from 'vitest';
import { serdes } from '../../../src/entry/client';
import { Streams, StreamsBuilder } from '../../../src/entry/streams';
import { temporaryFolder } from '../../support/temporary-folder';
import { toolCluster } from './tool-cluster';

const { run, client, address } = toolCluster('streams-application-reset');

test('after a reset, an instance drops the state in its folder, even if the new changelog has outgrown the old', async () => {
  const builder = new StreamsBuilder();
  builder
    .stream('words', { value: serdes.string })
    .groupBy((_key, word) => word, { key: serdes.string })
    .count({ name: 'counts' });
  const topology = builder.build();
  const send = (words: string[]) =>
    client()
      .producer()
      .sendBatch(words.map((value) => ({ topic: 'words', value })));
  async function expectCounts(stateDir: string, counts: Record<string, number>) {
    await using streams = new Streams(topology, {
      applicationId: 'tally',
      bootstrapServers: address(),
      stateDir,
      commitIntervalMs: 20,
    });
    await streams.start();
    await expect.poll(() => Object.fromEntries(streams.keyValueStore<string, number>('counts').all())).toEqual(counts);
  }
  const [oldFolder, newFolder] = [temporaryFolder(), temporaryFolder()];
  await client()
    .admin()
    .createTopics([{ topic: 'words', partitionCount: 1 }]);
  await send(['old', 'both']);
  await expectCounts(oldFolder, { old: 1, both: 1 });

  const reset = (line: string) => run(`--application-id tally --input-topics words ${line}`);
  expect(await reset('--to-earliest')).toMatchObject({ exitCode: 0, stderr: '' });
  await send(['both']);
  await expectCounts(oldFolder, { old: 1, both: 2 });

  expect(await reset('--to-latest')).toMatchObject({ exitCode: 0, stderr: '' });
  const words = ['both', ...'abcdefghijklmnop'];
  const counts = Object.fromEntries(words.map((word) => [word, 1]));
  await send(words);
  await expectCounts(newFolder, counts);
  await expectCounts(oldFolder, counts);
});
