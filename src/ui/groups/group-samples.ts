import type { Admin } from '../../client/api/admin';
import type { GroupDescription, GroupOffset } from '../../client/api/admin-groups';
import type { TopicPartition, WaitOptions } from '../../client/api/common';
import { outcomesOf } from '../../client/admin/outcomes';
import { ClientError } from '../../client/client-error';
import { comparePartitions, nameOf } from '../../client/partitions';
import type { GroupSample } from './group-progress';
import type { KnownGroup } from './known-group';
import type { PartitionSample } from './partition-progress';

/** By each partition's name. One that is missing couldn't be read. */
type EndReader = (partitions: readonly TopicPartition[]) => Promise<ReadonlyMap<string, number>>;

type Commits = Omit<PartitionSample, 'endOffset'>;

/** One description for all the groups, the commits of each, and then the ends for all. The results are in their order. */
export async function sampleGroups(
  admin: Admin,
  groups: readonly KnownGroup[],
  readEnds: EndReader,
  wait: WaitOptions,
): Promise<(GroupSample | ClientError)[]> {
  const describable = groups.filter((group) => group.canBeDescribed).map(({ id }) => id);
  const [described, commits] = await Promise.all([
    outcomesOf(admin.describeGroups(describable, wait)).catch(asResult),
    Promise.all(groups.map(({ id }) => admin.listGroupOffsets(id, wait).catch(asResult))),
  ]);
  const results = groups.map((group, index) => {
    if (described instanceof ClientError) return described;
    const [outcome, offsets = []] = [described[describable.indexOf(group.id)], commits[index]];
    if (outcome?.ok === false) return outcome.error;
    if (offsets instanceof ClientError) return offsets;
    return { description: outcome?.value, partitions: partitionsOf(group, outcome?.value, offsets) };
  });
  const all = results.flatMap((result) => (result instanceof ClientError ? [] : result.partitions));
  const distinct = new Map(all.map(({ topic, partition }) => [nameOf({ topic, partition }), { topic, partition }]));
  const ends = await readEnds([...distinct.values()]);
  const withEnd = (each: Commits): PartitionSample => ({ ...each, endOffset: ends.get(nameOf(each)) ?? null });
  return results.map((result) =>
    result instanceof ClientError ? result : { ...result, partitions: result.partitions.map(withEnd) },
  );
}

/** Those with a commit or an owner. */
function partitionsOf(
  { listing }: KnownGroup,
  description: GroupDescription | undefined,
  offsets: readonly GroupOffset[],
): Commits[] {
  const { state } = description ?? listing;
  const isSettled = state === 'Empty' || (state === 'Stable' && description?.protocolType === 'consumer');
  const found = new Map<string, Commits>();
  for (const { topic, partition, offset } of offsets) {
    const owner = isSettled ? 'none' : 'unknown';
    found.set(nameOf({ topic, partition }), { topic, partition, committedOffset: offset, owner });
  }
  for (const { memberId, instanceId, clientId, clientHost, assignment } of description?.members ?? []) {
    const owner = { memberId, instanceId, clientId, clientHost };
    for (const owned of assignment) {
      const committedOffset = found.get(nameOf(owned))?.committedOffset ?? null;
      found.set(nameOf(owned), { ...owned, committedOffset, owner });
    }
  }
  return [...found.values()].sort(comparePartitions);
}

function asResult(error: unknown): ClientError {
  if (error instanceof ClientError) return error;
  throw error;
}
