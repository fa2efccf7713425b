import type { Command } from 'commander';
import type { Admin } from '../../../client/api/admin';
import { nameOf } from '../../../client/partitions';
import { withConnection } from '../../connection/connect';
import { reportingFailures } from '../../shell/failures';
import type { Terminal } from '../../shell/terminal';
import { addFlags, type Flags } from './flags';
import { planReset, type Plan } from './plan';
import { requestOf } from './request';

const EXAMPLES = `
Stop every instance first. Output topics are kept, and deleted state can't be brought back.

Examples:
  millrace streams-application-reset --application-id shop --input-topics orders,customers --dry-run
  millrace streams-application-reset --application-id shop --input-topics orders,customers
  millrace streams-application-reset --application-id shop --input-topics orders --by-duration PT6H --force
  millrace streams-application-reset --application-id shop --input-topics orders --internal-topics shop-totals-changelog`;

export function define(command: Command, terminal: Terminal): void {
  addFlags(command)
    .addHelpText('after', EXAMPLES)
    .action((flags: Flags) => run(command, flags, terminal));
}

async function run(command: Command, flags: Flags, terminal: Terminal): Promise<void> {
  const request = requestOf(command, flags);
  const commandConfig = flags.commandConfig ?? flags.configFile;
  await withConnection({ ...flags, commandConfig }, terminal, async ({ admin }) => {
    const plan = await planReset(admin, terminal, request, flags);
    if (plan === undefined) return;
    print(terminal, flags, flags.dryRun ? plan : await carryOut(admin, terminal, flags.applicationId, plan));
  });
}

/** Gives what was done. The topics go last, and only if all else worked, as that can't be undone. */
async function carryOut(admin: Admin, terminal: Terminal, groupId: string, plan: Plan): Promise<Plan> {
  const removed = plan.removedMembers.length > 0 ? await admin.removeAllGroupMembers(groupId) : [];
  const removedMembers = removed.map(({ memberId }) => memberId).sort();
  const committed = new Set(
    (await reportingFailures(terminal, admin.alterGroupOffsets(groupId, plan.offsets))).map(nameOf),
  );
  const offsets = plan.offsets.filter((each) => committed.has(nameOf(each)));
  if (terminal.exitCode === 0) {
    // A broker drops them some time after their topic, and by then the application may have made it again.
    const stale = (await admin.listGroupOffsets(groupId)).filter(({ topic }) => plan.deletedTopics.includes(topic));
    await reportingFailures(terminal, admin.deleteGroupOffsets(groupId, stale));
  }
  const deleted =
    terminal.exitCode === 0 ? await reportingFailures(terminal, admin.deleteTopics(plan.deletedTopics)) : [];
  return { removedMembers, offsets, deletedTopics: deleted.map(({ topic }) => topic) };
}

function print(terminal: Terminal, { json, dryRun = false, applicationId }: Flags, plan: Plan): void {
  if (json) {
    terminal.printJson({ applicationId, dryRun, ...plan });
    return;
  }
  for (const memberId of plan.removedMembers)
    terminal.print(`${dryRun ? 'Would remove' : 'Removed'} member ${memberId}`);
  for (const { topic, partition, offset } of plan.offsets) {
    terminal.print(`Topic: ${topic} Partition: ${partition} Offset: ${offset}`);
  }
  for (const topic of plan.deletedTopics) terminal.print(`${dryRun ? 'Would delete' : 'Deleted'} topic ${topic}`);
  if (terminal.exitCode === 0) terminal.print(dryRun ? 'This was a dry run: nothing was changed.' : 'Done.');
}
