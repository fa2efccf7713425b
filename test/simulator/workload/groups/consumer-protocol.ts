import { Reader } from '../../../../src/protocol/wire/reader';
import { EVENTS } from '../topics';

// What classic consumers tell each other through the coordinator, which reads it when the protocols mix.

const VERSION = 2;
const NO_BYTES = -1;

function int(value: number, byteCount: number) {
  const bytes = Buffer.alloc(byteCount);
  bytes.writeIntBE(value, 0, byteCount);
  return bytes;
}

const listOf = (items: readonly Buffer[]) => Buffer.concat([int(items.length, 4), ...items]);
const TOPIC = Buffer.concat([int(EVENTS.length, 2), Buffer.from(EVENTS)]);

function partitionList(partitions: readonly number[]) {
  const ofTopic = Buffer.concat([TOPIC, listOf(partitions.map((partition) => int(partition, 4)))]);
  return listOf(partitions.length > 0 ? [ofTopic] : []);
}

function readPartitionList(reader: Reader) {
  return Array.from({ length: reader.int32() }).flatMap(() => {
    reader.string(reader.int16());
    return Array.from({ length: reader.int32() }, () => reader.int32());
  });
}

/** The partition count is its user data, so that a join after the topic has grown starts a rebalance. */
export function subscriptionOf(owned: readonly number[], generationId: number, partitionCount: number) {
  const userData = [int(4, 4), int(partitionCount, 4)];
  return Buffer.concat([int(VERSION, 2), listOf([TOPIC]), ...userData, partitionList(owned), int(generationId, 4)]);
}

export function ownedIn(subscription: Buffer) {
  const listStart = subscriptionOf([], 0, 0).length - partitionList([]).length - 4;
  return readPartitionList(new Reader().reset(subscription.subarray(listStart)));
}

export function assignmentOf(partitions: readonly number[]) {
  return Buffer.concat([int(VERSION, 2), partitionList(partitions), int(NO_BYTES, 4)]);
}

export function assignedIn(assignment: Buffer) {
  return assignment.length === 0 ? [] : readPartitionList(new Reader().reset(assignment.subarray(2)));
}
