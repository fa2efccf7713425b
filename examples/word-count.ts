// Counts the words of a topic's lines, and asks the running application for the counts.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { serdes } from 'millrace';
import { Streams, StreamsBuilder } from 'millrace/streams';
import { startCluster } from 'millrace/testing';

const text = { key: serdes.string, value: serdes.string };
const builder = new StreamsBuilder();
builder
  .stream('lines', text)
  .flatMapValues((line) => line.toLowerCase().match(/\p{L}+/gu) ?? [])
  // A new key sends the words through a repartition topic, so that one task gets all of a word.
  .groupBy((_key, word) => word, text)
  .count({ name: 'word-counts' })
  .toStream()
  .to('counts', { value: serdes.json<number>() });

const cluster = await startCluster({ topics: [{ topic: 'lines', partitionCount: 2 }, 'counts'] });
const stateDir = mkdtempSync(join(tmpdir(), 'word-count-'));
const { bootstrapServers } = cluster;
// A table's updates go out at each commit, which by default is every 30 s.
const app = new Streams(builder.build(), {
  applicationId: 'word-count',
  bootstrapServers,
  stateDir,
  commitIntervalMs: 100,
});
await app.start();

await cluster.send(['To be,', 'or not to be'].map((value) => ({ topic: 'lines', partition: 0, value })));
for (const [word, count] of Object.entries({ to: '2', be: '2', or: '1', not: '1' })) {
  await cluster.waitForRecords('counts', { where: ({ key, value }) => key === word && value === count });
}
for (const [word, count] of [...app.keyValueStore<string, number>('word-counts').all()].sort()) {
  console.log(`${word}: ${count}`);
}

await app.close();
await cluster.close();
rmSync(stateDir, { recursive: true });
