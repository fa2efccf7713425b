import { Option, type Command } from 'commander';
import { withConnection, type Work } from '../../connection/connect';
import { addConnectionOptions, type ConnectionFlags } from '../../connection/connection-flags';
import { chosenFlag, RepeatableOption, refuseStrayFlags } from '../../shell/options';
import type { Terminal } from '../../shell/terminal';
import { alterConfigs, readEdits, type EditFlags } from './alter';
import { alterClients } from './alter-clients';
import { describeConfigs } from './describe';
import { describeClients } from './describe-clients';
import { collectNames, entityOf, singleResource, UNSUPPORTED_FLAGS, type EntityFlags } from './entity';

const EXAMPLES = `
Examples:
  millrace configs --describe --topic orders
  millrace configs --describe --broker 1 --all
  millrace configs --alter --topic orders --add-config 'retention.ms=86400000,cleanup.policy=[compact,delete]'
  millrace configs --alter --entity-type topics --entity-name orders --delete-config retention.ms
  millrace configs --alter --broker-defaults --add-config min.insync.replicas=2
  millrace configs --alter --user billing --add-config 'SCRAM-SHA-256=[iterations=8192,password=change-me]'
  millrace configs --alter --user billing --client invoices --add-config consumer_byte_rate=1048576
  millrace configs --alter --ip-defaults --add-config connection_creation_rate=100
  millrace configs --describe --entity-type users`;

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
    .addOption(new RepeatableOption('--entity-type <type>', 'topics, brokers, groups, ips, or users, clients or both'))
    .addOption(new RepeatableOption('--entity-name <name>', 'which one; without it, --describe shows all of the type'))
    .option('--entity-default', 'in the place of a name: the defaults of all brokers, users, clients or ips')
    .option('--topic <name>', 'short for --entity-type topics --entity-name')
    .option('--broker <id>', 'short for --entity-type brokers --entity-name')
    .option('--broker-defaults', 'short for --entity-type brokers --entity-default')
    .option('--group <id>', 'short for --entity-type groups --entity-name')
    .option('--user <name>', 'short for --entity-type users --entity-name')
    .option('--user-defaults', 'short for --entity-type users --entity-default')
    .option('--client <id>', 'short for --entity-type clients --entity-name')
    .option('--client-defaults', 'short for --entity-type clients --entity-default')
    .option('--ip <address>', 'short for --entity-type ips --entity-name')
    .option('--ip-defaults', 'short for --entity-type ips --entity-default');
  const names = collectNames(command);
  for (const flags of UNSUPPORTED_FLAGS) command.addOption(new Option(flags).hideHelp());
  addConnectionOptions(command)
    .addHelpText('after', EXAMPLES)
    .action(async (flags: ConfigsFlags) => {
      const action = chosenFlag(command, ['--describe', '--alter']);
      refuseStrayFlags(command, action, FLAG_OWNERS);
      const entity = entityOf(command, flags, names);
      if (!('resource' in entity)) {
        const describe: Work = ({ admin }) => describeClients(admin, entity, flags, terminal);
        const work = action === '--describe' ? describe : alterClients(entity, readEdits(flags), flags, terminal);
        return withConnection(flags, terminal, work);
      }
      if (action === '--describe') {
        return withConnection(flags, terminal, (connection) => describeConfigs(connection, entity, flags, terminal));
      }
      const change = { resource: singleResource(entity), ...readEdits(flags) };
      return withConnection(flags, terminal, ({ admin }) => alterConfigs(admin, change, flags, terminal));
    });
}
