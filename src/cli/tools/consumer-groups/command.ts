import type { Command } from 'commander';
import { withConnection } from '../../connection/connect';
import { chosenFlag, refuseStrayFlags } from '../../shell/options';
import type { Terminal } from '../../shell/terminal';
import { deleteGroups, deleteOffsets } from './deletions';
import { describe } from './describe';
import { ACTIONS, ACTIONS_OF_FLAG, addFlags, RESET_WAYS, type Flags } from './flags';
import { list } from './list';
import { reset } from './reset';
import { validateRegex } from './validate-regex';

const EXAMPLES = `
Examples:
  millrace consumer-groups --list --state
  millrace consumer-groups --describe --group billing
  millrace consumer-groups --describe --group billing --members --verbose
  millrace consumer-groups --reset-offsets --group billing --topic orders --to-earliest
  millrace consumer-groups --reset-offsets --group billing --topic orders:0,1 --by-duration PT1H --execute
  millrace consumer-groups --reset-offsets --group billing --all-topics --to-current --export > saved.csv
  millrace consumer-groups --reset-offsets --group billing --from-file saved.csv --execute
  millrace consumer-groups --delete-offsets --group billing --topic refunds
  millrace consumer-groups --delete --group billing`;

export function define(command: Command, terminal: Terminal): void {
  addFlags(command)
    .addHelpText('after', EXAMPLES)
    .action((flags: Flags) => run(command, flags, terminal));
}

async function run(command: Command, flags: Flags, terminal: Terminal): Promise<void> {
  const action = chosenFlag(command, ACTIONS);
  refuseStrayFlags(command, action, ACTIONS_OF_FLAG);
  if (action === '--validate-regex') {
    validateRegex(flags, terminal);
    return;
  }
  const actions = {
    '--list': list,
    '--describe': describe,
    '--delete': deleteGroups,
    '--delete-offsets': deleteOffsets,
  };
  const work =
    action === '--reset-offsets'
      ? reset(chosenFlag(command, RESET_WAYS), flags, terminal)
      : actions[action](flags, terminal);
  const timeout = { name: 'default.api.timeout.ms', value: String(flags.timeout), origin: '--timeout' };
  await withConnection(flags, terminal, work, { overrides: flags.timeout === undefined ? [] : [timeout] });
}
