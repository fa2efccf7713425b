import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { build } from 'esbuild';
import { PROJECT_ROOT } from '../../scripts/bundle';
import { PEERS_FOLDER } from '../../test/interop/peers/cache';
import { jarFolder } from '../../test/interop/peers/maven';
import { Program } from '../../test/interop/peers/program';
import type { Contender } from '../figures';
import type { Job, Tally } from './job';

const SOURCES = join(PROJECT_ROOT, 'bench', 'streams');
const JOB_TIMEOUT_MS = 600_000;

/** A process that runs one application after another, so that its code stays compiled. */
export interface Worker {
  readonly pid: number;
  run(job: Job): Promise<Tally>;
  close(): Promise<unknown>;
}

async function startMillrace(cpuProf: string | undefined): Promise<Program> {
  const outfile = join(PROJECT_ROOT, '.cache', 'bench-streams', 'application.mjs');
  const entryPoints = [join(SOURCES, 'application.ts')];
  await build({ entryPoints, outfile, bundle: true, packages: 'external', platform: 'node', format: 'esm' });
  const profiling = cpuProf === undefined ? [] : ['--cpu-prof', `--cpu-prof-dir=${resolve(cpuProf)}`];
  return new Program(process.execPath, [...profiling, outfile]);
}

async function startJava(): Promise<Program> {
  const jars = join(await jarFolder('streams', join(PEERS_FOLDER, 'streams', 'pom.xml')), '*');
  const flags = ['-Xmx1G', '-Xms1G', '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn'];
  return new Program('java', [...flags, '-cp', jars, join(SOURCES, 'StreamsLoad.java')]);
}

export async function startWorker(contender: Contender, cpuProf?: string): Promise<Worker> {
  const program = await (contender === 'Millrace' ? startMillrace(cpuProf) : startJava());
  const lines = createInterface(program.child.stdout)[Symbol.asyncIterator]();
  let isBusy = false;
  return {
    pid: program.child.pid!,
    async run(job) {
      isBusy = true;
      program.child.stdin.write(`${JSON.stringify(job)}\n`);
      // One that lost a record would wait for it for good.
      const timer = setTimeout(() => void program.end('SIGKILL'), JOB_TIMEOUT_MS);
      const line = await lines.next().finally(() => clearTimeout(timer));
      if (line.done) throw await program.failure();
      isBusy = false;
      return JSON.parse(line.value) as Tally;
    },
    close() {
      program.child.stdin.end();
      return isBusy ? program.end('SIGKILL') : program.ended;
    },
  };
}
