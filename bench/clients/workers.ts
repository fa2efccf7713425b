import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { cachedFolder } from '../../test/interop/peers/cache';
import { JVM_LOG_FLAG, kafkaClassPath } from '../../test/interop/peers/kafka';
import { Program, run } from '../../test/interop/peers/program';
import { cpuSecondsOf } from '../process-usage';
import type { Job, Tally, Variants } from './job';

export const LIBRARIES = ['Millrace', 'kafkajs', 'platformatic', 'Java'] as const;
export type Library = (typeof LIBRARIES)[number];

const OLDEST_NODE = '22.22';
const pathOf = (name: string) => fileURLToPath(new URL(name, import.meta.url));

export interface Worker {
  readonly variants: Variants;
  run(job: Job): Promise<Tally & { cpuSeconds: number }>;
  close(): Promise<unknown>;
}

/** All three libraries run on one Node, which must suit @platformatic/kafka. */
export async function clientNode(chosen: string | undefined): Promise<string> {
  if (chosen !== undefined) return chosen;
  if (process.versions.node.localeCompare(OLDEST_NODE, 'en', { numeric: true }) >= 0) return process.execPath;
  const folder = await cachedFolder('node-22', [], (draft) =>
    run('micromamba', [
      'create',
      '--yes',
      '--prefix',
      join(draft, 'env'),
      '--channel',
      'conda-forge',
      `nodejs>=${OLDEST_NODE},<23`,
    ]),
  ).catch((cause) => {
    throw new Error(`The client rows need Node ${OLDEST_NODE} or later. Pass --client-node, or install micromamba.`, {
      cause,
    });
  });
  return join(folder, 'env', 'bin', 'node');
}

/** Beside the peers' packages, and built from today's source. */
export async function buildWorker(): Promise<string> {
  const manifest = pathOf('peers/package.json');
  const folder = await cachedFolder('node-clients', [manifest], async (cwd) => {
    await copyFile(manifest, join(cwd, 'package.json'));
    await run('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd });
  });
  const outfile = join(folder, 'worker.mjs');
  await build({
    entryPoints: [pathOf('worker.ts')],
    outfile,
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
  });
  return outfile;
}

/** `nodeCommand` is the interpreter, its flags and the worker's file. */
export async function startWorker(library: Library, [node, ...args]: readonly string[]): Promise<Worker> {
  const program =
    library === 'Java'
      ? new Program('java', ['-Xmx1G', JVM_LOG_FLAG, '-cp', await kafkaClassPath(), pathOf('java/ClientLoad.java')])
      : new Program(node, [...args, library]);
  const lines = createInterface(program.child.stdout)[Symbol.asyncIterator]();
  const reply = async () => {
    const line = await lines.next();
    if (line.done) throw await program.failure();
    return JSON.parse(line.value);
  };
  return {
    variants: await reply(),
    async run(job) {
      const cpuSecondsBefore = cpuSecondsOf(program.child.pid!);
      program.child.stdin.write(`${JSON.stringify(job)}\n`);
      return { ...(await reply()), cpuSeconds: cpuSecondsOf(program.child.pid!) - cpuSecondsBefore };
    },
    close() {
      program.child.stdin.end();
      return program.ended;
    },
  };
}
