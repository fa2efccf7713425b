import { InvalidArgumentError, type Command } from 'commander';
import type { ElectionType } from '../../../client/api/admin-cluster';
import { chosenFlag, MAX_INT32, needed, refuseStrayFlags, wholeNumber } from '../../shell/options';
import type { Terminal } from '../../shell/terminal';
import { addElectionOptions, holdElections, partitionsInFile, type ElectionFlags } from './elections';

const EXAMPLES = `
Examples:
  millrace leader-election --election-type preferred --all-topic-partitions
      Give every partition back to the first of its replicas.
  millrace leader-election --election-type preferred --path-to-json-file election.json
  millrace leader-election --election-type unclean --topic orders --partition 0
      Let a replica that is behind lead a partition that has no leader. The records that it lacks are lost.`;

interface Flags extends ElectionFlags {
  readonly electionType?: ElectionType;
  readonly topic?: string;
  readonly partition?: number;
}

export function define(command: Command, terminal: Terminal): void {
  command
    .option('--election-type <type>', 'preferred, or unclean, which can lose records', electionType)
    .option('--all-topic-partitions', 'every partition that needs it')
    .option('--topic <name>', 'the topic of one partition')
    .option('--partition <number>', 'that partition', wholeNumber(0, MAX_INT32));
  addElectionOptions(command)
    .addHelpText('after', EXAMPLES)
    .action((flags: Flags) => {
      const type = needed(flags.electionType, '--election-type preferred or unclean', 'An election');
      const choice = chosenFlag(command, ['--all-topic-partitions', '--topic', '--path-to-json-file']);
      refuseStrayFlags(command, choice, { '--partition': ['--topic'] });
      const partitions =
        flags.topic === undefined
          ? partitionsInFile(flags)
          : [{ topic: flags.topic, partition: needed(flags.partition, '--partition', '--topic') }];
      const headings = {
        elected: `Successfully completed leader election (${type.toUpperCase()})`,
        notNeeded: 'Valid replica already elected',
      };
      return holdElections(flags, terminal, { type, partitions, headings });
    });
}

function electionType(text: string): ElectionType {
  const type = text.toLowerCase();
  if (type === 'preferred' || type === 'unclean') return type;
  throw new InvalidArgumentError('It must be preferred or unclean.');
}
