import { MAX_TOPIC_NAME_LENGTH } from '../../metadata/topic-name';
import { CONSUMER_PROTOCOL_TYPE } from '../../protocol/consumer-protocol';
import { Reader } from '../../protocol/wire/reader';
import { MalformedMessageError } from '../../protocol/wire/wire-errors';
import type { ClassicGroup } from './classic-group';

/** Tells whether a group's members read a topic. Where their metadata doesn't say, they might, and so they do. */
export function subscriptionsOf(group: ClassicGroup): (topic: string) => boolean {
  if (group.members.size === 0) return () => false;
  if (group.protocolType !== CONSUMER_PROTOCOL_TYPE) return () => true;
  const topics = new Set<string>();
  const reader = new Reader();
  for (const { profile } of group.members) {
    const metadata = group.protocol === null ? undefined : profile.protocols.get(group.protocol);
    if (metadata === undefined || !readTopics(reader.reset(metadata), topics)) return () => true;
  }
  return (topic) => topics.has(topic);
}

/** Every version of a consumer's subscription starts with that version, then its topics. */
function readTopics(reader: Reader, topics: Set<string>): boolean {
  try {
    reader.int16();
    for (let left = reader.count(reader.int32()); left > 0; left--) {
      const name = reader.string(reader.int16());
      if (name.length <= MAX_TOPIC_NAME_LENGTH) topics.add(name);
    }
    return true;
  } catch (error) {
    if (error instanceof MalformedMessageError) return false;
    throw error;
  }
}
