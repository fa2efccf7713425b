import type { Command } from 'commander';
import { withConnection, type Work } from '../../connection/connect';
import { chosenFlag, isGiven, refuseStrayFlags } from '../../shell/options';
import type { Terminal } from '../../shell/terminal';
import { addAcls } from './add';
import { ACTIONS, addAclsOptions, FLAG_OWNERS, type AclsFlags, type Action } from './flags';
import { listAcls } from './list';
import { removeAcls } from './remove';

const EXAMPLES = `
Examples:
  millrace acls --add --allow-principal User:shop --producer --topic orders
  millrace acls --add --allow-principal User:billing --consumer --topic orders --group billing
  millrace acls --add --allow-principal User:shop --operation All --topic shop- --resource-pattern-type prefixed
  millrace acls --add --deny-principal 'User:*' --deny-host 192.0.2.7 --topic '*'
  millrace acls --list --topic orders --resource-pattern-type match
  millrace acls --remove --allow-principal User:shop --producer --topic orders --force`;

/** Each checks its flags, and gives what is left to do once connected. */
const PLANS: Record<Action, (flags: AclsFlags, terminal: Terminal) => Work> = {
  '--list': listAcls,
  '--add': addAcls,
  '--remove': removeAcls,
};

export function define(command: Command, terminal: Terminal): void {
  addAclsOptions(command)
    .addHelpText('after', EXAMPLES)
    .action(async (flags: AclsFlags) => {
      const bypass = ['--bootstrap-controller', '--authorizer-properties'].find((flag) => isGiven(command, flag));
      if (bypass !== undefined) {
        throw new Error(`${bypass} is not supported. ACLs go through a broker: name one with --bootstrap-server.`);
      }
      const action = chosenFlag(command, ACTIONS);
      refuseStrayFlags(command, action, FLAG_OWNERS);
      if (flags.idempotent && !flags.producer) throw new Error('--idempotent needs --producer.');
      await withConnection(flags, terminal, PLANS[action](flags, terminal));
    });
}
