import type { Admin } from '../../client/api/admin';
import type { TopicPartition } from '../../client/api/common';
import { failuresOf, outcomesOf, successesOf } from '../../client/admin/outcomes';
import { nameOf } from '../../client/partitions';
import { MAX_RESET_PARTITIONS, type OffsetMove, type ResetAsk, type ResetPreview } from '../api/groups';
import { Refusal } from '../server/refusal';
import { obstacleOf } from './group-details';
import type { KnownGroup } from './known-group';

/** Longer than other pages wait, since a look-up by time may have to read from disk. */
const PREVIEW_TIMEOUT_MS = 3000;
export const CHANGE_WAIT = { timeoutMs: 10_000 };

export async function previewReset(
  admin: Admin,
  { groupId, to, scope }: ResetAsk,
  signal: AbortSignal,
): Promise<ResetPreview> {
  const partitions = scope === null ? undefined : selectionOf(scope);
  const outcomes = await outcomesOf(
    admin.resetGroupOffsets(groupId, to, { partitions, dryRun: true, timeoutMs: PREVIEW_TIMEOUT_MS, signal }),
  );
  if (outcomes.length > MAX_RESET_PARTITIONS) {
    const limit = `One reset moves up to ${MAX_RESET_PARTITIONS} partitions, and this has ${outcomes.length}.`;
    throw new Refusal('TOO_LARGE', `${limit} Choose a topic, or some of its partitions.`);
  }
  const moves = successesOf(outcomes).map(({ topic, partition, previousOffset, offset }) => ({
    topic,
    partition,
    from: previousOffset,
    to: offset,
  }));
  const [first] = failuresOf(outcomes);
  if (first === undefined) return { moves, leftOut: null };
  if (moves.length === 0) throw first.error;
  return { moves, leftOut: { count: outcomes.length - moves.length, reason: first.error.message } };
}

/** Commits what was previewed, as long as the preview still holds. Kafka has no way to check and commit in one step. */
export async function applyReset(admin: Admin, groupId: string, moves: readonly OffsetMove[]): Promise<void> {
  await refuseIfMoved(admin, groupId, moves);
  await refuseIfOutsideLog(admin, moves);
  const offsets = moves.map(({ topic, partition, to }) => ({ topic, partition, offset: to }));
  const failures = failuresOf(await outcomesOf(admin.alterGroupOffsets(groupId, offsets, CHANGE_WAIT)));
  const [first] = failures;
  if (first === undefined) return;
  if (failures.length === moves.length) throw first.error;
  const done = `Only ${moves.length - failures.length} of ${moves.length} partitions were reset.`;
  throw new Refusal('CONFLICT', `${done} ${first.error.message}`);
}

export async function refuseIfActive(admin: Admin, group: KnownGroup): Promise<void> {
  const [described] = group.canBeDescribed ? await admin.describeGroups([group.id], CHANGE_WAIT) : [];
  const obstacle = obstacleOf(described ?? group.listing, described?.members.length ?? null);
  if (obstacle !== null) throw new Refusal('CONFLICT', obstacle);
}

function selectionOf({ topic, partitions }: NonNullable<ResetAsk['scope']>): (string | TopicPartition)[] {
  return partitions === null ? [topic] : Array.from(new Set(partitions), (partition) => ({ topic, partition }));
}

async function refuseIfMoved(admin: Admin, groupId: string, moves: readonly OffsetMove[]): Promise<void> {
  const commits = await admin.listGroupOffsets(groupId, { requireStable: true, ...CHANGE_WAIT });
  const committed = new Map(commits.map((each) => [nameOf(each), each.offset]));
  for (const move of moves) {
    const current = committed.get(nameOf(move)) ?? null;
    if (current === move.from) continue;
    const change = `from ${move.from ?? 'none'} to ${current ?? 'none'}`;
    throw outdated(`The group's offset in ${nameOf(move)} has moved ${change} since the preview.`);
  }
}

/** From outside the log, a consumer would go wherever its `auto.offset.reset` says. */
async function refuseIfOutsideLog(admin: Admin, moves: readonly OffsetMove[]): Promise<void> {
  const places = moves.map(({ topic, partition }) => ({ topic, partition }));
  const [starts, ends] = await Promise.all([
    admin.listOffsets(places, 'earliest', CHANGE_WAIT),
    admin.listOffsets(places, 'latest', CHANGE_WAIT),
  ]);
  for (const [index, move] of moves.entries()) {
    const [start, end] = [starts[index]?.offset ?? 0, ends[index]?.offset ?? 0];
    if (move.to >= start && move.to <= end) continue;
    throw outdated(`Offset ${move.to} is outside ${nameOf(move)}, which now runs from ${start} to ${end}.`);
  }
}

function outdated(cause: string): Refusal {
  return new Refusal('CONFLICT', `${cause} Nothing was changed. Check the new preview.`);
}
