import { quoted } from '../../../base/settings/quoted';
import type { Admin } from '../../../client/api/admin';
import type { ResetOffset } from '../../../client/api/admin-groups';
import { missingFrom, nameOf } from '../../../client/partitions';
import { refuseHiddenTopics } from '../../shell/hidden-topics';
import type { Terminal } from '../../shell/terminal';
import { findGroups } from '../consumer-groups/chosen-groups';
import { ResetPlanner } from '../consumer-groups/reset-plans';
import type { Flags } from './flags';
import { chooseInternalTopics } from './internal-topics';
import { internalNameIn } from './ownership';
import type { Request } from './request';

export interface Plan {
  readonly removedMembers: readonly string[];
  readonly offsets: readonly ResetOffset[];
  readonly deletedTopics: readonly string[];
}

/** Changes nothing. Undefined, with the failures reported, unless the whole reset can be worked out. */
export async function planReset(
  admin: Admin,
  terminal: Terminal,
  request: Request,
  { force = false, dryRun = false }: Flags,
): Promise<Plan | undefined> {
  const { applicationId } = request;
  const { found, missingIds } = await findGroups(admin, terminal, [applicationId]);
  if (terminal.exitCode !== 0) return undefined;
  const removedMembers = found.flatMap(({ members }) => members.map(({ memberId }) => memberId)).sort();
  if (removedMembers.length > 0 && !force) {
    throw new Error(
      `The group of ${quoted(applicationId)} still has members. Stop every instance. If all have stopped, wait for their sessions to end, or add --force.`,
    );
  }

  const existing = (await admin.listTopics()).map(({ topic }) => topic);
  const userTopics = [...request.inputTopics, ...request.intermediateTopics];
  const missing = userTopics.filter((topic) => !existing.includes(topic));
  await refuseHiddenTopics(admin, missing);
  if (missing.length > 0) throw new Error(`Nothing was changed, because there is no topic ${missing.join(' or ')}.`);
  const deletedTopics = await chooseInternalTopics(admin, terminal, request, existing);

  // A stopped instance's last transaction may yet move the offsets.
  const committed = await admin.listGroupOffsets(applicationId, { requireStable: !dryRun });
  const offsets = await planOffsets(admin, terminal, request);
  if (offsets === undefined) return undefined;
  if (missingIds.length > 0)
    terminal.warn(`There is no group ${quoted(applicationId)}. Check the id, unless it has expired.`);
  for (const topic of new Set(committed.map((each) => each.topic))) {
    if (userTopics.includes(topic) || internalNameIn(topic, applicationId) !== undefined) continue;
    terminal.warn(`The offsets in ${topic} stay as they are, since --input-topics doesn't name it.`);
  }
  return { removedMembers, offsets, deletedTopics };
}

async function planOffsets(
  admin: Admin,
  terminal: Terminal,
  { applicationId, inputTopics, intermediateTopics, to }: Request,
): Promise<ResetOffset[] | undefined> {
  const planner = new ResetPlanner(admin, terminal, applicationId);
  if (Array.isArray(to)) {
    const partitions = (await admin.describeTopics(inputTopics)).flatMap((topic) => topic.partitions);
    const [gap] = missingFrom(to, partitions);
    if (gap !== undefined) throw new Error(`--from-file has no line for ${nameOf(gap)}.`);
  }
  const inputs = await (Array.isArray(to) ? planner.planSaved(to) : planner.plan(inputTopics, to));
  const intermediates = await planner.plan(intermediateTopics, 'latest');
  return inputs && intermediates && [...inputs, ...intermediates];
}
