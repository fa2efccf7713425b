import { Reader } from './wire/reader';
import { MalformedMessageError } from './wire/wire-errors';
import { Writer } from './wire/writer';

export const CONSUMER_PROTOCOL_TYPE = 'consumer';

const FIRST_VERSION_WITH_OWNED = 1;
const FIRST_VERSION_WITH_GENERATION = 2;
const FIRST_VERSION_WITH_RACK = 3;
/** A later version only adds fields at the end. */
const NEWEST_VERSION = 3;
const NULL_LENGTH = -1;

export interface NamedPartitions {
  readonly topic: string;
  readonly partitions: readonly number[];
}

/** What a consumer puts into JoinGroup as a protocol's metadata. */
export interface Subscription {
  readonly version: number;
  readonly topics: readonly string[];
  /** What it goes on reading while it joins. */
  readonly owned: readonly NamedPartitions[];
  /** In which it was given that, or −1. */
  readonly generation: number;
  readonly rackId: string | null;
  /** For the assignor. Undefined if there is none, or it is empty. */
  readonly userData?: Buffer | undefined;
}

/** What a consumer gets from SyncGroup. */
interface ConsumerAssignment {
  readonly assigned: readonly NamedPartitions[];
  readonly userData: Buffer | undefined;
}

/** Undefined if it is malformed. */
export function decodeSubscription(bytes: Buffer): Subscription | undefined {
  return decode(bytes, (reader, version) => {
    const topics = readTopics(reader);
    const userData = readUserData(reader);
    const owned = version >= FIRST_VERSION_WITH_OWNED ? readPartitions(reader) : [];
    const generation = version >= FIRST_VERSION_WITH_GENERATION ? reader.int32() : -1;
    const rackLength = version >= FIRST_VERSION_WITH_RACK ? reader.int16() : NULL_LENGTH;
    return { version, topics, owned, generation, userData, rackId: rackLength > 0 ? reader.string(rackLength) : null };
  });
}

/** Reads only as far as the topics. Some clients put their assignor's version first, whatever fields follow. */
export function decodeSubscribedTopics(bytes: Buffer): string[] | undefined {
  return decode(bytes, readTopics);
}

/** Undefined if it is malformed. A member that was given nothing may have no bytes at all. */
export function decodeAssignment(bytes: Buffer): ConsumerAssignment | undefined {
  if (bytes.length === 0) return { assigned: [], userData: undefined };
  return decode(bytes, (reader) => ({ assigned: readPartitions(reader), userData: readUserData(reader) }));
}

export function encodeAssignment(version: number, assigned: readonly NamedPartitions[], userData?: Buffer): Buffer {
  const writer = new Writer();
  writer.int16(Math.min(version, NEWEST_VERSION));
  writePartitions(writer, assigned);
  writeUserData(writer, userData);
  return Buffer.from(writer.buffer.subarray(0, writer.length));
}

export function encodeSubscription({
  topics,
  owned,
  generation,
  rackId,
  userData,
}: Omit<Subscription, 'version'>): Buffer {
  const writer = new Writer();
  writer.int16(NEWEST_VERSION);
  writer.int32(topics.length);
  for (const topic of topics) writer.string(topic, false);
  writeUserData(writer, userData);
  writePartitions(writer, owned);
  writer.int32(generation);
  if (rackId === null) writer.int16(NULL_LENGTH);
  else writer.string(rackId, false);
  return Buffer.from(writer.buffer.subarray(0, writer.length));
}

function writePartitions(writer: Writer, listed: readonly NamedPartitions[]): void {
  writer.int32(listed.length);
  for (const { topic, partitions } of listed) {
    writer.string(topic, false);
    writer.int32(partitions.length);
    for (const partition of partitions) writer.int32(partition);
  }
}

function decode<Value>(bytes: Buffer, read: (reader: Reader, version: number) => Value): Value | undefined {
  try {
    const reader = new Reader().reset(bytes);
    const version = reader.int16();
    return version < 0 ? undefined : read(reader, version);
  } catch (error) {
    if (error instanceof MalformedMessageError) return undefined;
    throw error;
  }
}

function readList<Item>(reader: Reader, readItem: () => Item): Item[] {
  return Array.from({ length: reader.count(reader.int32()) }, readItem);
}

function readTopics(reader: Reader): string[] {
  return readList(reader, () => reader.string(reader.int16()));
}

function readPartitions(reader: Reader): NamedPartitions[] {
  return readList(reader, () => ({
    topic: reader.string(reader.int16()),
    partitions: readList(reader, () => reader.int32()),
  }));
}

function readUserData(reader: Reader): Buffer | undefined {
  const length = reader.int32();
  return length === NULL_LENGTH || length === 0 ? undefined : reader.bytes(length);
}

function writeUserData(writer: Writer, userData: Buffer | undefined): void {
  if (userData === undefined) writer.int32(NULL_LENGTH);
  else writer.bytes(userData, false);
}
