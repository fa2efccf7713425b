import type { Command } from 'commander';
import { messageOf } from '../../../base/millrace-error';
import { nameOf } from '../../../client/partitions';
import { withConnection } from '../../connection/connect';
import { needed } from '../../shell/options';
import type { Terminal } from '../../shell/terminal';
import { cancel } from './cancel';
import { execute } from './execute';
import { addFlags, checkedAction, type Action, type Flags } from './flags';
import { generate } from './generate';
import type { Job } from './job';
import { list, movesOf } from './list';
import { readPlan, readTopicsToMove, type PlanEntry } from './plan-files';
import { Progress } from './progress';
import { statusOf, verify, type Verification } from './verify';
import { untilOver } from './wait';

const EXAMPLES = `
Examples:
  millrace reassign-partitions --generate --all-topics --broker-list 1,2,3,4 --save-plan plan.json
      Plan an even spread over four brokers. To empty a broker, leave it out.
  millrace reassign-partitions --execute --reassignment-json-file plan.json --throttle 50000000 --wait
      Move the replicas at up to 50 MB/s for each broker, and remove the throttle at the end.
  millrace reassign-partitions --execute --reassignment-json-file plan.json --additional --throttle 200000000
      Speed up a move that is under way.
  millrace reassign-partitions --cancel --reassignment-json-file plan.json

Ctrl-C ends the waiting, not the move.`;

export function define(command: Command, terminal: Terminal): void {
  addFlags(command)
    .addHelpText('after', EXAMPLES)
    .action(async (flags: Flags) => {
      const work = prepare(checkedAction(command, flags), flags);
      const say = (...lines: string[]): void => {
        if (!flags.json) for (const line of lines) terminal.print(line);
      };
      const sayUnended = (text: string): void => {
        if (!flags.json) terminal.write(text);
      };
      const result = await withConnection(flags, terminal, ({ admin, cluster }) =>
        work({ admin, terminal, brokers: cluster.brokers, say, sayUnended }),
      );
      if (flags.json) terminal.printJson(result);
    });
}

/** Reads the files. The work that it gives resolves to what `--json` prints. */
function prepare(action: Action, flags: Flags): (job: Job) => Promise<unknown> {
  if (action === '--list') return listWithProgress;
  if (action === '--generate') {
    const request = {
      brokerIds: needed(flags.brokerList, '--broker-list', action),
      topics: flags.topicsToMoveJsonFile === undefined ? undefined : readTopicsToMove(flags.topicsToMoveJsonFile),
      usesRacks: !flags.disableRackAware,
      saveTo: flags.savePlan,
    };
    return (job) => generate(job, request);
  }
  const plan = readPlan(needed(flags.reassignmentJsonFile, '--reassignment-json-file', action));
  if (action === '--cancel') return (job) => cancel(job, plan, flags.preserveThrottles === true);
  if (action === '--execute') return (job) => executeAndFollow(job, plan, flags);
  return (job) => (flags.wait ? waitAndVerify : verifyNow)(job, plan, flags);
}

async function listWithProgress(job: Job): Promise<unknown> {
  const moves = await list(job);
  await new Progress(job, moves.length).note(moves);
  return moves;
}

async function executeAndFollow(job: Job, plan: readonly PlanEntry[], flags: Flags): Promise<unknown> {
  const execution = await execute(job, plan, {
    isAdditional: flags.additional === true,
    allowReplicationFactorChange: !flags.disallowReplicationFactorChange,
    throttle: flags.throttle ?? -1,
    folderThrottle: flags.replicaAlterLogDirsThrottle ?? -1,
  });
  try {
    if (flags.wait) return { ...execution, verification: await waitAndVerify(job, plan, flags) };
    await noteProgress(job, plan);
  } catch (error) {
    // The moves have begun, so the JSON with the way back must still be printed.
    job.terminal.fail(messageOf(error));
  }
  return { ...execution, verification: null };
}

async function verifyNow(job: Job, plan: readonly PlanEntry[], flags: Flags): Promise<Verification> {
  const verification = await verify(job, plan, await statusOf(job, plan), flags.preserveThrottles === true);
  await noteProgress(job, plan);
  return verification;
}

async function waitAndVerify(job: Job, plan: readonly PlanEntry[], flags: Flags): Promise<Verification> {
  const status = await untilOver(job, plan, flags.timeout);
  const verification = await verify(job, plan, status, flags.preserveThrottles === true);
  if (status.isAnyMoving && !flags.preserveThrottles) {
    job.terminal.warn('Other partitions are still moving, so any throttles stay. Run --verify again after them.');
  }
  for (const each of status.partitions.filter(({ state }) => state !== 'completed')) {
    const place = each.replicas.length === 0 ? "doesn't exist" : `is on ${each.replicas.join(',')}`;
    job.terminal.fail(`${nameOf(each)} ${place}, and the plan has it on ${each.targetReplicas.join(',')}.`);
  }
  return verification;
}

async function noteProgress(job: Job, plan: readonly PlanEntry[]): Promise<void> {
  if (job.terminal.streams.stderr.isTTY) await new Progress(job, plan.length).note(await movesOf(job, plan));
}
