import { createInterface } from 'node:readline';
import { vi } from 'vitest';
import { Program, run } from '../peers/program';
import {
  type ArgsOf,
  callOn,
  type ConsumerEvent,
  type Driver,
  LATEST,
  type Message,
  type OpenDriver,
} from './commands';

// kcat reads its input a block at a time, and passes over empty lines.
const BLOCK_FILLER = '\n'.repeat(2048);
const KEY_SEPARATOR = '\t';

interface Listing {
  brokers: { name: string }[];
  topics: { topic: string; partitions: unknown[] }[];
}

export const kcatWith =
  (settings: Record<string, string>): OpenDriver =>
  (bootstrapServers, emit) =>
    openKcat(bootstrapServers, emit, settings);

export const openKcat = async (
  ...[bootstrapServers, emit, settings = {}]: [...Parameters<OpenDriver>, Record<string, string>?]
): Promise<Driver> => {
  const connection = ['-b', bootstrapServers, ...Object.entries(settings).flatMap((pair) => ['-X', pair.join('=')])];
  const programs = new Map<string, Program>();
  /** kcat doesn't retry a query whose broker stops under it, and Kafka refuses them for a while after it starts. */
  const query = async (...args: string[]) =>
    (await vi.waitFor(() => run('kcat', [...connection, ...args]), { timeout: 40_000 })).stdout;
  const list = async (...args: string[]) => JSON.parse(await query('-L', '-J', ...args)) as Listing;

  /** With -E it waits for a broker that has gone, rather than exit. */
  function liveProgram(name: string, args: string[]): Program {
    const program = programs.get(name) ?? new Program('kcat', [...connection, '-E', ...args]);
    programs.set(name, program);
    return program;
  }

  async function offsetAt(topic: string, partition: number, timestamp: number): Promise<number> {
    return Number(/offset (-?\d+)/.exec(await query('-Q', '-t', `${topic}:${partition}:${timestamp}`))?.[1]);
  }

  /** While its input is open kcat reports no delivery, so this watches the end of the log. */
  async function produce({ topic, partition, messages, codec = 'none', idempotent }: ArgsOf<'produce'>) {
    const exists = (await list()).topics.some((each) => each.topic === topic);
    const logEnd = () => offsetAt(topic, partition, LATEST);
    const start = exists ? await logEnd() : 0;
    const flags = ['-P', '-t', topic, '-p', String(partition), '-z', codec, '-Z', '-K', KEY_SEPARATOR];
    if (idempotent) flags.push('-X', 'enable.idempotence=true');
    let end = start;
    for (const { headerFlags, lines } of runsOfEqualHeaders(messages)) {
      const args = [...flags, ...headerFlags];
      liveProgram(args.join(' '), args).child.stdin.write(lines.join('') + BLOCK_FILLER);
      end += lines.length;
      await vi.waitUntil(async () => (await logEnd()) >= end, { timeout: 60_000 });
    }
    return messages.map((_, index) => start + index);
  }

  return {
    call: callOn({
      produce,
      logIn: () => run('kcat', [...connection, '-L', '-m', '1']),
      async subscribe({ consumer, group, topic, rebalancing, instanceId }) {
        const args = ['-J', '-u', '-X', 'auto.offset.reset=earliest'];
        if (rebalancing === 'cooperative') args.push('-X', 'partition.assignment.strategy=cooperative-sticky');
        if (instanceId) args.push('-X', `group.instance.id=${instanceId}`);
        watchConsumer(liveProgram(`consumer ${consumer}`, [...args, '-G', group, topic]), consumer, emit);
      },
      closeConsumer: async ({ consumer }) => programs.get(`consumer ${consumer}`)?.end('SIGTERM'),
      listBrokers: async () => (await list()).brokers.map((broker) => broker.name),
      listTopics: async () => (await list()).topics.map((each) => each.topic),
      countPartitions: async ({ topic }) => Number((await list('-t', topic)).topics[0]?.partitions.length),
      offsetAt: ({ topic, timestamp }) => offsetAt(topic, 0, timestamp),
    }),
    log: () => [...programs].map(([name, program]) => `${name}\n${program.log.slice(-1500)}`).join('\n'),
    close: () => Promise.all([...programs.values()].map((program) => program.end('SIGKILL'))),
  };
};

/** Headers are given on the command line, so each set of them takes a process. */
function runsOfEqualHeaders(messages: readonly Message[]) {
  const runs: { headerFlags: string[]; lines: string[] }[] = [];
  for (const { key, value, headers } of messages) {
    const headerFlags = headers.flatMap(([name, text]) => ['-H', text === null ? name : `${name}=${text}`]);
    if (runs.at(-1)?.headerFlags.join() !== headerFlags.join()) runs.push({ headerFlags, lines: [] });
    runs.at(-1)?.lines.push(`${key ?? ''}${KEY_SEPARATOR}${value ?? ''}\n`);
  }
  return runs;
}

function watchConsumer(program: Program, consumer: number, emit: (event: ConsumerEvent) => void): void {
  createInterface(program.child.stdout).on('line', (line) => {
    const { partition, offset, key, payload, headers: keysAndValues = [] } = JSON.parse(line);
    const headers: [string, string | null][] = [];
    while (keysAndValues.length > 0) headers.push(keysAndValues.splice(0, 2));
    emit({ consumer, event: 'record', record: { partition, offset, key, value: payload, headers } });
  });
  createInterface(program.child.stderr).on('line', (line) => {
    if (line.startsWith('% ERROR')) emit({ consumer, event: 'error', error: line });
    if (!/^% Group \S+ rebalanced/.test(line)) return;
    const partitions = [...line.matchAll(/\[(\d+)\]/g)].map((match) => Number(match[1]));
    emit({ consumer, event: /: (revoked:|incremental revoke)/.test(line) ? 'revoked' : 'assigned', partitions });
  });
}
