import { runKafkaTool } from '../peers/kafka';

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
  /\.index is empty\.$/,
  /index passed sanity check\.$/,
];

export interface Dump {
  /** What it printed for each file, by path. */
  readonly lines: Map<string, string[]>;
  readonly complaints: string[];
}

/** Runs Kafka's kafka-dump-log.sh. */
export async function dump(files: readonly string[], ...flags: string[]): Promise<Dump> {
  const { exitCode, stdout, stderr } = await runKafkaTool(TOOL, [...flags, '--files', files.join()], { mayFail: true });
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
