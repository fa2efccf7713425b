import { afterAll, beforeAll, expect } from 'vitest';
import { runTool } from '../../cli/run-tool';
import { startJavaToolRunner } from '../peers/client-programs';
import { converseWith } from '../peers/conversation';
import type { Output } from '../peers/program';

const TOOL = 'kafka.tools.DumpLogSegments';

/** Every line that the tool prints about sound files. It reports most damage in words alone, and exits with 0. */
const EXPECTED_LINES = [
  /^$/,
  /^Dumping /,
  /^Log starting offset: \d+$/,
  /^baseOffset: .* isvalid: true$/,
  /^\| offset: /,
  /^offset: \d+ position: \d+$/,
  /^timestamp: \d+ offset: \d+$/,
  /^producerId: \d+ producerEpoch: /,
  /^version: 0 producerId: /,
  /\.index is empty\.$/,
  /index passed sanity check\.$/,
];

interface Dump {
  /** What it printed for each file, by path. */
  readonly lines: Map<string, string[]>;
  readonly complaints: string[];
}

/** Runs kafka-dump-log.sh in one JVM for the whole test file. Our own dump-log must print the same each time. */
export function dumpLogTool(): (files: readonly string[], ...flags: string[]) => Promise<Dump> {
  let runner: ReturnType<typeof converseWith>;
  beforeAll(async () => {
    runner = converseWith(await startJavaToolRunner(), () => undefined);
  });
  afterAll(() => runner?.close());
  return async (files, ...flags) => {
    const args = [...flags, '--files', files.join()];
    const [kafkas, ours] = await Promise.all([
      runner.call<Output>(TOOL, { args, input: '' }),
      runTool(['dump-log', ...args]),
    ]);
    const dump = dumpOf(files, kafkas);
    expect(ours.stdout.split('\n')).toEqual(kafkas.stdout.split('\n'));
    expect(ours.exitCode, ours.stderr).toBe(dump.complaints.length === 0 ? 0 : 1);
    return dump;
  };
}

function dumpOf(files: readonly string[], { exitCode, stdout, stderr }: Output): Dump {
  const lines = new Map<string, string[]>();
  for (const section of stdout.split(/^Dumping /m).slice(1)) {
    const [file = '', ...rest] = section.split('\n');
    lines.set(file, rest);
  }
  const complaints = [
    ...stdout.split('\n').filter((line) => !EXPECTED_LINES.some((pattern) => pattern.test(line))),
    ...stderr.split('\n').filter((line) => line !== ''),
    ...files.filter((file) => !lines.has(file)).map((file) => `It did not get to ${file}`),
    ...(exitCode === 0 ? [] : [`It exited with ${exitCode}`]),
  ];
  return { lines, complaints };
}

/** The first group of `pattern`, from each line of `files` that matches. */
export function fieldIn({ lines }: Dump, files: readonly string[], pattern: RegExp): string[] {
  return files.flatMap((file) => lines.get(file) ?? []).flatMap((line) => pattern.exec(line)?.[1] ?? []);
}
