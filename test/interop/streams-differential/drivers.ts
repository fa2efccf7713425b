import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TopologyTestDriver } from '../../../src/entry/streams';
import { startJavaStreamsDriver } from '../peers/client-programs';
import { converseWith } from '../peers/conversation';
import { rows } from './our-processors';
import { ourTopology } from './our-topology';
import { KEYS, type Input, type Output, type Plan, type Results } from './plan';

interface JavaOptions {
  /** RocksDB, its default, which is far slower here than memory. */
  isOnDisk: boolean;
  /** Without the faults that the peer can work around. */
  isMended: boolean;
}

/** For each input, how often Java counted a dropped record. */
export type JavaResults = Results & { dropCounts: number[] };

export async function startJava() {
  const folder = await mkdtemp(join(tmpdir(), 'millrace-streams-driver-'));
  const peer = converseWith(await startJavaStreamsDriver(folder), () => undefined);
  return {
    run: (steps: Plan, inputs: Input[], options: JavaOptions) =>
      peer.call<JavaResults>('run', { steps, inputs, keys: KEYS, ...options }),
    async stop() {
      await peer.close();
      await rm(folder, { recursive: true, force: true });
    },
  };
}

function contents(driver: TopologyTestDriver, name: string, { store, windows }: Plan[number]): string[] {
  const type = store ?? windows?.type ?? 'key-value';
  if (type === 'key-value') return rows(driver.keyValueStore<string, string>(name).all());
  if (type !== 'session') return rows(driver.windowStore<string, string>(name).fetchAll(0, Infinity));
  return KEYS.flatMap((key) => rows(driver.sessionStore<string, string>(name).fetch(key)));
}

/** What async steps give out counts for the last input. */
export async function runOurs(plan: Plan, inputs: Input[]): Promise<Results & { lateCounts: number[] }> {
  await using driver = new TopologyTestDriver(ourTopology(plan), { wallClockTimeMs: 0 });
  const topics = plan.map((_, step) => driver.createOutputTopic(`out-${step}`));
  const late = driver.createOutputTopic('late');
  const text = (bytes: Buffer | null) => bytes?.toString('latin1') ?? null;
  const outputs: Output[][] = [];
  const lateCounts: number[] = [];
  for (const input of inputs) {
    if ('waitMs' in input) driver.advanceWallClockTime(input.waitMs);
    else driver.createInputTopic(input.topic).pipeInput(input.key, input.value, { timestamp: input.timestamp });
    if (input === inputs.at(-1)) await driver.settle();
    outputs.push(
      topics.flatMap((topic, step) =>
        topic.readRecords().map(({ key, value, timestamp }): Output => [step, text(key), text(value), timestamp]),
      ),
    );
    lateCounts.push(late.readRecords().length);
  }
  const stores = plan.flatMap((step) => (step.name ? [[step.name, contents(driver, step.name, step)] as const] : []));
  return { outputs, lateCounts, stores: Object.fromEntries(stores) };
}
