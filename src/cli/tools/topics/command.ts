import type { Command } from 'commander';
import { withConnection, type Work } from '../../connection/connect';
import { chosenFlag, refuseStrayFlags } from '../../shell/options';
import type { Terminal } from '../../shell/terminal';
import { createTopic, deleteTopics, growTopics } from './changes';
import { describeTopics, listTopics } from './descriptions';
import { ACTIONS, addTopicsOptions, FLAG_OWNERS, type Action, type TopicsFlags } from './flags';

const EXAMPLES = `
Examples:
  millrace topics --list
  millrace topics --create --topic orders --partitions 6 --replication-factor 3 --config retention.ms=86400000
  millrace topics --describe --topic 'orders.*'
  millrace topics --describe --under-replicated-partitions --json
  millrace topics --alter --topic orders --partitions 12
  millrace topics --delete --topic orders --if-exists`;

/** Each checks its flags, and gives what is left to do once connected. */
const PLANS: Record<Action, (flags: TopicsFlags, terminal: Terminal) => Work> = {
  '--list': listTopics,
  '--describe': describeTopics,
  '--create': createTopic,
  '--alter': growTopics,
  '--delete': deleteTopics,
};

export function define(command: Command, terminal: Terminal): void {
  addTopicsOptions(command)
    .addHelpText('after', EXAMPLES)
    .action(async (flags: TopicsFlags) => {
      const action = chosenFlag(command, ACTIONS);
      if (flags.deleteConfig !== undefined || (action === '--alter' && flags.config !== undefined)) {
        throw new Error(
          "A topic's settings are changed with: millrace configs --alter --topic <name> --add-config <key=value>, or --delete-config <key>",
        );
      }
      refuseStrayFlags(command, action, FLAG_OWNERS);
      await withConnection(flags, terminal, PLANS[action](flags, terminal));
    });
}
