import { Option, type Command } from 'commander';
import { withConnection } from '../../connection/connect';
import { addConnectionOptions, type ConnectionFlags } from '../../connection/connection-flags';
import { chosenFlag, RepeatableOption, refuseStrayFlags } from '../../shell/options';
import type { Terminal } from '../../shell/terminal';
import { alterConfigs, readEdits, type EditFlags } from './alter';
import { describeConfigs } from './describe';
import { entityOf, singleResource, UNSUPPORTED_FLAGS, type EntityFlags } from './entity';

const EXAMPLES = `
Examples:
  millrace configs --describe --topic orders
  millrace configs --describe --broker 1 --all
  millrace configs --alter --topic orders --add-config 'retention.ms=86400000,cleanup.policy=[compact,delete]'
  millrace configs --alter --entity-type topics --entity-name orders --delete-config retention.ms
  millrace configs --alter --broker-defaults --add-config min.insync.replicas=2`;

const FLAG_OWNERS = {
  '--all': ['--describe'],
  '--add-config': ['--alter'],
  '--add-config-file': ['--alter'],
  '--delete-config': ['--alter'],
};

interface ConfigsFlags extends ConnectionFlags, EntityFlags, EditFlags {
  readonly all?: boolean;
}

export function define(command: Command, terminal: Terminal): void {
  command
    .option('--describe', 'print the settings that were changed on it')
    .option('--all', 'print every setting, with defaults')
    .option('--alter', 'change settings; the others stay')
    .addOption(new RepeatableOption('--add-config <k1=v1,k2=[v2,v3]>', 'settings to set'))
    .option('--add-config-file <file>', 'the same, from a properties file')
    .addOption(new RepeatableOption('--delete-config <k1,k2>', 'settings to return to their defaults'))
    .option('--entity-type <type>', 'topics, brokers or groups')
    .option('--entity-name <name>', 'which one; without it, --describe shows all of the type')
    .option('--entity-default', 'the defaults of all brokers')
    .option('--topic <name>', 'short for --entity-type topics --entity-name')
    .option('--broker <id>', 'short for --entity-type brokers --entity-name')
    .option('--broker-defaults', 'short for --entity-type brokers --entity-default')
    .option('--group <id>', 'short for --entity-type groups --entity-name');
  for (const flags of UNSUPPORTED_FLAGS) command.addOption(new Option(flags).hideHelp());
  addConnectionOptions(command)
    .addHelpText('after', EXAMPLES)
    .action(async (flags: ConfigsFlags) => {
      const action = chosenFlag(command, ['--describe', '--alter']);
      refuseStrayFlags(command, action, FLAG_OWNERS);
      const entity = entityOf(command, flags);
      if (action === '--describe') {
        return withConnection(flags, terminal, (connection) => describeConfigs(connection, entity, flags, terminal));
      }
      const change = { resource: singleResource(entity), ...readEdits(flags) };
      return withConnection(flags, terminal, ({ admin }) => alterConfigs(admin, change, flags, terminal));
    });
}
