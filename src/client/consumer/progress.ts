import type { PartitionOffset } from '../api/common';
import type { Progress } from '../api/consumer';
import { checkArray, invalidArgument, isObject } from '../arguments';
import { checkOffset } from '../cluster/group-offsets';
import { nameOf } from '../partitions';
import type { Claim } from './commit-queue';
import type { Cursor } from './cursor';
import type { Cursors } from './cursors';

/** The offsets that the user means. A group's member may commit only for the partitions that it has. */
export function claimsOf(caller: string, progress: Progress, cursors: Cursors, isMember: boolean): Claim[] {
  if (isObject(progress) && 'offsets' in progress) {
    return checkArray(caller, 'offsets', progress.offsets as PartitionOffset[]).map((given) => {
      const offset = checkOffset(caller, given);
      return { offset, cursor: isMember ? cursors.require(offset) : cursors.all.get(nameOf(offset)) };
    });
  }
  const records: unknown = isObject(progress) ? (progress.records ?? [progress]) : progress;
  const latest = new Map<string, PartitionOffset>();
  for (const record of checkArray(caller, 'what is committed', records as PartitionOffset[])) {
    // Taking offsets for records would commit each one too far, and lose a record.
    if (!isObject(record) || !('timestamp' in record)) {
      throw invalidArgument(caller, 'expected consumed records or a batch. For offsets, pass { offsets: […] }.');
    }
    if ((latest.get(nameOf(record))?.offset ?? -1) < record.offset) latest.set(nameOf(record), record);
  }
  return Array.from(latest.values(), (record) => {
    const { topic, partition, offset } = record;
    const cursor = cursors.require(checkOffset(caller, { topic, partition, offset }));
    return { offset: cursor.after(offset), cursor };
  });
}

/** What is finished, and the records in hand. Those of a lost partition are claimed too, so that the commit fails. */
export function claimsSoFar(cursors: Cursors, inHand: readonly Cursor[]): Claim[] {
  const holding = new Set(inHand.filter(({ held }) => held.length > 0));
  return [...new Set([...cursors.owned(), ...holding])].flatMap((cursor) => {
    const offset = holding.has(cursor) ? cursor.handedOut : cursor.finished;
    return offset === undefined ? [] : { offset, cursor };
  });
}

/** A user who commits what a loop or a poll handed out is done with it, though not with what it has got since. */
export function finisherOf(claims: readonly Claim[]): () => void {
  const lastHeld = claims.map(({ cursor }) => cursor?.held.at(-1));
  return () => {
    claims.forEach(({ cursor, offset }, index) => {
      const last = cursor?.held.at(-1);
      if (last !== undefined && last === lastHeld[index] && offset.offset > last.offset) cursor?.finish();
    });
  };
}
