import type { Command } from 'commander';
import type { Terminal } from '../../shell/terminal';
import { addElectionOptions, holdElections, partitionsInFile, type ElectionFlags } from '../leader-election/elections';

const EXAMPLES = `
Examples:
  millrace preferred-replica-election
      Give every partition back to the first of its replicas.
  millrace preferred-replica-election --zookeeper localhost:2181 --path-to-json-file election.json
      Only those in the file.`;

const HEADINGS = {
  elected: 'Successfully completed preferred leader election',
  notNeeded: 'Preferred replica already elected',
};

export function define(command: Command, terminal: Terminal): void {
  addElectionOptions(command)
    .addHelpText('after', EXAMPLES)
    .action((flags: ElectionFlags) =>
      holdElections(flags, terminal, { type: 'preferred', partitions: partitionsInFile(flags), headings: HEADINGS }),
    );
}
