import { InvalidArgumentError, Option, program } from 'commander';

export interface Options {
  readonly rows?: RegExp;
  readonly broker?: 'millrace' | 'kafka';
  readonly runs: number;
  readonly warmUps: number;
  readonly seconds: number;
  readonly batchBytes: number;
  readonly partitions: number;
  readonly soakMinutes: number;
  readonly portable?: true;
  readonly cpuProf?: string;
  readonly clientNode?: string;
  readonly chart?: string;
  readonly samples?: string;
  readonly replay?: readonly string[];
}

function wholeNumber(min: number, max: number) {
  return (text: string): number => {
    const value = /^\d+$/.test(text) ? Number(text) : NaN;
    if (value >= min && value <= max) return value;
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}

function pattern(text: string): RegExp {
  try {
    return new RegExp(text);
  } catch {
    throw new InvalidArgumentError('It must be a regular expression.');
  }
}

export function parseOptions(): Options {
  return program
    .name('npm run bench --')
    .description('Measures Millrace and Apache Kafka in turn, prints Markdown, and fails if Millrace misses a target.')
    .option(
      '--rows <pattern>',
      'only the rows whose names match, like "produce.*lz4", "^3 brokers," or "kill|restart"',
      pattern,
    )
    .addOption(new Option('--broker <name>', 'only this broker').choices(['millrace', 'kafka']))
    .option('--runs <count>', 'measured runs of each row', wholeNumber(1, 100), 5)
    .option('--warm-ups <count>', 'unmeasured runs of each row before them', wholeNumber(0, 100), 4)
    .option(
      '--seconds <count>',
      "the length of one run; a load row's two parts each take two thirds of it",
      wholeNumber(1, 600),
      3,
    )
    .option('--batch-bytes <bytes>', "the producer's largest batch", wholeNumber(2048, 1_000_000), 16_384)
    .option('--partitions <count>', 'partitions in the topic', wholeNumber(3, 100), 6)
    .option(
      '--soak-minutes <count>',
      'the length of the soak, which runs only if --rows names it',
      wholeNumber(1, 1440),
      20,
    )
    .option('--portable', "use Millrace's portable data path")
    .option(
      '--cpu-prof <folder>',
      'write a CPU profile of the loaded Millrace broker, or in the client rows of its client, there; this slows it',
    )
    .option('--client-node <path>', 'the Node that runs the client rows: 22.22 or later')
    .option('--chart <file>', "draw the load rows' ratios to Kafka there, as SVG")
    .option('--samples <file>', "keep each run's figures there, as JSON, as soon as they are measured")
    .option('--replay <files...>', 'measure nothing, and report on what --samples kept in these files')
    .parse()
    .opts<Options>();
}
