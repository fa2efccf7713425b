import { quoted } from '../../../base/settings/quoted';
import type { Admin } from '../../../client/api/admin';
import type { Terminal } from '../../shell/terminal';
import { mapGroups } from '../consumer-groups/chosen-groups';
import { internalNameIn, ownerOf, type TopicsByGroup } from './ownership';
import type { Request } from './request';

/** The topics to delete, sorted. It throws if one that the user didn't name may be another application's. */
export async function chooseInternalTopics(
  admin: Admin,
  terminal: Terminal,
  { applicationId, inputTopics, intermediateTopics, internalTopics: named }: Request,
  existing: readonly string[],
): Promise<readonly string[]> {
  const candidates = existing
    .filter((topic) => internalNameIn(topic, applicationId) !== undefined)
    .filter((topic) => !inputTopics.includes(topic) && !intermediateTopics.includes(topic))
    .sort();
  const groups = await groupsThatMayOwn(admin, candidates);
  const owners = new Map(candidates.map((topic) => [topic, ownerOf(topic, applicationId, groups)]));
  for (const topic of named ?? []) {
    if (!owners.has(topic))
      throw new Error(`--internal-topics: ${quoted(applicationId)} has no internal topic ${topic}.`);
    const owner = owners.get(topic) ?? applicationId;
    if (owner !== applicationId) throw new Error(`--internal-topics: ${topic} belongs to ${quoted(owner)}.`);
  }
  if (named !== undefined) return named;

  const own = candidates.filter((topic) => owners.get(topic) === applicationId);
  const doubtful = candidates.filter((topic) => owners.get(topic) === undefined);
  if (doubtful.length > 0) {
    throw new Error(
      `Nothing was changed, because these may be of an application whose id starts alike: ${doubtful.join()}. ` +
        `Add those that are of ${quoted(applicationId)} to --internal-topics '${own.join()}'.`,
    );
  }
  for (const [topic, owner = ''] of owners) {
    if (owner !== applicationId) terminal.warn(`${topic} is kept: it belongs to ${quoted(owner)}.`);
  }
  return own;
}

/** It rejects if any broker doesn't answer, as that one may have the group that matters. */
async function groupsThatMayOwn(admin: Admin, topics: readonly string[]): Promise<TopicsByGroup> {
  const groupIds = (await admin.listGroups())
    .map(({ groupId }) => groupId)
    .filter((groupId) => topics.some((topic) => internalNameIn(topic, groupId) !== undefined));
  const entries = await mapGroups(groupIds, async (groupId) => {
    const offsets = await admin.listGroupOffsets(groupId);
    return [groupId, new Set(offsets.map(({ topic }) => topic))] as const;
  });
  return new Map(entries);
}
