import { expect, test } from 'vitest';
import { fileWith } from '../../cli/run-tool';
import { uniqueName, type Stage, type ToolName } from './stage';
import type { Part } from './suite';

/** The shape of a number stays: how many digits follow its point. */
const maskNumber = (text: string) => text.replace(/^\d+/, '#').replace(/\d/g, '0');

/** Rates and latencies vary, and so does the number of progress lines. */
const steadyProducerText = (stdout: string) =>
  stdout
    .replace(/^(\d+ records sent, .* max latency\.|In steady state\.|Option .* deprecated .*)\n/gm, '')
    .replace(/[\d.]+(?= (records\/sec|MB\/sec|ms))/g, maskNumber);

/** Only the header, the megabytes and the count of records stay. */
const steadyConsumerText = (stdout: string) =>
  stdout.replace(/^Warning: .* deprecated.*\n/gm, '').replace(/^\d.*/gm, (line) =>
    line
      .split(', ')
      .map((cell, column) =>
        column < 2 ? cell.replace(/\d/g, '0') : column === 2 || column === 4 ? cell : maskNumber(cell),
      )
      .join(', '),
  );

/** Runs Kafka's tool and then ours. Each has a name of its own for a topic or a group. */
async function runBoth({ kafkas, ours }: Stage, tool: ToolName, argsOf: (name: string) => Promise<string> | string) {
  const runs = [];
  for (const run of [kafkas, ours]) {
    const name = uniqueName('perf');
    const { exitCode, stdout, stderr } = await run(tool, (await argsOf(name)).split(' '));
    expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: '' });
    runs.push({ name, stdout });
  }
  return runs as [kafkas: (typeof runs)[number], ours: (typeof runs)[number]];
}

function produceWithBoth(stage: Stage, flags: string) {
  return runBoth(stage, 'producer-perf-test', async (topic) => {
    await stage.cluster.createTopic(topic);
    return `--topic ${topic} ${flags}`;
  });
}

async function valuesOf({ client }: Stage, topic: string) {
  const values = [];
  for await (const { key, value } of client.read({ topic, isolationLevel: 'read_committed' }))
    values.push(key ?? String(value));
  return values;
}

/** Our table has some of the rows of Kafka's. */
function expectMetricsAmong(kafkas: string, ours: string) {
  const namesOf = (stdout: string) => stdout.split(/\n\nMetric Name +Value\n/)[1]!.match(/^\S+(?= +: \d+\.\d{3}$)/gm);
  expect(namesOf(ours)?.length).toBeGreaterThan(5);
  expect(namesOf(kafkas)).toEqual(expect.arrayContaining(namesOf(ours)!));
}

export default ((stage) => {
  const numbers = Array.from({ length: 300 }, (_, index) => String(index));

  test.each([
    {
      what: 'random letters, with the older flags',
      flags: () => '--record-size 50 --throughput -1 --producer-props acks=all compression.type=lz4',
      values: numbers.map(() => expect.stringMatching(/^[A-Z]{50}$/)),
    },
    {
      what: 'numbers in transactions, after a warm-up',
      flags: () => '--payload-monotonic --throughput 3000 --transaction-duration-ms 50 --warmup-records 100',
      values: numbers,
    },
    {
      what: 'the payloads of a file',
      flags: () =>
        `--throughput -1 --payload-file ${fileWith('grün;a\nb;')} --payload-delimiter ; --command-property linger.ms=1`,
      values: numbers.map(() => expect.toBeOneOf(['grün', 'a\nb'])),
    },
  ])('producer-perf-test sends $what', async ({ flags, values }) => {
    const [kafkas, ours] = await produceWithBoth(stage(), `--num-records 300 ${flags()}`);
    expect(steadyProducerText(ours.stdout)).toBe(steadyProducerText(kafkas.stdout));
    for (const { name } of [kafkas, ours]) await expect.poll(() => valuesOf(stage(), name)).toEqual(values);
  });

  test('producer-perf-test prints progress and metrics', async () => {
    const flags = '--num-records 100 --record-size 1 --throughput 1000 --reporting-interval 10 --print-metrics';
    const [kafkas, ours] = await produceWithBoth(stage(), flags);
    const firstLine = (stdout: string) => stdout.split('\n')[0]!.replace(/\d[\d.]*/g, maskNumber);
    expect(firstLine(ours.stdout)).toBe(firstLine(kafkas.stdout));
    expectMetricsAmong(kafkas.stdout, ours.stdout);
    for (const { stdout } of [kafkas, ours])
      expect(stdout).toMatch(/^producer-metrics:record-send-total:.* 100\.000$/m);
  });

  test('consumer-perf-test reads the same records, and commits the same offsets', async () => {
    const { cluster, client, admin } = stage();
    const topic = uniqueName('read');
    await cluster.createTopic(topic, { partitions: 2 });
    await using producer = client.producer();
    await producer.sendBatch(
      Array.from({ length: 2000 }, (_, index) => ({
        topic,
        partition: index % 2,
        key: `k${index}`,
        value: 'v'.repeat(500),
      })),
    );
    const consumeWithBoth = (flags: string) =>
      runBoth(stage(), 'consumer-perf-test', (group) => `--group ${group} ${flags}`);

    for (const flags of [
      `--topic ${topic} --messages 2000 --fetch-size 100000 --socket-buffer-size 200000`,
      `--include ${topic}.* --num-records 2000 --hide-header --date-format yy/MM/dd'T'HH.mm`,
    ]) {
      const [kafkas, ours] = await consumeWithBoth(flags);
      expect(steadyConsumerText(ours.stdout)).toBe(steadyConsumerText(kafkas.stdout));
      expect(ours.stdout).toMatch(/, 0\.9622, [\d.]+, 2000, /);
      for (const { name } of [kafkas, ours])
        expect(await admin.listGroupOffsets(name)).toMatchObject([{ offset: 1000 }, { offset: 1000 }]);
    }

    const [kafkasIdle, oursIdle] = await consumeWithBoth(
      `--topic ${topic} --num-records 1 --from-latest --timeout 300`,
    );
    expect(steadyConsumerText(oursIdle.stdout)).toBe(steadyConsumerText(kafkasIdle.stdout));

    const [kafkas, ours] = await consumeWithBoth(
      `--topic ${topic} --num-records 2000 --show-detailed-stats --reporting-interval 1 --print-metrics`,
    );
    const start = (stdout: string) =>
      stdout
        .split('\n', 2)
        .map((line) =>
          line.replace(/(?<=, )-?\d[\d.]*/g, (cell) => maskNumber(cell.replace('-', ''))).replace(/\d/g, '0'),
        );
    expect(start(ours.stdout)).toEqual(start(kafkas.stdout));
    expectMetricsAmong(kafkas.stdout, ours.stdout);
  });
}) satisfies Part;
