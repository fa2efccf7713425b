import { required } from '../../base/assert';
import { EARLIEST, LATEST } from '../../protocol/apis/list-offsets';
import type { Outcome } from '../api/admin';
import type { ResetOffset, ResetTarget } from '../api/admin-groups';
import type { PartitionSelection } from '../api/admin-topics';
import type { Optional, TopicPartition } from '../api/common';
import { checkChoice, checkNames, checkWhole, invalidArgument, isObject } from '../arguments';
import { ClientError } from '../client-error';
import { nameOf } from '../partitions';
import { checkFlag, checkId } from './admin-arguments';
import type { Call } from './call';
import { commitOffsets, listGroupOffsets } from './committed-offsets';
import { continueWith, failuresOf, successesOf, valuesOf } from './outcomes';
import { findOffsets } from './records';
import { checkSelection, select } from './selection';

/** Works out every offset before it commits any, so a retry never shifts twice, and a plan with a gap changes nothing. */
export async function resetGroupOffsets(
  call: Call,
  groupId: string,
  target: ResetTarget,
  options: Optional<{ partitions: PartitionSelection; dryRun: boolean }>,
): Promise<ResetOffset[]> {
  checkId(call.name, 'groupId', groupId);
  const to = checkTarget(call.name, target);
  const dryRun = checkFlag(call.name, 'dryRun', options.dryRun);
  const selection = options.partitions === undefined ? undefined : checkSelection(call.name, options.partitions);
  const committed = await listGroupOffsets(call, groupId, !dryRun);
  if (selection === undefined && committed.length === 0) {
    throw new ClientError(
      'NO_OFFSET',
      `Group ${groupId} has no offsets to reset. Check its id, or name the partitions.`,
    );
  }
  const previous = new Map(committed.map((each) => [nameOf(each), each.offset]));
  const selected = await select(call, selection ?? committed);
  const plan = await continueWith(selected, (partitions) => planReset(call, partitions, to, previous));
  if (dryRun) return valuesOf(plan);
  if (failuresOf(plan).length > 0) return valuesOf(plan.map(notAttempted));
  return valuesOf(await commitOffsets(call, groupId, successesOf(plan)));
}

async function planReset(
  call: Call,
  partitions: readonly TopicPartition[],
  to: ResetTarget,
  previous: ReadonlyMap<string, number>,
): Promise<Outcome<ResetOffset>[]> {
  const times = [EARLIEST, LATEST, ...(typeof to === 'object' && 'timestamp' in to ? [to.timestamp] : [])];
  const lookUps = await Promise.all(times.map((time) => findOffsets(call, partitions, time, 'read_uncommitted')));
  return partitions.map(({ topic, partition }, index): Outcome<ResetOffset> => {
    const found = lookUps.map((outcomes) => required(outcomes[index], 'an outcome'));
    const [failure] = failuresOf(found);
    if (failure !== undefined) return failure;
    const [start = 0, end = 0, atTime] = successesOf(found).map(({ offset }) => offset ?? undefined);
    const item = nameOf({ topic, partition });
    const previousOffset = previous.get(item) ?? null;
    const wanted = wantedOffset(to, previousOffset, atTime);
    if (wanted === null) {
      const message = `Couldn't shift the offset in ${item}: the group has none there.`;
      return { ok: false, item, error: new ClientError('NO_OFFSET', message, { topic, partition }) };
    }
    return { ok: true, value: { topic, partition, previousOffset, offset: Math.max(start, Math.min(wanted, end)) } };
  });
}

/** Before it is brought within the log. */
function wantedOffset(to: ResetTarget, previous: number | null, atTime: number | undefined): number | null {
  if (typeof to === 'string') return to === 'earliest' ? 0 : Infinity;
  if ('timestamp' in to) return atTime ?? Infinity;
  if ('offset' in to) return to.offset;
  return previous === null ? null : previous + to.shiftBy;
}

function notAttempted(planned: Outcome<ResetOffset>): Outcome<ResetOffset> {
  if (!planned.ok) return planned;
  const { topic, partition } = planned.value;
  const item = nameOf(planned.value);
  const message = `The offset in ${item} was left as it is, because another partition's couldn't be worked out.`;
  const error = new ClientError('OPERATION_NOT_ATTEMPTED', message, { topic, partition, retriable: true });
  return { ok: false, item, error };
}

function checkTarget(caller: string, to: ResetTarget): ResetTarget {
  if (!isObject(to)) return checkChoice(caller, 'to, unless it is an object,', to, ['earliest', 'latest']);
  checkNames(caller, to, ['timestamp', 'offset', 'shiftBy']);
  if (Object.keys(to).length !== 1) throw invalidArgument(caller, 'to must have one of timestamp, offset and shiftBy.');
  if ('timestamp' in to) return { timestamp: checkWhole(caller, 'timestamp', to.timestamp) };
  if ('offset' in to) return { offset: checkWhole(caller, 'offset', to.offset) };
  if (Number.isSafeInteger(to.shiftBy)) return { shiftBy: to.shiftBy };
  throw invalidArgument(caller, 'shiftBy must be a whole number, which may be negative.');
}
