import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { messageOf } from '../base/millrace-error';
import { commandNameIn, SUMMARIES, type Loaders } from './commands';
import { refuseRepeatedOptions, withDoubleDashes } from './shell/options';
import { Terminal, type Streams } from './shell/terminal';

const EXAMPLES = `
Examples:
  millrace start
  millrace cluster --brokers 3
  millrace ui --bootstrap-server localhost:9092
  millrace topics --create --topic orders --partitions 3
  millrace console-consumer --topic orders --from-beginning
  millrace help topics`;

/** Runs one command to its end, and gives its exit code. It never rejects. */
export async function runCommandLine(args: readonly string[], streams: Streams, loaders: Loaders): Promise<number> {
  const terminal = new Terminal(streams, args);
  try {
    await parseAndRun(args, terminal, loaders);
  } catch (error) {
    // Commander has already said why.
    if (error instanceof CommanderError) terminal.exitCode ||= error.exitCode;
    else terminal.fail(problemOf(error));
  }
  await terminal.finish();
  return terminal.exitCode;
}

async function parseAndRun(args: readonly string[], terminal: Terminal, loaders: Loaders): Promise<void> {
  const program = new Command('millrace')
    .description('A broker that Apache Kafka clients use unchanged, and the tools to run it.')
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({
      writeOut: (text) => terminal.write(text),
      writeErr: (text) => terminal.streams.stderr.write(text),
      outputError: (text) => terminal.fail(usageProblem(text)),
      getOutHelpWidth: () => terminal.streams.stdout.columns ?? 100,
    })
    .addHelpText('after', EXAMPLES);
  const chosenName = commandNameIn(args);
  let spelledOut = args;
  for (const [heading, summaries] of Object.entries(SUMMARIES)) {
    for (const [name, summary] of Object.entries(summaries)) {
      const command = program.command(name).description(summary).helpGroup(heading);
      const load = name === chosenName ? loaders[name] : undefined;
      if (load === undefined) {
        command.action(() => terminal.fail(`${name} must be the first argument.`));
        continue;
      }
      (await load()).define(command, terminal);
      command.version(version, '--version', 'show the version').helpOption('-h, --help', 'show this help');
      refuseRepeatedOptions(command);
      spelledOut = withDoubleDashes(args, command);
    }
  }
  await program.parseAsync(spelledOut, { from: 'user' });
}

/** The client starts a wrong argument's message with the method's name, which a tool's user never saw. */
function problemOf(error: unknown): string {
  const isOfClient = error instanceof Error && error.name === 'ClientError';
  return isOfClient ? error.message.replace(/^(?:client\.)?[a-z][a-zA-Z]*: /, '') : messageOf(error);
}

/** Commander repeats a wrong argument in full, and what follows an `=` may be a secret. A `<key=value>` is ours. */
function usageProblem(text: string): string {
  const line = text.trim().replace(/^error: /, '');
  return line.replace(/(?<! <\w+)=.*'/s, "=…'").replaceAll('\n', ' ');
}
