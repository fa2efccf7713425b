import { InvalidArgumentError, Option, type Command } from 'commander';
import { quoted } from '../../../base/settings/quoted';
import { topicNameProblem } from '../../../protocol/topic-name';
import { addConnectionOptions } from '../../connection/connection-flags';
import { RepeatableOption } from '../../shell/options';
import { addResetWays, type Flags as GroupFlags } from '../consumer-groups/flags';

export interface Flags extends GroupFlags {
  readonly applicationId: string;
  /** A list for each time that the flag is given. */
  readonly inputTopics?: string[][];
  readonly intermediateTopics?: string[][];
  readonly internalTopics?: string[][];
  readonly force?: boolean;
  readonly configFile?: string;
}

export function addFlags(command: Command): Command {
  command
    .optionsGroup('What to reset:')
    .requiredOption('--application-id <id>', 'the application', applicationId)
    .addOption(
      new RepeatableOption('--input-topics <a,b,…>', 'topics to read again, by default from the start', topics),
    )
    .addOption(
      new RepeatableOption('--intermediate-topics <a,b,…>', 'topics that it writes and reads: skip to the end', topics),
    )
    .addOption(new RepeatableOption('--internal-topics <a,b,…>', 'delete only these of its internal topics', topics));
  addResetWays(command)
    .option('--from-file <file>', 'the offsets in a CSV file of topic,partition,offset')
    .optionsGroup('Options:')
    .option('--dry-run', 'only show what would be done')
    .option('--force', "remove the group's members first, for stopped instances whose sessions haven't ended")
    .addOption(new Option('--config-file <file>', 'an older name of --command-config').conflicts('commandConfig'));
  return addConnectionOptions(command);
}

function applicationId(text: string): string {
  if (topicNameProblem(text) === undefined) return text;
  throw new InvalidArgumentError(
    'It must be ASCII letters, digits, ".", "_" and "-", as it starts the names of topics.',
  );
}

function topics(text: string): string[] {
  const names = text
    .split(',')
    .map((name) => name.trim())
    .filter((name) => name !== '');
  for (const name of names) {
    const problem = topicNameProblem(name);
    if (problem !== undefined) throw new InvalidArgumentError(`${quoted(name)} is no topic. ${problem}`);
  }
  return names;
}
