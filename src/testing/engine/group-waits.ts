import { quoted } from '../../base/settings/quoted';
import type { Admin } from '../../client/api/admin';
import type { GroupDescription } from '../../client/api/admin-groups';
import type { Client } from '../../client/api/client';
import type { TopicPartition } from '../../client/api/common';
import { hasCode } from '../../client/client-error';
import { nameOf } from '../../client/partitions';
import { OFFSETS_TOPIC } from '../../protocol/internal-topics';
import type { StableGroup } from '../api/cluster';
import { listed, NotYet, type Errand } from './errand';
import { watchLateWrites } from './late-writes';
import type { Stage } from './stage';

export function waitForStableGroup(
  stage: Stage,
  { groupId, members: wanted }: { readonly groupId: string; readonly members: number | undefined },
  errand: Errand,
): Promise<StableGroup> {
  const what = `group ${quoted(groupId)} to be stable${wanted === undefined ? '' : ` with ${membersText(wanted)}`}`;
  return stage.observer.withClient((client) => {
    const admin = client.admin();
    return errand.until<StableGroup>(what, async () => {
      const group = await findGroup(stage, admin, groupId, errand);
      if (group instanceof NotYet) return group;
      const { state, members } = group;
      if (wanted === 0 ? state === 'Empty' : state === 'Stable' && members.length === (wanted ?? members.length)) {
        return { members };
      }
      const owners = members.map((each) => `${quoted(each.clientId)} [${listed(each.assignment.map(nameOf))}]`);
      return new NotYet(
        `It is ${state}, with ${membersText(members.length)}${owners.length > 0 ? ': ' : ''}${listed(owners)}.`,
      );
    });
  });
}

export function waitForZeroLag(
  stage: Stage,
  { groupId, topics: named }: { readonly groupId: string; readonly topics: readonly string[] | undefined },
  errand: Errand,
): Promise<void> {
  return stage.observer.withClient(async (client) => {
    const admin = client.admin();
    let watch: { topics: string; look: () => Promise<true | NotYet> } | undefined;
    await errand.until(`group ${quoted(groupId)} to have no lag`, async () => {
      const group = await findGroup(stage, admin, groupId, errand);
      if (group instanceof NotYet) return group;
      const offsets = await admin.listGroupOffsets(groupId, errand.wait);
      const existing = stage.latestImage?.topics;
      // Whole topics, since in a rebalance a partition that lags may have neither an owner nor an offset.
      const read = group.members.flatMap((member) => [
        ...member.topics,
        ...member.assignment.map(({ topic }) => topic),
      ]);
      const topics = named ?? [...read, ...offsets.map(({ topic }) => topic)].filter((topic) => existing?.has(topic));
      const missing = topics.find((topic) => !existing?.has(topic));
      if (missing !== undefined) return new NotYet(stage.missingTopic(missing));
      if (named === undefined && !['Stable', 'Empty'].includes(group.state)) return new NotYet(`It is ${group.state}.`);
      if (topics.length === 0) return new NotYet(`It is ${group.state}, reads no topic and has committed nothing.`);

      const names = [...new Set(topics)].sort();
      if (watch?.topics !== names.join()) {
        watch = { topics: names.join(), look: await watchLateWrites(stage, admin, names, errand) };
      }
      const late = await watch.look();
      if (late instanceof NotYet) return late;

      const committed = new Map(offsets.map((each) => [nameOf(each), each.offset]));
      const lags = await lagsIn(client, admin, names, committed, errand);
      if (lags.length === 0) return true;
      return new NotYet(`It has ${membersText(group.members.length)}, and ${listed(lags)}.`);
    });
  });
}

/** In words, for each partition that has a record left. The ends are read after the commits, so none is missed. */
async function lagsIn(
  client: Client,
  admin: Admin,
  topics: readonly string[],
  committed: ReadonlyMap<string, number>,
  errand: Errand,
): Promise<string[]> {
  const ends = await admin.listOffsets(topics, 'latest', { ...errand.wait, isolationLevel: 'read_committed' });
  const starts = await admin.listOffsets(topics, 'earliest', errand.wait);
  const startOffsets = new Map(starts.map((each) => [nameOf(each), each.offset ?? 0]));
  const lags = ends.map(async ({ topic, partition, offset: end }) => {
    const name = nameOf({ topic, partition });
    const offset = committed.get(name);
    const from = Math.max(offset ?? 0, startOffsets.get(name) ?? 0);
    if (!(await hasRecord(client, { topic, partition }, from, end ?? 0, errand))) return [];
    return [`${name} ${offset === undefined ? 'has no commit' : `is at ${offset}`} and ends at ${end ?? 0}`];
  });
  return (await Promise.all(lags)).flat();
}

/** Markers and aborted records take up offsets too, and many clients never commit past them. */
async function hasRecord(
  client: Client,
  partition: TopicPartition,
  from: number,
  end: number,
  errand: Errand,
): Promise<boolean> {
  try {
    for (let offset = from; offset < end;) {
      const options = { offset, maxBytes: 1, maxRecords: 1, isolationLevel: 'read_committed' } as const;
      const { records, nextOffset } = await client.fetch({ ...partition, ...options, ...errand.wait });
      if (records.length > 0 || nextOffset <= offset) return true;
      offset = nextOffset;
    }
    return false;
  } catch (error) {
    // The log has changed under us, so the next look decides.
    if (hasCode(error, 'OFFSET_OUT_OF_RANGE')) return true;
    throw error;
  }
}

async function findGroup(
  stage: Stage,
  admin: Admin,
  groupId: string,
  errand: Errand,
): Promise<GroupDescription | NotYet> {
  const { latestImage } = stage;
  if (latestImage === undefined) return new NotYet('Every broker is down or cut off.');
  if (!latestImage.topics.has(OFFSETS_TOPIC)) return new NotYet('There is no such group, nor any other.');
  try {
    const [group] = await admin.describeGroups([groupId], errand.wait);
    if (group !== undefined) return group;
  } catch (error) {
    if (!hasCode(error, 'GROUP_ID_NOT_FOUND')) throw error;
  }
  // Only for the message, which is worth a request only at the end.
  const others = errand.leftMs > 0 ? [] : await admin.listGroups(errand.wait).catch(() => []);
  const names = listed(others.map((other) => quoted(other.groupId)));
  return new NotYet(`There is no such group.${names === '' ? '' : ` The groups are ${names}.`}`);
}

function membersText(count: number): string {
  return `${count} ${count === 1 ? 'member' : 'members'}`;
}
